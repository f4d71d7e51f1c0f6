package dev.hone.codegen.simt.gpu;

import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.simt.Range;
import dev.hone.codegen.simt.warp.WarpFacts;
import dev.hone.model.ElementType;
import java.util.Optional;

/** How a term's value is held. */
sealed interface HeldValue {
    ElementType type();

    WarpFacts facts();

    default Range range() {
        return facts().range();
    }

    /** In its own type, with a bool as an i1 and a 16-bit float as its bits. */
    record Whole(ElementType type, WarpFacts facts, Ssa held) implements HeldValue {}

    /**
     * An integer of 32 or 64 bits that is known to fit an i32, since a GPU's registers have no more. It is the exact sum
     * of an i32 and a constant, which are kept apart so that the constant can become part of an access.
     */
    record Narrow(ElementType type, WarpFacts facts, Optional<Ssa> variable, long displacement) implements HeldValue {
        static boolean suits(ElementType type, Range range) {
            return type.isInteger() && type.bytes() >= Integer.BYTES && range.fits(ElementType.I32) && range.fits(type);
        }
    }
}
