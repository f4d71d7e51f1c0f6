package dev.hone.codegen.schedule.cpu;

import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Ssa;
import java.util.function.BiConsumer;
import java.util.function.IntConsumer;

/** An axis that is cut into tiles, of which the last may be shorter. */
record TiledAxis(long size, int tile) {
    long tiles() {
        return Math.ceilDiv(size, tile);
    }

    /** Emits the body for a whole tile and, if the axis leaves a remainder, once more for that. It gets the length. */
    void tileAt(Ir ir, Ssa start, IntConsumer body) {
        int remainder = (int) (size % tile);
        if (remainder == 0 || size < tile) {
            body.accept((int) Math.min(size, tile));
        } else {
            ir.branch(ir.compare("sle", start, size - tile), () -> body.accept(tile), () -> body.accept(remainder));
        }
    }

    /** Emits the body for each tile of a range that starts on one. */
    void each(Ir ir, WorkShare.Range range, BiConsumer<Ssa, Integer> body) {
        range.each(ir, tile, start -> tileAt(ir, start, length -> body.accept(start, length)));
    }
}
