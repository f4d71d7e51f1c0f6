package dev.hone.tuner.search;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.codegen.schedule.Knob;
import dev.hone.codegen.schedule.KnobNames;
import dev.hone.codegen.schedule.Knobs;
import dev.hone.codegen.schedule.Tunable;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class SearchTest {
    private static final List<String> NAMES =
            Knobs.all().stream().map(Knob::name).distinct().toList();

    private static Space space(int knobs, int values) {
        List<Configuration> variants = Stream.of("8", "16")
                .map(block -> new Configuration(new LinkedHashMap<>(Map.of("BLOCK", block))))
                .toList();
        List<String> options =
                IntStream.range(0, values).mapToObj(Integer::toString).toList();
        return new Space(
                variants,
                IntStream.range(0, knobs)
                        .mapToObj(knob -> new Tunable(NAMES.get(knob), options))
                        .toList());
    }

    /** The best has every knob at 2. */
    private static double score(Configuration configuration) {
        return 1
                + configuration.values().entrySet().stream()
                        .filter(entry -> KnobNames.isKnob(entry.getKey()))
                        .mapToInt(entry -> Math.abs(Integer.parseInt(entry.getValue()) - 2))
                        .sum();
    }

    private static List<Configuration> run(Search search, int trials) {
        List<Configuration> tried = new ArrayList<>();
        Stream.generate(search::propose).limit(trials).flatMap(Optional::stream).forEach(configuration -> {
            tried.add(configuration);
            search.learn(configuration, OptionalDouble.of(score(configuration)));
        });
        return tried;
    }

    @ParameterizedTest
    @EnumSource
    void startsAtTheDefaultAndReachesEverythingOnce(Strategy strategy) {
        Space space = space(3, 3);
        assertThat(run(new Search(space, strategy, 1000, 0), 1000))
                .startsWith(space.defaults())
                .hasSize(54)
                .doesNotHaveDuplicates()
                .allMatch(space::contains);
    }

    @Test
    void isExhaustiveWhereTheTrialsCoverTheSpace() {
        Space space = space(2, 3);
        List<Configuration> exhaustive = run(new Search(space, Strategy.EXHAUSTIVE, 18, 0), 10);
        assertThat(run(new Search(space, Strategy.AUTO, 18, 5), 10)).isEqualTo(exhaustive);
        assertThat(run(new Search(space, Strategy.AUTO, 17, 5), 10)).isNotEqualTo(exhaustive);
    }

    @ParameterizedTest
    @EnumSource(names = {"LOCAL", "RANDOM", "MODEL"})
    void dependsOnTheSeedAlone(Strategy strategy) {
        List<Configuration> first = run(new Search(space(6, 5), strategy, 40, 7), 40);
        assertThat(run(new Search(space(6, 5), strategy, 40, 7), 40)).isEqualTo(first);
        assertThat(run(new Search(space(6, 5), strategy, 40, 8), 40)).isNotEqualTo(first);
    }

    @ParameterizedTest
    @EnumSource
    void leavesOutAnAbandonedVariant(Strategy strategy) {
        Space space = space(3, 3);
        Search search = new Search(space, strategy, 40, 0);
        search.abandon(space.defaults());
        assertThat(run(search, 1000)).hasSize(27).noneMatch(search::isAbandoned);
    }

    @ParameterizedTest
    @EnumSource(names = {"AUTO", "LOCAL"})
    void climbsToTheBestOfAMillionInAHundredTrials(Strategy strategy) {
        assertThat(run(new Search(space(8, 5), strategy, 100, 0), 100)).anyMatch(tried -> score(tried) == 1);
    }

    @Test
    void proposesNothingThatAnEarlierRunTried() {
        Space space = space(3, 3);
        List<Configuration> earlier = run(new Search(space, Strategy.RANDOM, 20, 1), 20);
        Search search = new Search(space, Strategy.LOCAL, 1000, 1);
        earlier.forEach(configuration -> search.learn(configuration, OptionalDouble.empty()));
        assertThat(run(search, 1000)).hasSize(34).doesNotContainAnyElementsOf(earlier);
    }

    @Test
    void getsRoundTheUsersOwnValuesBeforeTurningAnyKnob() {
        List<Configuration> variants = IntStream.range(0, 20)
                .mapToObj(block -> new Configuration(new LinkedHashMap<>(Map.of("BLOCK", "" + block))))
                .toList();
        Space space = new Space(
                variants,
                List.of(
                        new Tunable(NAMES.get(0), List.of("0", "1", "2")),
                        new Tunable(NAMES.get(1), List.of("0", "1", "2"))));
        assertThat(run(new Search(space, Strategy.AUTO, 32, 0), 20))
                .map(tried -> tried.values().get("BLOCK"))
                .doesNotHaveDuplicates();
    }
}
