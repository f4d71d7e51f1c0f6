package dev.hone.tuner.tuning;

import dev.hone.model.Job;
import dev.hone.model.Report;
import java.util.List;
import java.util.Optional;

/** A source of jobs. Times are nanoseconds since the run began. */
public interface Task {
    /** A job that can start now, sized for a number of workers. Empty while the task waits, and once it is done. */
    Optional<Job> next(long now, int workers);

    /** A trial may be reported more than once. */
    void accept(Report report);

    /** The part of one of its jobs that is still wanted. */
    Optional<Job> rest(Job job);

    /** No worker holds the job any more, through no fault of its own. */
    void takeBack(Job job);

    /** Every worker that ran the job was lost, which the job may have caused. */
    void lose(Job job, List<String> workers);

    /** Whether a worker has been lost with the job before. */
    boolean isSuspect(Job job);

    boolean isDone();
}
