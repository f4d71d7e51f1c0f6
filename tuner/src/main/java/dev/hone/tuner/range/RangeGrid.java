package dev.hone.tuner.range;

import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import com.google.common.primitives.Ints;
import dev.hone.model.SizeBounds;
import dev.hone.tuner.kernel.Shape;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedSet;
import java.util.SplittableRandom;
import java.util.TreeSet;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * Where a range is tuned, and where it may be split. It is cut into cells, each of which one variant will serve. A few of
 * their upper ends are anchors, whose code reaches as far as the next anchor on each side. Past the outermost it reaches to
 * the end, so that any one anchor's neighbours can stand in for it.
 *
 * <pre>
 * cells end at  1  2  3  4  6  8  12  16  24  32  48  64  96  128  192  256
 * anchors       +--2-----------+
 *               +--------------8--------------+
 *                            +----------------32--------------------------+
 *                                           +-----------------128---------+
 * </pre>
 */
public final class RangeGrid {
    /** The most cells along each range, by the number of ranges. Each cell costs a reference. */
    private static final List<Integer> MAX_CELLS = List.of(20, 4, 2, 2);

    /** The ratio of sizes over which one schedule stays near the best. */
    private static final double ANCHOR_SPACING = 5;

    private static final int MAX_ANCHORS_IN_LINE = 6;

    /** Typical sizes are anchors however many they are. */
    private static final int MAX_ANCHORS = 9;

    /** A size that is within this ratio of a typical one needs no anchor. */
    private static final double NEAR = 2.5;

    /**
     * A box of sizes.
     *
     * @param timedAt the one that stands for them all: a typical size, or a seeded one
     */
    public record Cell(Shape box, Shape timedAt, boolean typical) {}

    /** One range. {@code ends} has the greatest size of each cell along it. */
    private record Axis(String name, SizeBounds bounds, List<Long> typical, List<Long> ends) {
        Axis(Shape range, String name, int maxCells) {
            this(name, range.bounds(name), range.typical().getOrDefault(name, List.of()), ends(range, name, maxCells));
        }

        /** Powers of two and the sizes halfway between, in units of the multiple. They are thinned out from the top. */
        private static List<Long> ends(Shape range, String name, int maxCells) {
            SizeBounds bounds = range.bounds(name);
            List<Long> ladder = LongStream.range(0, 2 * Integer.SIZE)
                    .map(rung -> rung % 2 == 0 ? 1L << (rung / 2) : (3L << (rung / 2)) / 2)
                    .filter(units -> units < bounds.max() / bounds.multipleOf())
                    .map(units -> units * bounds.multipleOf())
                    .filter(size -> size >= bounds.min())
                    .distinct()
                    .boxed()
                    .toList();
            int stride = Math.ceilDiv(ladder.size() + 1, maxCells);
            SortedSet<Long> ends = new TreeSet<>(range.typical().getOrDefault(name, List.of()));
            ends.add(bounds.max());
            IntStream.iterate(ladder.size() - stride, rung -> rung >= 0, rung -> rung - stride)
                    .forEach(rung -> ends.add(ladder.get(rung)));
            return List.copyOf(ends);
        }

        double logarithm(long size) {
            return Math.log((double) Math.max(size, bounds.multipleOf()));
        }

        double span() {
            return logarithm(bounds.max()) - logarithm(bounds.min());
        }

        /** The cells that end in anchors: the typical sizes, and those nearest to the middles of some equal spans. */
        List<Integer> anchors(int spans) {
            SortedSet<Integer> anchors = new TreeSet<>(Lists.transform(typical, ends::indexOf));
            for (int index = 0; index < Math.max(spans, typical.isEmpty() ? 1 : 0); index++) {
                double middle = logarithm(bounds.min()) + span() * (index + 0.5) / Math.max(1, spans);
                if (typical.stream().allMatch(size -> Math.abs(logarithm(size) - middle) > Math.log(NEAR))) {
                    anchors.add(ends.indexOf(Collections.min(
                            ends, Comparator.comparingDouble(end -> Math.abs(logarithm(end) - middle)))));
                }
            }
            return List.copyOf(anchors);
        }

