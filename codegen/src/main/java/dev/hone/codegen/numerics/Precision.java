package dev.hone.codegen.numerics;

import dev.hone.codegen.mlir.Type;
import dev.hone.model.ElementType;

/** The types in which values are held between operations. */
public enum Precision {
    /** Their own, except that f16 and bf16 are held in f32. */
    NATIVE,
    /** Every float in f64. */
    WIDE;

    public ElementType held(ElementType type) {
        if (this == WIDE && type.isFloat()) {
            return ElementType.F64;
        }
        return type.isHalf() ? ElementType.F32 : type;
    }

    /** The MLIR type of a held value. */
    public Type register(ElementType type) {
        return type == ElementType.BOOL ? Type.I1 : Type.stored(held(type));
    }
}
