package dev.hone.tuner.coordinator;

import static dev.hone.tuner.coordinator.Simulation.SECOND;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.hone.model.Code;
import dev.hone.model.Job;
import dev.hone.tuner.config.Profile;
import dev.hone.tuner.coordinator.Simulation.Agent;
import dev.hone.tuner.tuning.Summary;
import dev.hone.tuner.tuning.TuningResult;
import java.io.IOException;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Runs whose problems cost more to open and to close than to search. */
class ManyProblemsTest extends SimulationFixture {
    private static final int SHAPES = 40;
    private static final long MILLISECOND = SECOND / 1000;

    @BeforeEach
    void writeShapes() throws IOException {
        shapes(IntStream.rangeClosed(1, SHAPES)
                .map(size -> 4 * size)
                .boxed()
                .toList()
                .toString());
    }

    private static Profile profile(OptionalInt trials, Optional<Duration> budget) {
        return new Profile(trials, budget, 3, Duration.ofMillis(20), Duration.ofMillis(400), Duration.ofMinutes(1));
    }

    /** A first trial takes the time given for its problem, and a final's checks some multiple of that. */
    private Agent beginWithBudget(int seconds, int finalCost, ToLongFunction<Long> firstTrial) {
        begin(profile(OptionalInt.empty(), Optional.of(Duration.ofSeconds(seconds))), Simulation.policy(1), false);
        Agent agent = run.join("w");
        agent.pace = 0;
        agent.preparation = job -> switch (job) {
            case Job.Compile _, Job.TimeStages _ -> 200 * MILLISECOND;
            case Job.Measure measure ->
                measure.baseline().isEmpty()
                        ? firstTrial.applyAsLong(measure.problem().signature().bytes())
                        : 300 * MILLISECOND;
            case Job.Compare compare ->
                finalCost * firstTrial.applyAsLong(compare.problem().signature().bytes())
                        + compare.time().toNanos();
            case Job.Link link ->
                link.library().variants().stream()
                        .mapToLong(variant ->
                                firstTrial.applyAsLong(variant.signature().bytes()) / 2)
                        .sum();
        };
        return agent;
    }

    private List<Long> estimates() {
        return run.notes.stream()
                .filter(note -> note.startsWith("the budget is too short"))
                .map(note -> SECOND * Long.parseLong(note.replaceAll(".* about (\\d+) s.*", "$1")))
                .toList();
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 6})
    void aBudgetThatCoversTheFixedCostsIsKeptAndUsed(int finalCost) {
        beginWithBudget(40, finalCost, _ -> 80 * MILLISECOND);

        Summary summary = run.finish();

        assertThat(summary.isSuccess()).isTrue();
        assertThat(run.now).isCloseTo(40 * SECOND, withinPercentage(10));
        assertThat(estimates()).isEmpty();
    }

    @Test
    void aBudgetThatIsTooShortGetsAnEstimateEarlyAlthoughTheShapesGrow() {
        beginWithBudget(10, 3, bytes -> 50 * MILLISECOND + bytes * 4000);
        long[] saidAt = {0};
        IntStream.range(0, 100)
                .forEach(second ->
                        run.after(second * SECOND, () -> saidAt[0] = estimates().isEmpty() ? run.now : saidAt[0]));

        Summary summary = run.finish();

        assertThat(summary.results()).hasSize(SHAPES).allMatch(result -> result.measuredNow() == 1);
        assertThat(summary.isSuccess()).isTrue();
        assertThat(estimates()).hasSize(1);
        assertThat(estimates().getFirst()).isCloseTo(run.now, withinPercentage(20));
        assertThat(saidAt[0]).isLessThan(run.now / 5);
        assertThat(summary.warnings()).singleElement().asString().contains("square N=4, ", " and 33 other shapes");
    }

    @Test
    void anEstimateIsCorrectedWhenTheMachineSpeedsUp() {
        beginWithBudget(5, 3, _ -> (run.now < 15 * SECOND ? 500 : 100) * MILLISECOND);

        run.finish();

        assertThat(estimates().getFirst()).isGreaterThan(3 * run.now / 2);
        assertThat(estimates().getLast()).isCloseTo(run.now, withinPercentage(25));
    }

    @Test
    void aLoneShapeKeepsTimeForTheEdgeCasesOfItsFinal() throws IOException {
        shapes("200");
        beginWithBudget(15, 3, _ -> 2 * SECOND);

        assertThat(only(run.finish()).measuredNow()).isGreaterThan(3);
        assertThat(run.now).isBetween(12 * SECOND, 16 * SECOND);
    }

    @Test
    void aSecondRunKeepsItsBudgetSinceItsShapesHaveWinners() {
        beginWithBudget(1, 3, _ -> 200 * MILLISECOND);
        run.finish();
        beginWithBudget(20, 3, _ -> 200 * MILLISECOND);

        Summary summary = run.finish();

        assertThat(summary.isSuccess()).isTrue();
        assertThat(summary.results()).anyMatch(result -> result.measuredNow() > 0);
        assertThat(run.now).isLessThan(22 * SECOND);
        assertThat(estimates()).isEmpty();
    }

    @Test
    void firstTrialsAreCompiledTogetherAndLoneFinalistsAreTimedBriefly() {
        begin(profile(OptionalInt.of(1), Optional.empty()), Simulation.policy(1), false);
        Agent agent = run.join("w");

        assertThat(run.finish().results()).map(TuningResult::measuredNow).containsOnly(1);

        Set<Code> compiled = new HashSet<>();
        for (Job job : agent.jobs) {
            switch (job) {
                case Job.Compile compile -> compiled.addAll(compile.kernels());
                case Job.Measure measure ->
                    assertThat(compiled).containsAll(measure.problem().kernelsWith(measure.all()));
                case Job.Compare compare -> assertThat(compare.time()).hasMillis(20);
                case Job.TimeStages _ -> throw new AssertionError("a function of one stage needs no profiling");
                case Job.Link link -> assertThat(link.library().variants()).hasSize(SHAPES);
            }
        }
        assertThat(agent.jobs).filteredOn(Job.Compile.class::isInstance).hasSizeBetween(2, 4);

        begin(profile(OptionalInt.of(1), Optional.empty()), Simulation.policy(1), false);
        Agent idle = run.join("w");
        run.finish();
        assertThat(idle.jobs).isEmpty();
    }

    @Test
    void aWorkerThatIsLostWhileItCompilesAheadCostsNoCandidate() {
        begin(profile(OptionalInt.of(1), Optional.empty()), Simulation.policy(1), false);
        Agent first = run.join("first");
        first.preparation = _ -> 10 * SECOND;
        run.after(5 * SECOND, first::kill);
        run.after(20 * SECOND, () -> run.join("second"));

        assertThat(run.finish().results())
                .hasSize(SHAPES)
                .allMatch(result ->
                        result.winner().isPresent() && result.rejections().isEmpty());
        assertThat(first.jobs).singleElement().isInstanceOf(Job.Compile.class);
    }
}
