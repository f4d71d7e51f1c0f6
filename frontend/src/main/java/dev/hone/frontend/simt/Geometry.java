package dev.hone.frontend.simt;

import java.util.List;

/** The blocks of a grid and the threads of a block, along x, y and z. In both, x varies fastest. */
public record Geometry(List<Long> grid, List<Long> block) {
    public long blocks() {
        return grid.stream().reduce(1L, Math::multiplyExact);
    }

    public long threads() {
        return block.stream().reduce(1L, Math::multiplyExact);
    }
}
