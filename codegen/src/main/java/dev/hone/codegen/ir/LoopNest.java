package dev.hone.codegen.ir;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Loops that compute a formula at each point and send it to a position of the output. There is at least one loop.
 *
 * @param output has stride 0 along a loop that is reduced
 */
public record LoopNest(List<Long> extents, Formula formula, StridedLayout output) {
    /**
     * The same work in the fewest loops, so that the innermost is as long as it can be.
     *
     * <pre>
     * for i in 0..8, j in 0..3: x[3i + j]   to   for k in 0..24: x[k]
     * </pre>
     */
    public static LoopNest collapsed(List<Long> extents, Formula formula, StridedLayout output) {
        List<StridedLayout> layouts =
                Stream.concat(formula.layouts(), Stream.of(output)).toList();
        List<Integer> kept = new ArrayList<>();
        List<Long> merged = new ArrayList<>();
        for (int loop = 0; loop < extents.size(); loop++) {
            long extent = extents.get(loop);
            if (extent == 1) {
                continue;
            }
            if (!kept.isEmpty() && continues(layouts, kept.getLast(), loop, extent)) {
                kept.removeLast();
                extent *= merged.removeLast();
            }
            kept.add(loop);
            merged.add(extent);
        }
        if (kept.isEmpty()) {
            kept.add(0);
            merged.add(1L);
        }
        return new LoopNest(List.copyOf(merged), formula.keeping(kept), output.keeping(kept));
    }

    private static boolean continues(List<StridedLayout> layouts, int outer, int inner, long innerExtent) {
        return layouts.stream().allMatch(layout -> layout.continues(outer, inner, innerExtent));
    }

    /** The formula over other loops with as many points, if each of them lies within one of these. */
    public Optional<Formula> over(List<Long> finer) {
        return output.split(extents, finer)
                .map(_ -> formula.withLayouts(
                        (_, layout) -> layout.split(extents, finer).orElseThrow()));
    }

    public double work() {
        return (double) points() * formula.cost();
    }

    public long points() {
        return extents.stream().reduce(1L, Math::multiplyExact);
    }

    /** The elements of its output. */
    public long results() {
        return extentsOf(loops(false)).stream().reduce(1L, Math::multiplyExact);
    }

    public int innermost() {
        return extents.size() - 1;
    }

    public boolean reduces(int loop) {
        return output.strides().get(loop) == 0;
    }

    /** The loops that are reduced, or those that are not. */
    public List<Integer> loops(boolean reduced) {
        return IntStream.range(0, extents.size())
                .filter(loop -> reduces(loop) == reduced)
                .boxed()
                .toList();
    }

    public List<Long> extentsOf(List<Integer> loops) {
        return loops.stream().map(extents::get).toList();
    }
}
