package dev.hone.codegen.schedule.cpu;

import com.google.common.math.LongMath;
import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.model.Extent;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/** An axis that is cut into tiles, of which the last may be shorter. */
record TiledAxis(Extent size, int tile) {
    Extent tiles() {
        return size.ceilDiv(tile);
    }

    /** The length of the shorter tile, for code that runs only in a call that has one. It is 0 if no call has. */
    Extent remainder(Ir ir) {
        Extent rest = size.floorMod(tile);
        if (rest.isFixed()) {
            return rest;
        }
        long unit = LongMath.gcd(rest.factor(), tile);
        long min = Math.max(1, Math.ceilDiv(rest.min(), unit)) * unit;
        long max = Math.min(tile - 1, rest.max()) / unit * unit;
        return max < min ? Extent.ZERO : ir.sizes().local(ir.evaluate(rest), min, max, unit);
    }

    /** Emits the body for a whole tile and, if the axis may leave a remainder, once more for that. It gets the length. */
    void tileAt(Ir ir, Ssa start, Consumer<Extent> body) {
        Extent whole = Extent.of(tile);
        Extent remainder = remainder(ir);
        if (remainder.is(0) || size.max() < tile) {
            body.accept(remainder.is(0) ? whole : remainder);
        } else {
            ir.branch(
                    ir.compare("sle", start, size.minus(tile)), () -> body.accept(whole), () -> body.accept(remainder));
        }
    }

    /** Emits the body for each tile of a range that starts on one. */
    void each(Ir ir, WorkShare.Range range, BiConsumer<Ssa, Extent> body) {
        range.each(ir, tile, start -> tileAt(ir, start, length -> body.accept(start, length)));
    }
}
