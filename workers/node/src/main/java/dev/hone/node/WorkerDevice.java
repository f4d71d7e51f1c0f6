package dev.hone.node;

import dev.hone.model.Host;
import dev.hone.model.Job;
import dev.hone.model.Report;
import java.util.function.Consumer;

/** What a worker works on. Its methods may block. */
public interface WorkerDevice extends AutoCloseable {
    /** Gets ready for a run's {@code --target}, or throws a {@link dev.hone.model.HoneException} that says why not. */
    Host open(String target);

    /** Passes on each report as it is known. What the consumer throws ends the job. */
    void perform(Job job, Consumer<Report> reports);

    /** May come from another thread while a job runs, which then fails. */
    @Override
    default void close() {}
}
