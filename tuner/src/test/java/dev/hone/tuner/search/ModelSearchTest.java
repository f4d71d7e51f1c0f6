package dev.hone.tuner.search;

import static dev.hone.tuner.search.Landscape.best;
import static dev.hone.tuner.search.Landscape.bowl;
import static dev.hone.tuner.search.Landscape.proposals;
import static dev.hone.tuner.search.Landscape.run;
import static dev.hone.tuner.search.Landscape.space;
import static dev.hone.tuner.search.Landscape.value;
import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.codegen.schedule.Tunable;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.SplittableRandom;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ModelSearchTest {
    private static final Space SPACE = space(5, 9);

    private static Search search(long seed) {
        return new Search(SPACE, Strategy.MODEL, 0, seed);
    }

    @Test
    void beatsTheOtherStrategiesWhereNamesMustChangeTogether() {
        Function<Configuration, OptionalDouble> valley = point -> OptionalDouble.of(1
                + Math.abs(value(point, "A") - value(point, "B"))
                + Math.abs(value(point, "C") - value(point, "D"))
                + 0.3 * Math.abs(value(point, "A") - 7)
                + 0.3 * Math.abs(value(point, "C") - 6));
        Function<Strategy, Double> mean = strategy -> LongStream.range(0, 6)
                .mapToDouble(seed -> best(run(new Search(SPACE, strategy, 0, seed), 8, valley)))
                .average()
                .orElseThrow();
        assertThat(mean.apply(Strategy.MODEL))
                .isLessThan(mean.apply(Strategy.RANDOM))
                .isLessThan(mean.apply(Strategy.LOCAL));
    }

    @Test
    void learnsToKeepAwayFromFailures() {
        Map<Configuration, OptionalDouble> results =
                run(search(0), 8, point -> value(point, "C") > 3 ? OptionalDouble.empty() : OptionalDouble.of(1));
        // Two in three of the space fail.
        assertThat(results.values().stream()
                        .skip(16)
                        .filter(OptionalDouble::isEmpty)
                        .count())
                .isLessThan(12);
    }

    @Test
    void proposalsThatAwaitResultsSpreadOut() {
        Search search = search(0);
        List<Configuration> before = proposals(search, 1600);
        before.stream().limit(150).forEach(point -> search.learn(point, bowl(6).apply(point)));
        List<Configuration> after = proposals(search, 400);
        assertThat(after).hasSize(400).doesNotHaveDuplicates().doesNotContainAnyElementsOf(before);
        assertThat(IntStream.rangeClosed(1, 9)
                        .mapToLong(wanted -> before.stream()
                                .limit(90)
                                .filter(point -> value(point, "E") == wanted)
                                .count()))
                .allMatch(count -> count >= 7 && count <= 13);
    }

    @Test
    void anAwaitedPointLeavesLessDoubtNearItAndTheSameMean() {
        List<Result> results = List.of(
                new Result(new Point(new int[] {0, 0, 0, 0, 0}), 1),
                new Result(new Point(new int[] {1, 0, 0, 0, 0}), 2));
        Surrogate model = new Surrogate(
                SPACE, new Covariance(SPACE, PriorMean.usual(SPACE)), new Sample(results, 10, new SplittableRandom(0)));
        assertThat(model.mean(results.getFirst().point()))
                .isGreaterThan(model.mean(results.getLast().point()));
        Point far = new Point(new int[] {8, 8, 8, 8, 6});
        Surrogate.Forecast forecast = model.forecast(far);
        double bound = forecast.deviation();
        forecast.settle();
        double alone = forecast.deviation();
        model.await(far.with(4, 5));
        forecast.settle();
        assertThat(alone).isLessThanOrEqualTo(bound).isGreaterThan(2 * forecast.deviation());
        assertThat(model.mean(far)).isEqualTo(forecast.mean());
    }

    @Test
    void beginsNearTheDefaultScheduleAndTurnsEveryKnob() {
        Space space = new Space(
                List.of(new Configuration(new LinkedHashMap<>())),
                IntStream.range(0, 10)
                        .mapToObj(knob -> new Tunable("k." + knob, List.of("a", "b", "c")))
                        .toList());
        List<Map<String, String>> changes = proposals(new Search(space, Strategy.AUTO, 32, 0), 12).stream()
                .<Map<String, String>>map(point -> point.differenceFrom(space.defaults()))
                .toList();
        assertThat(changes).allMatch(change -> change.size() <= 2);
        assertThat(changes.stream().flatMap(change -> change.keySet().stream()).distinct())
                .hasSize(10);
    }

    @Test
    void turnsALoneKnobEvenAmongManyVariants() {
        Space space = new Space(
                ((Combinations.Some) Combinations.of(Landscape.dimensions(3, 9), List.of())).variants(),
                List.of(new Tunable("k.0", List.of("a", "b", "c"))));
        assertThat(proposals(new Search(space, Strategy.AUTO, 32, 0), 12))
                .map(point -> point.get("k.0"))
                .contains("a", "b", "c");
    }

    @ParameterizedTest
    @ValueSource(doubles = {0, 1, -1, Double.NaN, Double.POSITIVE_INFINITY, Double.MIN_VALUE})
    void goesOnWhateverTheScores(double score) {
        assertThat(run(search(0), 4, point -> OptionalDouble.of(value(point, "A") > 4 ? 1 : score)))
                .hasSize(32);
    }

    @Test
    void aBestThatLaterFailsIsNoLongerTheBest() {
        History history = new History(SPACE);
        Point second = SPACE.origin().with(0, 1);
        history.learn(new Result(SPACE.origin(), 1));
        history.learn(new Result(second, 2));
        history.learn(new Result(SPACE.origin(), OptionalDouble.empty()));
        assertThat(history.passed()).containsExactly(new Result(second, 2));
        assertThat(history.size()).isEqualTo(2);
    }
}
