package dev.hone.tuner.bundle;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Stopwatch;
import dev.hone.model.Candidate;
import dev.hone.model.Failure;
import dev.hone.model.Job;
import dev.hone.model.Outcome;
import dev.hone.model.Report;
import dev.hone.tuner.tuning.Ranking;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/** Turns an agenda's items into a machine's jobs, and the reports into events. */
final class JobRunner implements WorkQueue.Work {
    private final BundleManifest manifest;
    private final WorkQueue queue;
    private final BiConsumer<Job, Consumer<Report>> machine;
    private final Consumer<ResultRecord.Event> recorder;
    private final Map<Integer, Job.Partner> partners = new HashMap<>();

    /** The recorder must have each event's heat learn it. */
    JobRunner(
            BundleManifest manifest,
            WorkQueue queue,
            BiConsumer<Job, Consumer<Report>> machine,
            Consumer<ResultRecord.Event> recorder) {
        this.manifest = manifest;
        this.queue = queue;
        this.machine = machine;
        this.recorder = recorder;
    }

    @Override
    public void trial(int index) {
        perform(
                        index,
                        new Job.Measure(
                                manifest.crates().get(index).problem(),
                                List.of(candidate(
                                        index, queue.heats().get(index).next().orElseThrow())),
                                partner(index),
                                manifest.origin().trialTime(),
                                manifest.timeout()))
                .forEach(recorder);
    }

    private Optional<Job.Partner> partner(int index) {
        TaskState state = queue.heats().get(index);
        return state.ranked()
                .findFirst()
                .map(best -> partners.compute(
                        index,
                        (_, standing) -> standing != null
                                        && state.hasPassed(standing.candidate().key())
                                ? standing.after(() -> candidate(index, best.getKey()), best.getValue())
                                : new Job.Partner(candidate(index, best.getKey()), best.getValue())));
    }

    @Override
    public void holdFinal(int index) {
        TaskState state = queue.heats().get(index);
        List<ResultRecord.Event> events = compare(index, manifest.finalsTime());
        if (events.getFirst() instanceof ResultRecord.Final held
                && state.verdict(held).isNoisy()
                && queue.mayRepeat(state, held.took())) {
            events = compare(index, manifest.finalsTime().multipliedBy(Ranking.EXTRA_TIME));
        }
        events.forEach(recorder);
    }

    private List<ResultRecord.Event> compare(int index, Duration time) {
        List<Candidate> finalists = queue.heats().get(index).finalists(manifest.finalists()).stream()
                .map(key -> candidate(index, key))
                .toList();
        return perform(
                index, new Job.Compare(manifest.crates().get(index).problem(), finalists, time, manifest.timeout()));
    }

    private List<ResultRecord.Event> perform(int index, Job job) {
        Stopwatch watch = Stopwatch.createStarted();
        List<ResultRecord.Event> events = new ArrayList<>();
        machine.accept(job, report -> events.addAll(events(index, watch.elapsed(), report)));
        return events;
    }

    private static List<ResultRecord.Event> events(int lot, Duration took, Report report) {
        return switch (report) {
            case Report.Trial(String key, Outcome outcome) -> List.of(new ResultRecord.Trial(lot, took, key, outcome));
            case Report.PartnerFailed(String key, Failure failure) ->
                List.of(new ResultRecord.Trial(lot, took, key, new Outcome.Rejected(failure)));
            case Report.Finals finals -> events(lot, took, finals);
            case Report.Unjudgeable(String reason) -> List.of(new ResultRecord.Obstacle(lot, took, reason));
            case Report.Linked _, Report.Unlinked _ -> throw new IllegalArgumentException("no library was asked for");
        };
    }

    /** If a finalist fails the stricter checks, only that counts, and the final is held again with the next in its place. */
    private static List<ResultRecord.Event> events(int lot, Duration took, Report.Finals finals) {
        List<Report.Trial> failed = finals.trials().stream()
                .filter(trial -> trial.outcome() instanceof Outcome.Rejected)
                .toList();
        if (!failed.isEmpty()) {
            return failed.stream()
                    .<ResultRecord.Event>map(trial -> new ResultRecord.Trial(
                            lot, took.dividedBy(failed.size()), trial.candidate(), trial.outcome()))
                    .toList();
        }
        List<ResultRecord.Finalist> finalists = finals.trials().stream()
                .map(trial -> new ResultRecord.Finalist(
                        trial.candidate(),
                        trial.outcome(),
                        requireNonNull(finals.rounds().get(trial.candidate()))))
                .toList();
        return List.of(new ResultRecord.Final(lot, took, finalists, finals.warnings()));
    }

    private Candidate candidate(int index, String key) {
        return requireNonNull(manifest.crates().get(index).candidates().get(key));
    }
}
