package dev.hone.tuner.tuning;

import dev.hone.model.Failure;
import dev.hone.model.Job;
import dev.hone.model.Outcome;
import dev.hone.model.Report;
import dev.hone.model.StageTimes;
import java.util.List;
import java.util.function.Consumer;

/** Reads the timers of one winner, in one job that is not tried again. */
final class ProfileTask extends SingleJobTask {

    private final Consumer<StageTimes> success;
    private final Consumer<String> failure;

    /** @param failure gets the reason */
    ProfileTask(Job.TimeStages job, Consumer<StageTimes> success, Consumer<String> failure) {
        super(job);
        this.success = success;
        this.failure = failure;
    }

    @Override
    void conclude(Report report) {
        switch (report) {
            case Report.StagesTimed(StageTimes times) -> success.accept(times);
            case Report.Trial(String _, Outcome.Rejected(Failure cause)) ->
                failure.accept("its code with timers " + cause.kind().phrase() + ": " + cause.message());
            case Report.Unjudgeable(String reason) -> failure.accept(reason);
            default -> throw new IllegalArgumentException("only a profile was asked for");
        }
    }

    /** A profile is not worth a second worker. */
    @Override
    public void lose(Job given, List<String> workers) {
        accept(new Report.Unjudgeable("the worker " + workers.getLast() + " was lost"));
    }

    /** So that no other worker is given a copy, for which it would first have to run the reference. */
    @Override
    public boolean isSuspect(Job given) {
        return true;
    }
}
