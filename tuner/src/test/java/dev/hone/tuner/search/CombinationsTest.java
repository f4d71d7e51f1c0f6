package dev.hone.tuner.search;

import static dev.hone.tuner.search.Landscape.best;
import static dev.hone.tuner.search.Landscape.bowl;
import static dev.hone.tuner.search.Landscape.dimensions;
import static dev.hone.tuner.search.Landscape.proposals;
import static dev.hone.tuner.search.Landscape.run;
import static dev.hone.tuner.search.Landscape.space;
import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.testing.Seeds;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.Set;
import java.util.function.IntPredicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class CombinationsTest {
    /** On the sum of the codes of nine names. */
    private static Constraint sum(IntPredicate test) {
        return new Constraint(
                IntStream.range(0, 9).boxed().collect(Collectors.toSet()),
                codes -> test.test(Arrays.stream(codes).sum()));
    }

    @Test
    @Tag(Seeds.TAG)
    void pruningLeavesWhatFilteringLeavesAndBlamesEnoughToEmptyTheSpace() {

        List<Point> all = ((Combinations.Some) Combinations.of(dimensions(5, 3), List.of()))
                .variants()
                .listed();
        assertThat(all).hasSize(243).doesNotHaveDuplicates();
        List<Boolean> empty = new ArrayList<>();
        Seeds.forEach(300, (_, random) -> {
            List<Constraint> constraints = Stream.generate(() -> {
                        int left = random.nextInt(5);
                        int right = random.nextInt(5);
                        int allowed = random.nextInt(512);
                        return new Constraint(
                                Set.copyOf(List.of(left, right)),
                                codes -> (allowed >> (3 * codes[left] + codes[right]) & 1) == 1);
                    })
                    .limit(5)
                    .toList();
            Combinations found = Combinations.of(dimensions(5, 3), constraints);
            empty.add(found instanceof Combinations.None);
            switch (found) {
                case Combinations.Some(VariantSet variants) ->
                    assertThat(variants.listed()).isEqualTo(filter(all, constraints));
                case Combinations.None none -> {
                    assertThat(filter(
                                    all,
                                    none.culprits().stream()
                                            .map(culprit -> constraints.get(culprit.constraint()))
                                            .toList()))
                            .isEmpty();
                }
            }
        });
        if (Seeds.runsAtLeast(300)) {
            assertThat(Collections.frequency(empty, true) / (double) empty.size())
                    .isBetween(0.1, 0.9);
        }
    }

    private static List<Point> filter(List<Point> points, List<Constraint> constraints) {
        return points.stream()
                .filter(point ->
                        constraints.stream().allMatch(each -> each.test().test(point.codes())))
                .toList();
    }

    @Test
    void whatLittleIsLeftOfABillionIsListed() {
        Constraint[] equal = IntStream.range(0, 8)
                .mapToObj(name -> new Constraint(Set.of(name, name + 1), codes -> codes[name] == codes[name + 1]))
                .toArray(Constraint[]::new);
        assertThat(space(9, 10, equal).size()).isEqualTo(10);
    }

    @ParameterizedTest
    @EnumSource
    void aSpaceTooLargeToListIsSampled(Strategy strategy) {
        Space space = space(9, 10, sum(total -> total <= 24));
        List<Configuration> proposals = proposals(new Search(space, strategy, Long.MAX_VALUE, 0), 1100);
        assertThat(space.variantCount()).isEqualTo(Integer.MAX_VALUE);
        assertThat(proposals)
                .hasSize(1100)
                .doesNotHaveDuplicates()
                .allMatch(point -> point.values().values().stream()
                                .mapToInt(Integer::parseInt)
                                .sum()
                        <= 33);
        if (strategy != Strategy.EXHAUSTIVE) {
            assertThat(proposals).anyMatch(point -> point.get("A").equals("9"));
        }
    }

    @Test
    void theModelSearchesASampledSpace() {
        Map<Configuration, OptionalDouble> results =
                run(new Search(space(9, 10, sum(total -> total % 2 == 0)), Strategy.AUTO, 0, 0), 15, bowl(5));
        assertThat(best(results)).isLessThan(1.5);
    }

    @Test
    void aSampledSpaceThatHoldsFewEnds() {
        Space space = space(9, 10, sum(total -> total >= 80));
        assertThat(proposals(new Search(space, Strategy.AUTO, 0, 0), 12)).hasSize(10);
    }
}
