package dev.hone.tuner.tuning;

import dev.hone.model.Job;
import dev.hone.model.Report;
import java.util.Optional;

/** A task that has one job, and ends with its report. */
abstract class SingleJobTask implements Task {
    private final Job job;
    private boolean leased;
    private boolean done;

    SingleJobTask(Job job) {
        this.job = job;
    }

    abstract void conclude(Report report);

    final boolean isLeased() {
        return leased;
    }

    @Override
    public final Optional<Job> next(long now, int workers) {
        if (leased || done) {
            return Optional.empty();
        }
        leased = true;
        return Optional.of(job);
    }

    @Override
    public final void accept(Report report) {
        done = true;
        conclude(report);
    }

    @Override
    public final Optional<Job> rest(Job given) {
        return done ? Optional.empty() : Optional.of(given);
    }

    @Override
    public final void takeBack(Job given) {
        leased = false;
    }

    @Override
    public final boolean isDone() {
        return done;
    }
}