        List<Shape> anchorShapes(int spans) {
            List<Integer> anchors = anchors(spans);
            return IntStream.range(0, anchors.size())
                    .mapToObj(index -> Shape.of(
                            name,
                            cells(
                                    index <= 1 ? 0 : anchors.get(index - 1),
                                    index >= anchors.size() - 2 ? ends.size() - 1 : anchors.get(index + 1)),
                            List.of(ends.get(anchors.get(index)))))
                    .toList();
        }

        SizeBounds cells(int first, int last) {
            return new SizeBounds(
                    first == 0 ? bounds.min() : ends.get(first - 1) + bounds.multipleOf(),
                    ends.get(last),
                    bounds.multipleOf());
        }

        List<Cell> cells() {
            return IntStream.range(0, ends.size())
                    .mapToObj(index -> {
                        Shape box = Shape.of(name, cells(index, index), List.of());
                        boolean isTypical = typical.contains(ends.get(index));
                        return new Cell(box, isTypical ? box.corners().getLast() : seeded(box, 0), isTypical);
                    })
                    .toList();
        }
    }

    private RangeGrid() {}

    private static List<Axis> axes(Shape range) {
        List<String> names = range.ranged();
        return names.stream()
                .map(name -> new Axis(range, name, MAX_CELLS.get(names.size() - 1)))
                .toList();
    }

    /** The shapes to tune, each with one typical size, and the largest last. An exact shape is its own. */
    public static List<Shape> anchors(Shape range) {
        List<Axis> axes = axes(range);
        int[] spans = axes.stream()
                .mapToInt(
                        axis -> (int) Math.min(MAX_ANCHORS_IN_LINE, Math.ceil(axis.span() / Math.log(ANCHOR_SPACING))))
                .toArray();
        while (true) {
            List<List<Shape>> combinations = Lists.cartesianProduct(IntStream.range(0, axes.size())
                    .mapToObj(index -> axes.get(index).anchorShapes(spans[index]))
                    .toList());
            if (combinations.size() <= MAX_ANCHORS || Ints.max(spans) == 0) {
                return combinations.stream()
                        .map(sizes -> sizes.stream().reduce(range, Shape::with))
                        .toList();
            }
            spans[Ints.indexOf(spans, Ints.max(spans))]--;
        }
    }

    /** In row-major order. */
    public static List<Cell> cells(Shape range) {
        return Lists.cartesianProduct(axes(range).stream().map(Axis::cells).toList()).stream()
                .map(sides -> new Cell(
                        sides.stream().map(Cell::box).reduce(range.box(), Shape::with),
                        sides.stream().map(Cell::timedAt).reduce(range.box(), Shape::with),
                        sides.stream().anyMatch(Cell::typical)))
                .toList();
    }

    /** A few exact shapes that stand for a range: its corners, and a seeded one with the next greater, so that not all are even. */
    public static List<Shape> samples(Shape range) {
        Shape between = seeded(range, 0);
        Shape next = between.at(Maps.toMap(
                range.ranged(),
                name -> Math.min(
                        range.bounds(name).max(),
                        between.bounds(name).min() + range.bounds(name).multipleOf())));
        return Stream.concat(range.corners().stream(), Stream.of(between, next))
                .distinct()
                .toList();
    }

    /** An exact shape that lies in the middle half of each of a box's ranges, and is the same in every run. */
    static Shape seeded(Shape box, int draw) {
        Map<String, Long> sizes = new HashMap<>();
        for (String name : box.ranged()) {
            SizeBounds bounds = box.bounds(name);
            long margin = bounds.count() > 2 ? Math.max(1, bounds.count() / 4) : 0;
            long step = new SplittableRandom(31 * (31 * bounds.max() + name.hashCode()) + draw)
                    .nextLong(margin, bounds.count() - margin);
            sizes.put(name, bounds.min() + step * bounds.multipleOf());
        }
        return box.at(sizes);
    }
}
