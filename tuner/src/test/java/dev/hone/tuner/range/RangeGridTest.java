package dev.hone.tuner.range;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Maps;
import dev.hone.model.Job;
import dev.hone.model.SizeBounds;
import dev.hone.tuner.kernel.Shape;
import dev.hone.tuner.range.RangeGrid.Cell;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.LongPredicate;
import java.util.function.ToDoubleFunction;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Where ranges are tuned, split and checked, on the sizes alone. */
class RangeGridTest {
    private static final String RANGES = """
        T=1-256
        T=0-1
        T=1-2
        T=1000-1020
        T=1-2147483647
        T=16-4096/16@512+32
        T=1-300@1+2+3+300
        M=1-64,D=5,N=3-900/3@30
        A=1-100,B=1-100,C=1-100
        A=1-9,B=1-9,C=1-9,D=1-9@1+2
        """;

    private static Shape range(String text) {
        return Shape.parse(text);
    }

    @Test
    void anchorsAreSpacedGeometricallyAndReachTheirNeighbours() {
        assertThat(RangeGrid.anchors(range("T=1-256,D=8")))
                .map(Shape::toString)
                .containsExactly("T=1-8@2,D=8", "T=1-32@8,D=8", "T=7-256@32,D=8", "T=25-256@128,D=8");
        assertThat(RangeGrid.anchors(range("T=1-256@1+40")))
                .map(shape -> shape.sizes().get("T"))
                .containsExactly(1L, 8L, 40L, 128L);
        assertThat(RangeGrid.anchors(range("T=7"))).containsExactly(range("T=7"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = RANGES)
    void fewCellsHoldEverySizeOnceAndFewAnchorsReachThemAll(String text) {
        Shape range = range(text);
        List<Cell> cells = RangeGrid.cells(range);
        List<Shape> anchors = RangeGrid.anchors(range);

        assertThat(cells)
                .hasSizeLessThanOrEqualTo(32)
                .allMatch(cell -> range.contains(cell.box()) && cell.box().contains(cell.timedAt()));
        assertThat(cells.stream().mapToDouble(cell -> cell.box().count()).sum()).isEqualTo(range.count());
        assertThat(cells).flatMap(cell -> cell.box().corners()).doesNotHaveDuplicates();
        assertThat(cells).allMatch(cell -> anchors.stream().anyMatch(anchor -> anchor.contains(cell.box())));
        assertThat(anchors)
                .hasSizeLessThanOrEqualTo(9)
                .allMatch(anchor -> range.contains(anchor) && anchor.ranged().equals(range.ranged()));
        range.typical()
                .forEach((name, sizes) -> assertThat(anchors)
                        .map(anchor -> anchor.sizes().get(name))
                        .containsAll(sizes));
    }

    /** A variant's time at a size, or infinity where it cannot serve. */
    private static List<String> split(String text, Map<String, ToDoubleFunction<Map<String, Long>>> curves) {
        SequencedMap<Cell, SequencedMap<String, Double>> nanos = new LinkedHashMap<>();
        for (Cell cell : RangeGrid.cells(range(text))) {
            nanos.put(
                    cell,
                    new TreeMap<>(Maps.filterValues(
                            Maps.transformValues(
                                    curves,
                                    curve -> curve.applyAsDouble(cell.timedAt().sizes())),
                            Double::isFinite)));
        }
        return RangeSplitter.split(range(text), nanos).stream()
                .map(part -> part.variant() + " " + part.box())
                .toList();
    }

    @Test
    void anEdgeLiesWhereTheTimesCross() {
        assertThat(split(
                        "T=1-256",
                        Map.of("small", size -> 10.0 * size.get("T"), "large", size -> 120 + 5.0 * size.get("T"))))
                .containsExactly("small T=1-24", "large T=25-256");
    }

    @Test
    void noiseAddsNoVariantUnlessASizeNeedsIt() {
        ToDoubleFunction<Map<String, Long>> steady = size -> size.get("T");
        ToDoubleFunction<Map<String, Long>> noisy = size -> size.get("T") * (size.get("T") % 2 == 0 ? 0.98 : 1.03);

        assertThat(split("T=1-256", Map.of("steady", steady, "noisy", noisy))).hasSize(1);
        assertThat(split(
                        "T=1-256",
                        Map.of(
                                "low",
                                        size -> size.get("T") <= 64
                                                ? steady.applyAsDouble(size)
                                                : Double.POSITIVE_INFINITY,
                                "high",
                                        size -> size.get("T") > 4
                                                ? noisy.applyAsDouble(size)
                                                : Double.POSITIVE_INFINITY)))
                .hasSize(2);
    }

    @Test
    void cellsOfSeveralRangesMergeIntoBoxes() {
        assertThat(split("M=1-256,N=1-256", Map.of("thin", size -> size.get("M") <= 4 ? 1 : 3, "wide", _ -> 2)))
                .containsExactly("thin M=1-4,N=1-256", "wide M=5-256,N=1-256");
    }

    private static List<Shape> checked(Shape range, CheckedSizes own, CheckedSizes pooled) {
        List<Cell> cells = RangeGrid.cells(range);
        return List.copyOf(own.missing(
                        range, new RangeSplitter.Served("", range.box(), cells), Map.of(), pooled.pool(range, cells))
                .keySet());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = RANGES)
    void theCheckedSizesHaveEveryCornerAndEveryRemainderOfEachTile(String text) {
        Shape range = range(text);
        CheckedSizes own = new CheckedSizes(List.of(6L, 7L, 48L), false, false);

        for (CheckedSizes pooled : List.of(own, own.plus(new CheckedSizes(List.of(5L, 14L), true, true)))) {
            List<Shape> sizes = checked(range, own, pooled);

            assertThat(sizes)
                    .containsAll(range.corners())
                    .allMatch(size -> range.contains(size) && !size.isRanged())
                    .isSubsetOf(pooled.pool(range, RangeGrid.cells(range)));
            for (String name : range.ranged()) {
                SizeBounds bounds = range.bounds(name);
                for (long tile : List.of(6L, 7L, 16L, 48L)) {
                    for (long step : List.of(-bounds.multipleOf(), 0L, bounds.multipleOf())) {
                        LongPredicate isNear = size -> size - step > 0 && (size - step) % tile == 0;
                        boolean exists = LongStream.rangeClosed(bounds.min(), Math.min(bounds.max(), 5000))
                                .filter(bounds::contains)
                                .anyMatch(isNear);
                        assertThat(sizes.stream()
                                        .mapToLong(size -> size.sizes().get(name))
                                        .anyMatch(isNear))
                                .as("%s at %d from a multiple of %d", name, step, tile)
                                .isEqualTo(exists);
                    }
                }
            }
        }
    }

    @ParameterizedTest
    @CsvSource({"T=1-256", "T=32-96/16", "T=512-4096/512", "'M=1-99,N=8-64'"})
    void allInputsAreMetWhereEachTileHasARemainder(String text) {
        Shape range = range(text);
        List<Long> tiles = List.of(2L, 3L, 5L, 32L, 1024L);

        Set<Shape> sizes = Maps.filterValues(
                        new CheckedSizes(tiles, false, true).throughout(range), Job.Checks.ALL::equals)
                .keySet();

        assertThat(sizes).hasSizeBetween(1, 2);
        for (String name : range.ranged()) {
            assertThat(tiles)
                    .allMatch(tile -> range.bounds(name).multipleOf() % tile == 0
                            || sizes.stream().anyMatch(size -> size.sizes().get(name) % tile != 0));
        }
    }

    @Test
    void aCostlyReferenceRunsAtFewSizesAndACheapOneAtEachFirstTile() {
        CheckedSizes costly = new CheckedSizes(List.of(6L, 48L), false, false);
        CheckedSizes cheap = new CheckedSizes(List.of(6L, 48L), true, false);

        assertThat(checked(range("T=1-256"), costly, costly)).hasSizeLessThan(28);
        assertThat(checked(range("T=1-256"), cheap, cheap))
                .map(size -> size.sizes().get("T"))
                .contains(5L, 6L, 7L, 15L, 16L, 17L, 47L, 48L, 49L, 63L, 64L, 65L);
    }
}
