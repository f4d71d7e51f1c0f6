package dev.hone.codegen.numerics;

import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.mlir.Type;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.model.ElementType;
import java.util.List;

/** The operations of the SIMT form, on scalars or vectors. A bool is an i1, and a 16-bit float is held as its bits. */
public record SimtArithmetic(Ir ir, MathStyle style) {
    public static Type held(ElementType type) {
        return type == ElementType.BOOL ? Type.I1 : Type.stored(type);
    }

    public Ssa constant(ElementType type, long bits) {
        Ssa integer = ir.constant(new Type("i" + held(type).bits(), 1), bits);
        return held(type).isFloat() ? ir.bitcast(integer, held(type)) : integer;
    }

    public Ssa apply(ScalarOp op, ElementType type, ElementType result, List<Ssa> operands) {
        Arithmetic arithmetic = new Arithmetic(ir, Precision.NATIVE, style);
        if (op == ScalarOp.SELECT || op == ScalarOp.BITCAST) {
            return arithmetic.apply(op, type, result, operands);
        }
        if (op == ScalarOp.DIVIDE && !type.isFloat()) {
            // Inactive lanes divide too, by anything.
            return arithmetic.quotient(type, operands.getFirst(), operands.getLast());
        }
        Conversions conversions = arithmetic.conversions();
        Ssa value = arithmetic.apply(
                op,
                type,
                result,
                operands.stream()
                        .map(operand -> type.isHalf() ? conversions.decode(operand, type) : operand)
                        .toList());
        return result.isHalf() ? conversions.encode(value, result) : value;
    }
}
