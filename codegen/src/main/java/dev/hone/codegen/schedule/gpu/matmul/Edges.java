package dev.hone.codegen.schedule.gpu.matmul;

import static dev.hone.codegen.schedule.gpu.kernel.KernelBuilder.TRUE;
import static dev.hone.frontend.scalar.ScalarOp.SELECT;

import dev.hone.codegen.schedule.gpu.kernel.Indices;
import dev.hone.frontend.simt.Term;

/** Conditions at the edges of a matrix. One that is known to hold is {@link KernelBuilder#TRUE}, and costs no code. */
final class Edges {
    private Edges() {}

    /** Whether a position lies within an extent that is covered with tiles of some size. */
    static Term within(Term position, long extent, long tile) {
        return Indices.isBelow(position, extent, Math.ceilDiv(extent, tile) * tile);
    }

    static Term orZero(Term condition, Term value) {
        return condition.equals(TRUE) ? value : condition.apply(SELECT, value, Term.of(value.type(), 0));
    }
}
