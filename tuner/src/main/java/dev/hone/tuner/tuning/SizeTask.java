package dev.hone.tuner.tuning;

import static java.util.Objects.requireNonNull;

import dev.hone.model.Failure;
import dev.hone.model.Job;
import dev.hone.model.Outcome;
import dev.hone.model.Report;
import dev.hone.results.SizeResult;
import dev.hone.results.SizeTime;
import dev.hone.tuner.kernel.Shape;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** Checks and times some ranged candidates at one exact shape, in one job. */
final class SizeTask extends SingleJobTask {
    private final Shape size;
    private final Job.Checks checks;
    private final Consumer<SizeResult> success;
    private final Consumer<String> failure;
    private final Losses losses = new Losses(0);

    /** @param failure gets the reason why nothing could be judged */
    SizeTask(Shape size, Job.Compare job, Consumer<SizeResult> success, Consumer<String> failure) {
        super(job);
        this.size = size;
        checks = job.checks();
        this.success = success;
        this.failure = failure;
    }

    Shape size() {
        return size;
    }

    @Override
    void conclude(Report report) {
        switch (report) {
            case Report.Finals finals -> success.accept(result(finals));
            case Report.Unjudgeable(String reason) -> failure.accept(reason);
            default -> throw new IllegalArgumentException("only a comparison was asked for");
        }
    }

    private SizeResult result(Report.Finals finals) {
        Map<String, SizeTime> times = new LinkedHashMap<>();
        Map<String, Failure> failures = new LinkedHashMap<>();
        for (Report.Trial trial : finals.trials()) {
            switch (trial.outcome()) {
                case Outcome.Measured measured ->
                    times.put(
                            trial.candidate(),
                            new SizeTime(
                                    measured.score(),
                                    Ranking.interval(requireNonNull(
                                                    finals.rounds().get(trial.candidate())))
                                            .including(measured.score())));
                case Outcome.Rejected(Failure cause) -> failures.put(trial.candidate(), cause);
            }
        }
        return new SizeResult(size.toString(), checks, times, failures);
    }

    @Override
    public void lose(Job given, List<String> workers) {
        takeBack(given);
        if (losses.add(workers.size())) {
            accept(new Report.Unjudgeable("one worker after another was lost; the last was " + workers.getLast()));
        }
    }

    @Override
    public boolean isSuspect(Job given) {
        return losses.any();
    }
}
