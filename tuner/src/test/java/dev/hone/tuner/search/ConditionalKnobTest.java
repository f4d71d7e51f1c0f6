package dev.hone.tuner.search;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import dev.hone.codegen.schedule.Knob;
import dev.hone.codegen.schedule.Knobs;
import dev.hone.codegen.schedule.Tunable;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class ConditionalKnobTest {
    /** Streamed, there are 3 points. Tiled, there are 4 sizes, each synchronous or with 2 kinds of ring. */
    private static final List<Tunable> KNOBS = List.of(
            knob(Knobs.STREAM, "", "true", "false"),
            knob(Knobs.STREAM_LANES, "matmul.stream=true", "8", "16", "32"),
            knob(Knobs.TILE_ROWS, "matmul.stream=false", "64", "16", "32", "128"),
            knob(Knobs.ASYNC, "matmul.stream=false", "true", "false"),
            knob(Knobs.STAGES, "matmul.stream=false matmul.async=true", "3", "4"));

    private static final int POINTS = 3 + 4 * (1 + 2);
    private static final Space SPACE = new Space(List.of(parse("")), KNOBS);

    private static Tunable knob(Knob<?> knob, String condition, String... values) {
        return new Tunable(knob, knob.name(), List.of(values), parse(condition).values());
    }

    private static Configuration parse(String text) {
        return new Configuration(new LinkedHashMap<>(
                Splitter.on(' ').omitEmptyStrings().withKeyValueSeparator('=').split(text)));
    }

    private static List<Configuration> all(Search search) {
        List<Configuration> tried = new ArrayList<>();
        Stream.generate(search::propose)
                .takeWhile(Optional::isPresent)
                .map(Optional::orElseThrow)
                .forEach(next -> {
                    tried.add(next);
                    search.learn(
                            next,
                            OptionalDouble.of(1 + Math.floorMod(next.toString().hashCode(), 97)));
                });
        return tried;
    }

    private static List<String> activeValues(Configuration configuration) {
        return KNOBS.stream()
                .filter(knob -> configuration
                        .values()
                        .entrySet()
                        .containsAll(knob.activeWhen().entrySet()))
                .map(knob -> knob.name() + "=" + configuration.get(knob.name()))
                .toList();
    }

    @ParameterizedTest
    @EnumSource
    void everyStrategyProposesEachPointOnce(Strategy strategy) {
        assertThat(all(new Search(SPACE, strategy, 0, 1)))
                .map(ConditionalKnobTest::activeValues)
                .doesNotHaveDuplicates()
                .hasSize(POINTS);
        assertThat(SPACE.size()).isEqualTo(POINTS);
    }

    @Test
    void aStoredResultCountsWhateverItsInactiveKnobsAre() {
        Configuration stored = SPACE.defaults().with(Map.of("matmul.lanes", "16", "matmul.rows", "128"));
        Search search = new Search(SPACE, Strategy.EXHAUSTIVE, 0, 1);
        search.learn(stored, OptionalDouble.of(1));
        assertThat(SPACE.contains(stored)).isTrue();
        assertThat(all(search))
                .map(ConditionalKnobTest::activeValues)
                .hasSize(POINTS - 1)
                .doesNotContain(activeValues(stored));
    }

    @Test
    void aRelatedProblemsBestIsNotTriedForItsInactiveKnobs() {
        Search search = new Search(SPACE, Strategy.MODEL, 0, 1);
        search.inform(List.of(new PriorResults(Map.of(parse("matmul.rows=128"), OptionalDouble.of(1)))));
        assertThat(all(search)).hasSize(POINTS);
    }

    @Test
    void anotherVariantMayHaveOtherStagesSoItKeepsEveryCombination() {
        Space space = new Space(List.of(parse("N=1"), parse("N=2")), KNOBS);
        int combinations = 2 * 3 * 4 * 2 * 2;
        assertThat(all(new Search(space, Strategy.EXHAUSTIVE, 0, 1))).hasSize(POINTS + combinations);
        assertThat(space.size()).isEqualTo(POINTS + combinations);
    }
}
