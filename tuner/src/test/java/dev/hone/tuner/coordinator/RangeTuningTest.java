package dev.hone.tuner.coordinator;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Iterables;
import com.google.common.collect.Maps;
import dev.hone.model.Contents;
import dev.hone.model.Failure;
import dev.hone.model.Job;
import dev.hone.model.Outcome;
import dev.hone.model.Problem;
import dev.hone.model.Report;
import dev.hone.results.RangeSplit;
import dev.hone.results.RunResult;
import dev.hone.results.RunResults;
import dev.hone.results.Subject;
import dev.hone.results.Winner;
import dev.hone.tuner.coordinator.Simulation.Agent;
import dev.hone.tuner.export.CurrentWinners;
import dev.hone.tuner.kernel.Shape;
import dev.hone.tuner.plan.Target;
import dev.hone.tuner.tuning.RangeResult;
import dev.hone.tuner.tuning.Summary;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A range on simulated workers. Code is at its best at the size that it was tuned at, and slower the further from there. */
class RangeTuningTest extends SimulationFixture {
    private static final int TRIALS = 4;

    /** By a candidate's key, the size at which it had its trial. */
    private final Map<String, Long> tunedAt = new HashMap<>();

    private final List<Agent> agents = new ArrayList<>();
    private double slowdownByDoubling = 0.2;
    private boolean retries;
    private Failure.Kind kind = Failure.Kind.WRONG;
    private BiPredicate<String, Long> isWrong = (_, _) -> false;

    @BeforeEach
    void writeRange() throws IOException {
        Files.writeString(
                directory.resolve("k.tensor"),
                "func square(N: constexpr, x: f32[N, 3000]) -> f32[N, 3000] { return x * x }");
        shapes("{ min = 1, max = 256 }");
    }

    private static long size(Job job) {
        Problem problem = job instanceof Job.Measure measure ? measure.problem() : ((Job.Compare) job).problem();
        return ((Contents.Size) problem.contents().getLast()).value();
    }

    private void start(int workers) {
        begin(Simulation.trials(TRIALS), Simulation.policy(workers), retries);
        agents.clear();
        IntStream.range(0, workers).forEach(index -> join("w" + index));
        run.nanos = candidate -> {
            long size = size(run.performing);
            double doublings = Math.abs(
                    Math.log((double) size / tunedAt.computeIfAbsent(candidate.key(), _ -> size)) / Math.log(2));
            return 1000.0 * (double) size * (1 + slowdownByDoubling * doublings);
        };
    }

    private void join(String name) {
        Agent agent = run.join(name);
        agents.add(agent);
        agent.distortion = report ->
                report instanceof Report.Finals finals ? withFaults(finals, size(agent.jobs.getLast())) : report;
    }

    private Report withFaults(Report.Finals finals, long size) {
        return new Report.Finals(
                finals.trials().stream()
                        .map(trial -> isWrong.test(trial.candidate(), size)
                                ? new Report.Trial(trial.candidate(), new Outcome.Rejected(new Failure(kind, "no")))
                                : trial)
                        .toList(),
                Maps.filterKeys(finals.rounds(), key -> !isWrong.test(key, size)),
                List.of());
    }

    private RangeResult tune() {
        start(1);
        return Iterables.getOnlyElement(run.finish().ranges());
    }

    private static List<String> boxes(RangeResult result) {
        return result.split().orElseThrow().parts().stream()
                .map(RangeSplit.Part::box)
                .toList();
    }

    private Stream<Job> jobs() {
        return agents.stream().flatMap(agent -> agent.jobs.stream());
    }

    private Stream<Job.Compare> checks() {
        return jobs().flatMap(job -> job instanceof Job.Compare compare && compare.checks() == Job.Checks.BOUNDS
                ? Stream.of(compare)
                : Stream.empty());
    }

    private List<Subject> winners() {
        return run.database.winners(Simulation.DEVICE.name()).stream()
                .map(Winner::subject)
                .toList();
    }

    @Test
    void edgesLieBetweenTheAnchorsAndTheRangeIsTheOnlyWinner() {
        RangeResult result = tune();

        assertThat(boxes(result)).hasSize(4).endsWith("N=17-64", "N=65-256");
        assertThat(result.anchors()).allMatch(anchor -> anchor.trials().size() == TRIALS / 2);
        assertThat(winners()).containsExactly(result.plan().subject());
        assertThat(new RunResults(run.database).latest())
                .map(RunResult::subject)
                .containsExactly(result.plan().subject());
        for (RangeSplit.Part part : result.split().orElseThrow().parts()) {
            List<Shape> checked = checks().filter(job ->
                            job.finalists().stream().anyMatch(each -> each.key().equals(part.key())))
                    .map(job -> Shape.parse("N=" + size(job)))
                    .toList();
            assertThat(checked).containsAll(Shape.parse(part.box()).corners());
        }
    }

    @Test
    void variantsThatGainNothingAreDropped() {
        slowdownByDoubling = 0.005;

        assertThat(tune().split().orElseThrow().variants()).hasSize(2);
    }

    @Test
    void aRerunHasNothingToDoAndAStoppedRunGoesOn() {
        start(1);
        agents.getFirst().fatal = _ -> checks().count() > 5;
        assertThat(run.finish().isSuccess()).isFalse();
        assertThat(winners()).isEmpty();
        List<Long> before = checks().limit(5).map(RangeTuningTest::size).toList();

        RangeResult resumed = tune();
        assertThat(jobs()).noneMatch(Job.Measure.class::isInstance);
        assertThat(checks().map(RangeTuningTest::size)).isNotEmpty().doesNotContainAnyElementsOf(before);

        assertThat(tune().split()).isPresent().isEqualTo(resumed.split());
        assertThat(jobs()).isEmpty();
    }

