package dev.hone.codegen.schedule.gpu.kernel;

import dev.hone.codegen.simt.Pipeline;
import dev.hone.frontend.simt.Term;
import dev.hone.model.ElementType;
import dev.hone.model.Gpu;
import dev.hone.model.Signature;
import dev.hone.model.TensorType;

/** A tensor that launches can reach, row-major. Its elements may be {@code stored} wider than its type. */
public record GlobalBuffer(Place place, TensorType type, ElementType stored) {
    sealed interface Place {}

    /** One of the signature's parameters. */
    record Argument(int slot, Signature.Parameter parameter) implements Place {}

    record Temporary(Pipeline.Temporary range) implements Place {}

    /** A scalar that needs no memory. */
    public record Known(Term value) implements Place {}

    /** Whether every launch has it without reading memory. */
    public boolean isImmediate() {
        return type.isScalar()
                && (place instanceof Known || (place instanceof Argument argument && argument.parameter.isScalar()));
    }

    /** The most elements that one access takes. Every buffer is aligned for it. */
    public static int vectorLength(ElementType stored) {
        return Gpu.ALIGNMENT / stored.bytes();
    }
}
