package dev.hone.tuner.bundle;

import static com.google.common.collect.ImmutableMap.toImmutableMap;
import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.model.Candidate;
import dev.hone.model.Failure;
import dev.hone.model.Job;
import dev.hone.model.Outcome;
import dev.hone.model.Report;
import dev.hone.results.Ceiling;
import dev.hone.results.DeviceKind;
import dev.hone.results.StoredTrial;
import dev.hone.tuner.roofline.Probe;
import dev.hone.tuner.tuning.TuningTask;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** A session's jobs, on a simulated machine where a trial takes a second, and a final three. */
class WorkQueueTest {
    private static final class Killed extends RuntimeException {}

    private static final TuningTask.Options OPTIONS =
            new TuningTask.Options(2, Duration.ofSeconds(1), Duration.ofSeconds(3), Duration.ofMinutes(1));
    private static final Failure WRONG = new Failure(Failure.Kind.WRONG, "off by one");

    /** Any problem and any code will do, since nothing runs. */
    private static final Probe ANY = Probe.of(Ceiling.F32, new DeviceKind(Records.DEVICE, 1));

    private final List<ResultRecord.Event> events = new ArrayList<>();
    private final List<FileLog> logs = new ArrayList<>();
    private final List<Job.Compare> finals = new ArrayList<>();
    private final Set<String> wrongInFinals = new HashSet<>();
    private List<Integer> sizes = List.of(40, 4, 40);
    private List<Report> duringFinals = List.of();
    private boolean noisy;
    private int killedAfter = Integer.MAX_VALUE;
    private Optional<Duration> budget = Optional.empty();
    private Duration elapsed = Duration.ZERO;
    private Duration jobTime = Duration.ZERO;

    private Function<Job.Measure, List<Report>> trials =
            job -> List.of(measured(job.candidates().getFirst().key()));

    /** Starts from the events alone, as a new process does. */
    private void session(Optional<Duration> limit) {
        budget = limit;
        elapsed = Duration.ZERO;
        logs.clear();
        WorkQueue queue = new WorkQueue(this::perform, budget, () -> elapsed);
        for (int size : sizes) {
            BundleTask task = Records.task(size);
            Map<String, Candidate> candidates = task.candidates().stream()
                    .collect(toImmutableMap(
                            BundleTask.Entry::key,
                            entry -> new Candidate(entry.key(), ANY.candidate().code())));
            logs.add(new FileLog(task, logs.size(), () -> jobTime, this::write));
            queue.add(new BundleManifest.Payload(task, ANY.problem(), 0, candidates), OPTIONS, logs.getLast());
        }
        events.forEach(event -> logs.get(event.task()).replay(event));
        try {
            queue.run();
        } catch (Killed _) {
            killedAfter = Integer.MAX_VALUE;
        }
    }

    /** Each candidate is faster than the one before. */
    private static double nanos(String key) {
        return 1000 - 20 * Integer.parseInt(key.substring(1));
    }

    private static Report.Trial measured(String key) {
        return new Report.Trial(key, Records.measured(key, nanos(key)));
    }

    private void perform(Job job, Consumer<Report> reports) {
        jobTime = job instanceof Job.Compare compare ? compare.time() : ((Job.Measure) job).time();
        elapsed = elapsed.plus(jobTime);
        if (job instanceof Job.Compare compare) {
            finals.add(compare);
            duringFinals.forEach(reports);
            reports.accept(compare(compare));
        } else {
            trials.apply((Job.Measure) job).forEach(reports);
        }
    }

    private Report compare(Job.Compare job) {
        List<Report.Trial> outcomes = new ArrayList<>();
        Map<String, List<Double>> rounds = new LinkedHashMap<>();
        for (String key : keys(job)) {
            if (wrongInFinals.contains(key)) {
                outcomes.add(new Report.Trial(key, new Outcome.Rejected(WRONG)));
            } else {
                outcomes.add(measured(key));
                rounds.put(
                        key,
                        IntStream.range(0, Report.Finals.MIN_ROUNDS)
                                .mapToObj(round -> nanos(key) * (noisy ? 1 + round : 1))
                                .toList());
            }
        }
        return new Report.Finals(outcomes, rounds, List.of());
    }

