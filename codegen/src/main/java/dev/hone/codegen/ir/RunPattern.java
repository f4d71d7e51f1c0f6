package dev.hone.codegen.ir;

import com.google.common.math.LongMath;
import dev.hone.model.Extent;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;

/**
 * How far an index moves from the start of a run of points, where that is the same in every run that starts at a multiple
 * of its length. An index that divides can then still be evaluated once for a whole vector.
 *
 * <pre>
 * in runs of 4:   k / 32   is   0 0 0 0      k % 16   is   0 1 2 3      k / 2   is   0 0 1 1
 * </pre>
 *
 * @param alignment divides the index at the start of every run. It is 0 if that index is
 */
public record RunPattern(List<Long> offsets, long alignment) {
    /** The lanes of f32 in the widest vectors. */
    public static final int USUAL_LENGTH = 16;

    public static Optional<RunPattern> of(Index index, int loop, int length) {
        Index runs = index.inRuns(loop, length);
        Index start = at(runs, 0).times(-1);
        boolean linear = index.period(loop) == 0;
        List<Long> offsets = new ArrayList<>();
        for (int lane = 0; lane < length; lane++) {
            Index offset = linear
                    ? Index.of(index.stride(loop).times(lane))
                    : at(runs, lane).plus(start);
            if (!offset.terms().isEmpty() || !offset.constant().isFixed()) {
                return Optional.empty();
            }
            offsets.add(offset.constant().fixed());
        }
        long alignment = start.terms().values().stream()
                .map(Extent::factor)
                .reduce(start.constant().factor(), LongMath::gcd);
        return Optional.of(new RunPattern(List.copyOf(offsets), alignment));
    }

    /** That of a load whose position divides the loop's counter, if each run reads from one vector of memory. */
    public static Optional<RunPattern> ofDividing(Load load, int loop, int length) {
        return load.outside().isEmpty() && load.position().period(loop) != 0
                ? of(load.position(), loop, length).filter(RunPattern::isDense)
                : Optional.empty();
    }

    /** The elements from the first that some points of a run read, through the last. */
    public int span(int points) {
        return (int) (Collections.max(offsets.subList(0, points)) + 1);
    }

    private static Index at(Index runs, int lane) {
        return runs.substitute(counter -> counter.loop() == Index.LANE ? Index.of(lane) : Index.of(counter));
    }

    /** Whether each of a formula's loads, in each run, reads from one vector of memory. */
    public static boolean isDense(Formula formula, int loop, int length) {
        return formula.loads()
                .allMatch(load -> load.outside().isEmpty()
                        && of(load.position(), loop, length)
                                .filter(RunPattern::isDense)
                                .isPresent());
    }

    private boolean isDense() {
        return Collections.min(offsets) == 0 && Collections.max(offsets) < offsets.size();
    }
}
