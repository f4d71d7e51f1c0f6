package dev.hone.codegen.numerics;

import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.mlir.Type;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.model.CpuDevice;
import dev.hone.model.ElementType;

/**
 * The steps of one reduction.
 *
 * @param ranked whether a float's extremum is found among integers that rank the floats. On x86 that takes half the
 *     time of a comparison that minds NaN and the sign of zero, and gives the same result
 */
public record Accumulation(Arithmetic arithmetic, ScalarOp function, ElementType type, boolean ranked) {
    public static boolean ranks(ScalarOp function, ElementType type, CpuDevice device) {
        return function != ScalarOp.ADD && type.isFloat() && device.has(CpuDevice.Feature.SSE2);
    }

    public Ssa identity(int lanes) {
        return term(arithmetic.identity(function, type, lanes));
    }

    /** A held value in the form that accumulators have. */
    public Ssa term(Ssa value) {
        if (!ranked) {
            return value;
        }
        Ir ir = arithmetic.ir();
        return ir.add(ordered(ir.bitcast(value, format().bits())), rotation());
    }

    public Ssa combine(Ssa left, Ssa right) {
        return arithmetic.combine(function, accumulated(), left, right);
    }

    /** The held value of all the lanes of an accumulator. */
    public Ssa result(Ssa accumulator) {
        return held(arithmetic.reduceLanes(function, accumulated(), accumulator));
    }

    /** The inverse of {@link #term}. */
    public Ssa held(Ssa total) {
        Ir ir = arithmetic.ir();
        return ranked ? ir.bitcast(ordered(ir.add(total, -rotation())), format().real()) : total;
    }

    /** Puts a float's bits in the order of signed integers, and back. NaNs lie at both ends. */
    private Ssa ordered(Ssa bits) {
        Ir ir = arithmetic.ir();
        Ssa negative = ir.apply("arith.shrsi", bits, bits.type().bits() - 1);
        return ir.apply("arith.xori", bits, ir.and(negative, accumulated().maximum()));
    }

    /** Wraps the NaNs at the losing end round to the winning one. */
    private long rotation() {
        long count = (1L << format().fractionBits()) - 1;
        return function == ScalarOp.MAX ? -count : count;
    }

    private ElementType accumulated() {
        return !ranked ? type : format().bits().equals(Type.I32) ? ElementType.I32 : ElementType.I64;
    }

    private FloatFormat format() {
        return FloatFormat.of(arithmetic.precision().register(type));
    }
}
