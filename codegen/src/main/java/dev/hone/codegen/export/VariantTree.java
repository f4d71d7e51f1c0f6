package dev.hone.codegen.export;

import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.mlir.Type;
import dev.hone.model.SizeBounds;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * Finds the first box that holds a call's sizes, by a k-d tree that is written out as branches. A CPU predicts those,
 * where a search of a table would wait for one load after another.
 *
 * @param sizes as i64s, of any value
 * @param boxes each with bounds for every size
 * @param found gives the values that stand for a box, by its number
 * @param missing those that stand for none
 */
record VariantTree(
        Ir ir, List<Ssa> sizes, List<List<SizeBounds>> boxes, IntFunction<List<Ssa>> found, List<Ssa> missing) {
    /** A box that lies across a cut is on both of its sides. This bounds how fast such copies multiply. */
    private static final double MAX_GROWTH = 4.0 / 3;

    /** So many boxes reach below the threshold, and so many reach it or above. */
    private record Cut(int axis, long threshold, int below, int above) {
        int larger() {
            return Math.max(below, above);
        }

        int total() {
            return below + above;
        }
    }

    List<Ssa> find() {
        return among(IntStream.range(0, boxes.size()).boxed().toList());
    }

    private List<Ssa> among(List<Integer> numbers) {
        return bestCut(numbers).map(cut -> branch(numbers, cut)).orElseGet(() -> testEach(numbers));
    }

    private List<Ssa> branch(List<Integer> numbers, Cut cut) {
        return ir.choose(
                ir.compare("slt", sizes.get(cut.axis), cut.threshold),
                () -> among(numbers.stream()
                        .filter(number -> boxes.get(number).get(cut.axis).min() < cut.threshold)
                        .toList()),
                () -> among(numbers.stream()
                        .filter(number -> boxes.get(number).get(cut.axis).max() >= cut.threshold)
                        .toList()));
    }

    private Optional<Cut> bestCut(List<Integer> numbers) {
        return IntStream.range(0, sizes.size())
                .boxed()
                .flatMap(axis -> cuts(numbers, axis).stream())
                .filter(cut -> cut.larger() < numbers.size() && cut.total() <= MAX_GROWTH * numbers.size())
                .min(Comparator.comparingInt(Cut::larger).thenComparingInt(Cut::total));
    }

    /** One where each box starts. */
    private List<Cut> cuts(List<Integer> numbers, int axis) {
        long[] starts = ends(numbers, axis, SizeBounds::min).toArray();
        long[] ends = ends(numbers, axis, SizeBounds::max).toArray();
        List<Cut> cuts = new ArrayList<>();
        int ended = 0;
        for (int below = 1; below < starts.length; below++) {
            while (ends[ended] < starts[below]) {
                ended++;
            }
            if (starts[below] > starts[below - 1]) {
                cuts.add(new Cut(axis, starts[below], below, ends.length - ended));
            }
        }
        return cuts;
    }

    private LongStream ends(List<Integer> numbers, int axis, ToLongFunction<SizeBounds> end) {
        return numbers.stream()
                .map(number -> boxes.get(number).get(axis))
                .mapToLong(end)
                .sorted();
    }

    private List<Ssa> testEach(List<Integer> numbers) {
        List<Ssa> values = new ArrayList<>(missing);
        for (int number : numbers.reversed()) {
            Ssa inside = ir.constant(Type.I1, 1);
            for (int axis = 0; axis < sizes.size(); axis++) {
                inside = ir.and(inside, contains(boxes.get(number).get(axis), sizes.get(axis)));
            }
            List<Ssa> own = found.apply(number);
            for (int index = 0; index < own.size(); index++) {
                values.set(index, ir.select(inside, own.get(index), values.get(index)));
            }
        }
        return values;
    }

    private Ssa contains(SizeBounds bounds, Ssa size) {
        if (bounds.min() == bounds.max()) {
            return ir.compare("eq", size, bounds.min());
        }
        Ssa between = ir.and(ir.compare("sge", size, bounds.min()), ir.compare("sle", size, bounds.max()));
        return bounds.multipleOf() == 1
                ? between
                : ir.and(between, ir.compare("eq", ir.apply("arith.remui", size, bounds.multipleOf()), 0));
    }
}
