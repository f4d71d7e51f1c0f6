package dev.hone.tuner.coordinator;

import static dev.hone.tuner.coordinator.Simulation.SECOND;
import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.model.Candidate;
import dev.hone.model.Job;
import dev.hone.model.Outcome;
import dev.hone.results.Winner;
import dev.hone.tuner.config.Profile;
import dev.hone.tuner.coordinator.Simulation.Agent;
import dev.hone.tuner.tuning.Summary;
import dev.hone.tuner.tuning.TuningResult;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Where a run spends its trials and its time, and what it keeps of earlier ones. */
class EffortTest extends SimulationFixture {
    private static Profile budget(int seconds) {
        return Simulation.profile(OptionalInt.empty(), Optional.of(Duration.ofSeconds(seconds)));
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 5})
    void aBudgetIsUsedUpAndReachesEveryShape(int workers) throws IOException {
        shapes("[200, 220, 240]");
        begin(budget(60), Simulation.policy(workers), false);
        IntStream.range(0, workers).forEach(index -> run.join("w" + index));
        assertThat(run.finish().results()).map(TuningResult::measuredNow).allMatch(count -> count >= 6 * workers);
        assertThat(run.now).isBetween(50 * SECOND, 61 * SECOND);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 2})
    void aBudgetFlowsToTheShapeThatImproves(int improving) throws IOException {
        shapes("[200, 220, 240]");
        begin(budget(120), Simulation.policy(1), false);
        Agent agent = run.join("w");
        Map<String, Double> times = new HashMap<>();
        long bytes = 8L * (200 + 20 * improving) * (200 + 20 * improving);
        run.nanos = candidate -> times.computeIfAbsent(
                candidate.key(),
                _ -> ((Job.Measure) agent.jobs.getLast()).problem().signature().bytes() == bytes
                        ? 1e6 * Math.pow(0.97, times.size())
                        : 1e6);
        List<Integer> trials =
                run.finish().results().stream().map(TuningResult::measuredNow).toList();
        assertThat(trials).allMatch(count -> count >= 6);
        assertThat(trials.get(improving)).isGreaterThan(3 * trials.get(1));
    }

    @Test
    void theWaitForTheFirstWorkerIsNotPartOfTheBudgetAndAKindThatComesTooLateIsNamed() {
        begin(budget(20), Simulation.policy(1), false);
        run.after(30 * SECOND, () -> run.join("w"));
        run.after(
                48 * SECOND,
                () -> run.join("late", Simulation.with(Simulation.DEVICE.named("cpu-two"))).pace = 3 * SECOND);
        Summary summary = run.finish();
        assertThat(summary.results().getFirst().measuredNow()).isGreaterThan(10);
        assertThat(summary.warnings())
                .containsExactly(
                        "the budget left no time to search square N=200 on cpu-two, so only its default configuration was measured");
    }

    @Test
    void anotherShapeDeviceOrVersionStartsFromTheBestSoFar() throws IOException {
        String values = IntStream.range(7000, 7100).boxed().toList().toString();
        String entry = "[kernels.square]\ntune.B = " + values + "\nshapes = [{ N = %d }]";
        record Step(int factor, int size, String device, int trials) {}
        for (Step step : List.of(
                new Step(3, 4, "cpu-one", 101),
                new Step(3, 8, "cpu-one", 4),
                new Step(3, 4, "cpu-two", 4),
                new Step(5, 8, "cpu-three", 4))) {
            Files.writeString(
                    directory.resolve("k.tensor"),
                    "func square(N: constexpr, B: constexpr, x: i32[N]) -> i32[N] { return %d * x + x / B }"
                            .formatted(step.factor));
            Files.writeString(directory.resolve("hone.toml"), entry.formatted(step.size));
            begin(step.trials);
            run.nanos = candidate -> candidate.code().mlir().contains("7063") ? 10 : 20;
            run.join("w", Simulation.with(Simulation.DEVICE.named(step.device)));
            assertThat(only(run.finish()).winner().orElseThrow().configuration())
                    .containsEntry("B", "7063");
        }
    }

    private TuningResult divide(String tune, int trials) throws IOException {
        Files.writeString(
                directory.resolve("k.tensor"),
                "func f(B: constexpr, U: constexpr, V: constexpr, x: i32[4]) -> i32[4] { return x + x / B }");
        Files.writeString(directory.resolve("hone.toml"), "[kernels.f]\ntune = { " + tune + " }");
        begin(trials);
        run.nanos = candidate -> candidate.code().mlir().contains("7063") ? 10 : 20;
        run.join("w");
        return only(run.finish());
    }

    @Test
    void asManyTrialsAsBeforeButOtherOnesGetANewFinal() throws IOException {
        for (int second : List.of(7063, 7064, 7063)) {
            assertThat(divide("B = [7000, " + second + "], U = [0], V = [0]", 2)
                            .winner()
                            .orElseThrow()
                            .configuration())
                    .containsEntry("B", second == 7063 ? "7063" : "7000");
        }
    }

    @Test
    void aLongStretchOfEqualCodeDoesNotEndTheSearch() throws IOException {
        List<Integer> twenty = IntStream.range(0, 20).boxed().toList();
        assertThat(divide("B = [7000, 7063], U = " + twenty + ", V = " + twenty, 1000)
                        .winner()
                        .orElseThrow()
                        .configuration())
                .containsEntry("B", "7063");
    }

    @Test
    void aBudgetHoldsWhereReferencesAndFinalsAreCostly() throws IOException {
        shapes("[200, 220, 240, 260, 280, 300]");
        begin(budget(200), Simulation.policy(1), false);
        Agent agent = run.join("w");
        agent.noise = 1;
        agent.preparation = job -> switch (job) {
            case Job.Compile _ -> 0;
            case Job.Measure measure -> measure.baseline().isEmpty() ? 6 * SECOND : 0;
            default -> 12 * SECOND;
        };
        assertThat(run.finish().results()).map(TuningResult::measuredNow).allMatch(count -> count >= 3);
        assertThat(run.now).isBetween(170 * SECOND, 215 * SECOND);
    }

    @Test
    void luckyTimingsOfEqualCandidatesDoNotAddUp() {
        begin(150);
        Random random = new Random(5);
        run.nanos = _ -> 1000 * (1 + 0.04 * random.nextDouble());
        run.join("w");
        assertThat(only(run.finish()).trials())
                .map(trial -> ((Outcome.Measured) trial.outcome()).score())
                .allMatch(score -> score > 950);
    }

    @Test
    void aRerunReplacesTheWinnerOnlyWithOneThatBeatsItInTheFinal() {
        Winner first = tune(3, Map.of(), 1000);
        // Half a percent is a tie.
        assertThat(tune(8, Map.of(first.key(), 1005.0), 1000).key()).isEqualTo(first.key());
        Winner second = tune(9, Map.of(first.key(), 1100.0), 1000);
        assertThat(second.key()).isNotEqualTo(first.key());
        assertThat(second.ties()).doesNotContain(first.configuration());
    }

    private Winner tune(int trials, Map<String, Double> special, double others) {
        begin(trials);
        run.nanos = (Candidate candidate) -> special.getOrDefault(candidate.key(), others);
        run.join("w");
        return only(run.finish()).winner().orElseThrow();
    }

    @Test
    void aNoisyFinalIsHeldAgainForLongerAndThenWarns() {
        begin(4);
        run.nanos = _ -> 1000;
        Agent agent = run.join("w");
        agent.noise = 1;
        Winner winner = only(run.finish()).winner().orElseThrow();
        assertThat(agent.jobs)
                .filteredOn(Job.Compare.class::isInstance)
                .map(job -> ((Job.Compare) job).time().toMillis())
                .containsExactly(1L, 3L);
        assertThat(winner.warnings()).singleElement().asString().contains("too noisy");
        assertThat(winner.ties()).isNotEmpty();
    }
}