    private static List<String> keys(Job.Compare job) {
        return job.finalists().stream().map(Candidate::key).toList();
    }

    private void write(ResultRecord.Event event) {
        if (events.size() == killedAfter
                || budget.filter(limit -> elapsed.compareTo(limit) > 0).isPresent()) {
            throw new Killed();
        }
        events.add(event);
        logs.get(event.task()).replay(event);
    }

    /** A trial as its task's letter, and a final as the capital. */
    private String story() {
        StringBuilder story = new StringBuilder();
        events.forEach(event ->
                story.append((char) ((event instanceof ResultRecord.Final ? 'A' : 'a') + event.task())));
        return story.toString();
    }

    /** The first three trials of the only task ran on a machine that was twelve times slower. */
    private void beginSlowly() {
        sizes = List.of(6);
        for (String key : List.of("k0", "k1", "k2")) {
            events.add(new ResultRecord.Trial(0, Duration.ZERO, key, Records.measured(key, 12 * nanos(key))));
        }
        trials = job -> {
            String key = job.candidates().getFirst().key();
            String baseline = job.baseline().orElseThrow().candidate().key();
            return job.baseline().orElseThrow().score() > 2 * nanos(baseline)
                    ? List.of(new Report.Trial(baseline, Records.measured(key, nanos(baseline))), measured(key))
                    : List.of(measured(key));
        };
    }

    @Test
    void everyTasksLikeliestGoFirstAndEachHasOneFinal() {
        session(Optional.empty());
        session(Optional.empty());

        assertThat(story()).matches("a{8}b{4}Bc{8}a{24}c{24}a{8}Ac{8}C");
    }

    @Test
    void theDefaultIsInTheFinalHoweverSlow() {
        session(Optional.empty());

        assertThat(((ResultRecord.Final) events.getLast()).finalists())
                .map(ResultRecord.Finalist::key)
                .containsExactly("k39", "k38", "k0");
    }

    @Test
    void aFinalistThatFailsGivesWayToTheNext() {
        sizes = List.of(5);
        Collections.addAll(wrongInFinals, "k4", "k0");
        session(Optional.empty());

        assertThat(finals).map(WorkQueueTest::keys).containsExactly(List.of("k4", "k3", "k0"), List.of("k3", "k2"));
        assertThat(story()).isEqualTo("aaaaaaaA");
        assertThat(logs.getFirst().incumbentKey()).contains("k3");
    }

    @Test
    void aTaskWhoseFinalistsAllFailEndsWithNoWinner() {
        sizes = List.of(2);
        Collections.addAll(wrongInFinals, "k0", "k1");
        session(Optional.empty());

        assertThat(logs.getFirst().isFinished()).isTrue();
        assertThat(logs.getFirst().incumbentKey()).isEmpty();
    }

    @Test
    void onlyATasksLastFinalIsHeldAgainForNoiseAndOnlyThatIsRecorded() {
        sizes = List.of(10);
        noisy = true;
        session(Optional.of(Duration.ofMinutes(1)));

        assertThat(finals).map(job -> job.time().toSeconds()).containsExactly(3L, 3L, 9L);
        assertThat(story()).isEqualTo("aaaaaaaaAaaA");
    }

    @Test
    void aCandidateWhoseBaselineFailedIsMeasuredAgainstTheNext() {
        sizes = List.of(3);
        trials = job ->
                job.baseline().map(baseline -> baseline.candidate().key()).equals(Optional.of("k0"))
                        ? List.of(new Report.BaselineFailed("k0", WRONG))
                        : List.of(measured(job.candidates().getFirst().key()));
        session(Optional.empty());

        assertThat(logs.getFirst().ranked()).map(StoredTrial::key).containsExactly("k2", "k1");
        assertThat(logs.getFirst().isFinished()).isTrue();
    }

