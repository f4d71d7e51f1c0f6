package dev.hone.model;

import java.io.Serializable;
import java.util.List;
import java.util.function.Function;

/**
 * One launch of a GPU kernel. Its function takes every parameter of the {@link Signature} in order, a scalar by value in
 * its stored type and a buffer by pointer, and then a pointer to the scratch memory, which is null if there is none.
 *
 * @param grid blocks along x, y and z. It reads each ranged size from the last parameter of that name, and a launch with
 *     no blocks is skipped
 * @param block threads along x, y and z
 * @param sharedBytes of dynamic shared memory, which is all that it has
 * @param mayFail whether it has run-time checks. The scratch memory then starts with an i32 that the host zeroes before
 *     the first launch and reads after the last: 0, or the number of a check that failed
 * @param maps which the function takes last, encoded and by value. A slot may be that of the scratch memory
 */
public record GpuLaunch(
        String function, List<Extent> grid, List<Long> block, long sharedBytes, boolean mayFail, List<TensorMap> maps)
        implements Serializable {
    public GpuLaunch(String function, List<Extent> grid, List<Long> block, long sharedBytes, boolean mayFail) {
        this(function, grid, block, sharedBytes, mayFail, List.of());
    }

    /** The grid of one call. */
    public List<Long> gridAt(Function<Extent.Symbol, Long> sizes) {
        return grid.stream().map(side -> side.at(sizes)).toList();
    }

    public long threads() {
        return block.stream().reduce(1L, Math::multiplyExact);
    }
}
