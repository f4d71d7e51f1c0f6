package dev.hone.codegen.numerics;

import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Pointer;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.mlir.Type;
import dev.hone.model.ElementType;
import dev.hone.model.TensorType;

/** A tensor in memory, row-major. Its elements may be {@code stored} wider than its type. */
public record Buffer(Ssa address, TensorType type, ElementType stored) {
    public Pointer start(Ir ir) {
        return new Pointer(ir, address, Type.stored(stored));
    }

    /** The same tensor as another function sees it. */
    public Buffer at(Ssa other) {
        return new Buffer(other, type, stored);
    }
}