    @Test
    void scoresThatWereBuiltOnAStaleOneAreMeasuredAgainWhereverTheSessionIsKilled() {
        for (int kill = 3; kill <= 10; kill++) {
            events.clear();
            beginSlowly();
            killedAfter = kill;
            session(Optional.empty());
            session(Optional.empty());

            // Six first trials, the baseline's correction, and the two that were stale.
            assertThat(story()).isEqualTo("aaaaaaaaaA");
            assertThat(logs.getFirst().ranked())
                    .hasSize(6)
                    .allMatch(trial -> ((Outcome.Measured) trial.outcome()).score() == nanos(trial.key()));
            assertThat(logs.getFirst().added()).isEqualTo(6);
        }
    }

    @Test
    void aStaleTrialThatFailsAsABaselineIsNotRevivedByItsNextMeasurement() {
        beginSlowly();
        events.add(new ResultRecord.Trial(0, Duration.ZERO, "k2", Records.measured("k2", nanos("k2"))));
        Set<String> sound = new HashSet<>(Set.of("k1", "k2"));
        trials = job -> {
            String baseline = job.baseline().orElseThrow().candidate().key();
            return sound.remove(baseline)
                    ? List.of(new Report.BaselineFailed(baseline, WRONG))
                    : List.of(measured(job.candidates().getFirst().key()));
        };
        session(Optional.empty());

        assertThat(logs.getFirst().ranked()).map(StoredTrial::key).containsExactly("k5", "k4", "k3", "k0");
    }

    @Test
    void aStaleTrialThatIsSettledAsABaselineIsNotMeasuredAgain() {
        beginSlowly();
        events.add(new ResultRecord.Trial(0, Duration.ZERO, "k2", Records.measured("k2", nanos("k2"))));
        Set<String> sound = new HashSet<>(Set.of("k1", "k2"));
        List<String> asked = new ArrayList<>();
        trials = job -> {
            String baseline = job.baseline().orElseThrow().candidate().key();
            String key = job.candidates().getFirst().key();
            if (sound.remove(baseline)) {
                return List.of(new Report.BaselineFailed(baseline, WRONG));
            }
            asked.add(key);
            return List.of(measured(key));
        };

        session(Optional.empty());

        assertThat(asked).containsExactly("k0", "k3", "k4", "k5");
    }

    @Test
    void aFinalistThatFailsElsewhereDuringItsFinalDoesNotWin() {
        sizes = List.of(2);
        for (String key : List.of("k0", "k1")) {
            events.add(new ResultRecord.Trial(0, Duration.ZERO, key, Records.measured(key, nanos(key))));
        }
        duringFinals = List.of(new Report.BaselineFailed("k1", WRONG));

        session(Optional.empty());

        assertThat(logs.getFirst().incumbentKey()).contains("k0");
    }

    @Test
    void aBudgetLeavesTimeForAFinalAmongAllThatWasTried() {
        session(Optional.of(Duration.ofSeconds(75)));

        assertThat(story()).matches("a{8}Ab{4}Bc{8}Ca{24}c+AC");
        assertThat(logs).noneMatch(FileLog::needsFinal).anyMatch(log -> !log.isFinished());
        assertThat(logs.getFirst().incumbentKey()).contains("k31");
    }

    @Test
    void sessionsThatAreTooShortForTheirMarginsStillFinish() {
        for (int count = 0; count < 100; count++) {
            session(Optional.of(Duration.ofSeconds(5)));
        }

        assertThat(logs).allMatch(FileLog::isFinished);
        assertThat(logs.stream().flatMap(log -> log.incumbentKey().stream())).containsExactly("k39", "k3", "k39");
        assertThat(story().replaceAll("[A-C]", "")).hasSize(84);
    }
}
