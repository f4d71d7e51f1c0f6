package dev.hone.tuner.campaign;

import dev.hone.model.Job;
import dev.hone.model.Report;
import java.util.Optional;

/** A source of jobs. Times are nanoseconds since the run began. */
interface Task {
    /** A job that can start now. Empty while the task waits for reports, and once it is done. */
    Optional<Job> next(long now);

    void accept(Report report);

    boolean isDone();
}