    @Test
    void aCandidateThatFailsAtOneSizeGivesWayToTheNext() {
        Set<String> faulty = new HashSet<>();
        isWrong = (key, size) -> size == 255 && (faulty.contains(key) || (faulty.isEmpty() && faulty.add(key)));

        RangeResult result = tune();

        assertThat(result.split().orElseThrow().variants()).doesNotContainAnyElementsOf(faulty);
        assertThat(result.split().orElseThrow().parts().getLast().times()).containsKey("N=255");
        assertThat(result.anchors().getLast().trials())
                .flatMap(trial -> trial.failure().stream().toList())
                .containsExactly(new Failure(Failure.Kind.WRONG, "at N=255: no"));
    }

    @Test
    void aRetriedCandidateMeetsTheSizeThatItCrashedAt() {
        // The edge at 64 is checked only while two variants meet there.
        kind = Failure.Kind.CRASH;
        isWrong = (key, size) -> size == 64 && tunedAt.get(key) == 32;
        tune();
        retries = true;
        isWrong = (_, _) -> false;
        start(1);
        agents.getFirst().fatal = job -> job instanceof Job.Compare compare && compare.checks() == Job.Checks.BOUNDS;
        run.finish();

        assertThat(checks().limit(1).map(RangeTuningTest::size)).containsExactly(64L);
    }

    @Test
    void aRangeThatNoOneProgramServesAnyMoreIsLeftOut() throws IOException {
        Files.writeString(
                directory.resolve("k.tensor"),
                "func square(N: constexpr, B: constexpr, x: f32[N, 3000]) -> f32[N, 3000] { return x * x * B / B }");
        String entry = "[kernels.square]\nshapes = [{ N = { min = 1, max = 256 } }]\ntune.B = [1, 2]\n";
        Files.writeString(directory.resolve("hone.toml"), entry + "constraints = ['B == 2 or N < 40']");
        RangeResult result = tune();
        Target target = result.plan().anchors().getFirst().target();
        assertThat(CurrentWinners.asStored(run.database).on(target, _ -> {})).isNotEmpty();

        Files.writeString(
                directory.resolve("hone.toml"), entry + "constraints = ['(B == 2 or N < 40) and (B == 1 or N > 1)']");
        List<String> warnings = new ArrayList<>();

        assertThat(CurrentWinners.asStored(run.database).on(target, warnings::add))
                .isEmpty();
        assertThat(warnings).singleElement().asString().contains("tune it again");
    }

    @Test
    void neighboursStandInForAnAnchorThatHasNoWinner() {
        isWrong = (key, size) -> tunedAt.get(key) == 32 && size != 32;

        assertThat(tune().split().orElseThrow().variants()).hasSize(3).noneMatch(key -> tunedAt.get(key) == 32);
    }

    @Test
    void aRangeWithAnUnservedSizeHasNoWinner() {
        isWrong = (_, size) -> size == 256;
        start(1);

        Summary summary = run.finish();

        assertThat(summary.isSuccess()).isFalse();
        assertThat(summary.ranges().getFirst().obstacle())
                .hasValue("nothing serves N=33-48: every candidate was rejected");
        assertThat(winners()).isEmpty();
        assertThat(new RunResults(run.database).latest())
                .singleElement()
                .matches(result -> result.subject().isRange() && result.winner().isEmpty());
    }

    @Test
    void aSizeWhoseReferenceFailsIsNamed() {
        start(1);
        agents.getFirst().distortion = report -> report instanceof Report.Finals && size(run.performing) == 1
                ? new Report.Unjudgeable("no finite result")
                : report;

        assertThat(run.finish().ranges().getFirst().obstacle())
                .hasValue("it cannot be checked at N=1: no finite result");
    }

    @Test
    void workersShareTheSizesAndOneMayBeLost() {
        start(3);
        agents.getFirst().fatal = job -> job instanceof Job.Compare compare && compare.checks() == Job.Checks.BOUNDS;

        assertThat(boxes(run.finish().ranges().getFirst())).hasSize(4);
        assertThat(agents.getFirst().dead).isTrue();
        assertThat(agents).allMatch(agent -> agent.jobs.stream().anyMatch(agents.getFirst().fatal));
    }

    @Test
    void aBudgetLeavesTimeForTheChecks() {
        begin(
                Simulation.profile(OptionalInt.empty(), Optional.of(Duration.ofSeconds(140))),
                Simulation.policy(1),
                false);
        // A trial also compiles its candidate.
        run.join("w").preparation = job -> job instanceof Job.Measure ? Simulation.SECOND : 0;

        assertThat(run.finish().isSuccess()).isTrue();
        assertThat(run.now).isBetween(100 * Simulation.SECOND, 154 * Simulation.SECOND);
    }

    @Test
    void anEditMakesTheWholeRangeStale() throws IOException {
        RangeSplit before = tune().split().orElseThrow();
        Files.writeString(
                directory.resolve("k.tensor"),
                "func square(N: constexpr, x: f32[N, 3000]) -> f32[N, 3000] { return x + x }");

        assertThat(tune().split().orElseThrow().variants()).doesNotContainAnyElementsOf(before.variants());
    }
}
