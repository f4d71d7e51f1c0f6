package dev.hone.tuner.search;

import static dev.hone.tuner.search.Landscape.best;
import static dev.hone.tuner.search.Landscape.bowl;
import static dev.hone.tuner.search.Landscape.proposals;
import static dev.hone.tuner.search.Landscape.run;
import static dev.hone.tuner.search.Landscape.space;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import dev.hone.codegen.schedule.Tunable;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class TransferTest {
    private static final Space LARGE = space(5, 9);
    private static final Space SMALL = new Space(
            Stream.of("A=8,B=1", "A=8,B=2", "A=64,B=1").map(TransferTest::parse).toList(),
            List.of(
                    new Tunable("matmul.tile", List.of("6x2", "4x4", "12x1")),
                    new Tunable("matmul.depth", List.of("128", "32", "512")),
                    new Tunable("matmul.order", List.of("rows", "columns"))));

    private static Configuration parse(String text) {
        return new Configuration(
                new LinkedHashMap<>(Splitter.on(',').withKeyValueSeparator('=').split(text)));
    }

    private static PriorResults only(String best) {
        return new PriorResults(Map.of(parse(best), OptionalDouble.of(1e9), parse("A=64"), OptionalDouble.empty()));
    }

    /** The mean of the best scores found in the bowl around 7. */
    private static double after(int batches, List<PriorResults> related) {
        return LongStream.range(0, 5)
                .mapToDouble(seed -> {
                    Search search = new Search(LARGE, Strategy.AUTO, 0, seed);
                    search.inform(related);
                    return best(run(search, batches, bowl(7)));
                })
                .average()
                .orElseThrow();
    }

    /** Leaves out the good results, so that seeds alone are of little use. */
    private static List<PriorResults> slopesOf(int bottom) {
        Map<Configuration, OptionalDouble> results = run(new Search(LARGE, Strategy.RANDOM, 0, 9), 12, bowl(bottom));
        results.values().removeIf(score -> score.orElseThrow() < 3);
        return List.of(new PriorResults(results));
    }

    @Test
    void theNearestPointToEachProblemsBestFollowsTheDefault() {
        Search search = new Search(SMALL, Strategy.AUTO, 32, 0);
        search.inform(List.of(
                new PriorResults(Map.of()),
                only("A=48,B=1,matmul.tile=14x1,matmul.depth=384,matmul.order=diagonal,k.gone=1"),
                only("A=64,B=2,matmul.order=columns")));
        List<Configuration> first = proposals(search, 3);
        assertThat(first)
                .startsWith(SMALL.defaults(), parse("A=64,B=1,matmul.tile=12x1,matmul.depth=512,matmul.order=rows"))
                .allMatch(SMALL::contains);
        assertThat(first.getLast().get("matmul.order")).isEqualTo("columns");
    }

    @Test
    void seedsDoNotCrowdOutTheUsersOwnValues() {
        Search search = new Search(SMALL, Strategy.AUTO, 3, 0);
        search.inform(List.of(only("matmul.order=columns")));
        assertThat(proposals(search, 3)).map(Configuration::variant).doesNotHaveDuplicates();
    }

    @Test
    void aRelatedProblemShapesTheModel() {
        assertThat(after(2, slopesOf(7)) - 1).isLessThan((after(2, List.of()) - 1) / 2);
    }

    @Test
    void aMisleadingProblemIsOvercome() {
        assertThat(after(7, slopesOf(2))).isLessThan(1.15);
    }
}
