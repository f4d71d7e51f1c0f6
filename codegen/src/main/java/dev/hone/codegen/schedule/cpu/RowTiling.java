package dev.hone.codegen.schedule.cpu;

import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.model.Extent;

/**
 * How the last loop over some rows is cut into row tiles. A fixed number of rows goes in tiles of one height, and a shorter
 * last one. A ranged number goes in equal tiles, whose height is one more ranged size to the stages inside.
 *
 * @param count of the tiles
 * @param edge the height of the shorter last tile, or 0
 * @param isEven whether the tiles are equal parts, which may differ by a row
 */
record RowTiling(Extent rows, Extent count, Extent height, Extent edge, boolean isEven) {
    /** No size in a source can have this name. */
    private static final String HEIGHT = "tile height";

    /** Tiles of at most a wanted height, which some threads share. */
    static RowTiling of(Extent rows, long wanted, long threads) {
        long max = Math.min(wanted, Math.ceilDiv(rows.max(), threads));
        if (rows.isFixed() || max == 1 || (threads == 1 && rows.isMultipleOf(max))) {
            return new RowTiling(rows, rows.ceilDiv(max), Extent.of(max), rows.floorMod(max), false);
        }
        Extent count = rows.ceilDiv(max * threads).times(threads).atMost(rows);
        if (count.is(1)) {
            return new RowTiling(rows, count, rows, Extent.ZERO, false);
        }
        long shortest = EqualParts.Bounds.of(rows).cut(max * threads).min() / threads;
        long typical = Math.ceilDiv(rows.typical(), count.typical());
        Extent height = Extent.of(new Extent.Symbol(HEIGHT, Math.max(1, shortest), max, typical, 1));
        return new RowTiling(rows, count, height, Extent.ZERO, true);
    }

    /** Returns a tile's first row. The code that follows has that tile's height. */
    Ssa enter(Ir ir, Ssa tile) {
        if (!isEven) {
            return ir.multiply(tile, height);
        }
        EqualParts parts = EqualParts.of(ir, ir.evaluate(rows), ir.evaluate(count));
        ir.sizes().bind(HEIGHT, parts.length(tile));
        return parts.start(tile);
    }

    /** Emits the code for the tile that starts at a row. */
    void tileAt(Ir ir, Ssa row, Runnable whole, Runnable shorter) {
        if (edge.is(0)) {
            whole.run();
        } else {
            ir.branch(ir.compare("sle", row, rows.minus(height)), whole, shorter);
        }
    }
}
