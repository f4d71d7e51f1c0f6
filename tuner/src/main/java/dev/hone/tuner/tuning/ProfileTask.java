package dev.hone.tuner.tuning;

import dev.hone.model.Failure;
import dev.hone.model.Job;
import dev.hone.model.Outcome;
import dev.hone.model.Report;
import dev.hone.model.StageTimes;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** Reads the timers of one winner, in one job that is not tried again. */
final class ProfileTask implements Task {
    private final Job.TimeStages job;
    private final Consumer<StageTimes> success;
    private final Consumer<String> failure;
    private boolean leased;
    private boolean done;

    /** @param failure gets the reason */
    ProfileTask(Job.TimeStages job, Consumer<StageTimes> success, Consumer<String> failure) {
        this.job = job;
        this.success = success;
        this.failure = failure;
    }

    @Override
    public Optional<Job> next(long now, int workers) {
        if (leased || done) {
            return Optional.empty();
        }
        leased = true;
        return Optional.of(job);
    }

    @Override
    public void accept(Report report) {
        done = true;
        switch (report) {
            case Report.StagesTimed(StageTimes times) -> success.accept(times);
            case Report.Trial(String _, Outcome.Rejected(Failure cause)) ->
                failure.accept("its code with timers " + cause.kind().phrase() + ": " + cause.message());
            case Report.Unjudgeable(String reason) -> failure.accept(reason);
            default -> throw new IllegalArgumentException("only a profile was asked for");
        }
    }

    @Override
    public Optional<Job> rest(Job given) {
        return done ? Optional.empty() : Optional.of(given);
    }

    @Override
    public void takeBack(Job given) {
        leased = false;
    }

    /** A profile is not worth a second worker. */
    @Override
    public void lose(Job given, List<String> workers) {
        done = true;
        failure.accept("the worker " + workers.getLast() + " was lost");
    }

    /** So that no other worker is given a copy, for which it would first have to run the reference. */
    @Override
    public boolean isSuspect(Job given) {
        return true;
    }

    @Override
    public boolean isDone() {
        return done;
    }
}
