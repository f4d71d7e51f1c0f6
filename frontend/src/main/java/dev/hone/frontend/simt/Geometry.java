package dev.hone.frontend.simt;

import dev.hone.model.Extent;
import java.util.List;

/**
 * The blocks of a grid and the threads of a block, along x, y and z. In both, x varies fastest. A ranged grid may be
 * empty in some calls, and no block then runs.
 */
public record Geometry(List<Extent> grid, List<Long> block) {
    /** With a fixed grid. */
    public static Geometry of(List<Long> grid, List<Long> block) {
        return new Geometry(Extent.listOf(grid), block);
    }

    public Extent blocks() {
        return Extent.product(grid);
    }

    public long threads() {
        return block.stream().reduce(1L, Math::multiplyExact);
    }
}
