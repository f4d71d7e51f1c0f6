package dev.hone.codegen.numerics;

import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.mlir.Type;
import java.util.List;

/**
 * The f32 functions whose steps need more digits than their result. They are computed in f64 as straight-line code, and
 * treat NaN, the infinities and the zeros as the C library does.
 */
record WidenedMath(Ir ir, MathStyle style) {
    /** Past this, two parts of pi are too few to reduce an angle. */
    private static final double LARGEST_ANGLE = 0x1p20;

    /** So few bits that its product with any number of half turns is exact. */
    private static final double PI_HEAD = 0x1.921fb54p1;

    private static final double PI_TAIL = (Math.PI - PI_HEAD) + 1.2246467991473532e-16;

    /** The Taylor series of sin(x) / x in x^2, which is within 1e-9 up to a quarter turn. */
    private static final List<Double> SINE =
            List.of(1.0, -1 / 6., 1 / 120., -1 / 5040., 1 / 362_880., -1 / 39_916_800., 1 / 6_227_020_800.);

    /** Every f32 from here on is an even integer. */
    private static final double ALWAYS_EVEN = 0x1p24;

    static boolean covers(Ssa operand, MathStyle style) {
        return style != MathStyle.LIBRARY && operand.type().bits() == 32;
    }

    Ssa sin(Ssa x) {
        return unlessLarge(x, wave(x, false), "math.sin");
    }

    Ssa cos(Ssa x) {
        return unlessLarge(x, wave(x, true), "math.cos");
    }

    /** sin(n pi + r) and cos((n - 1/2) pi + r) are (-1)^n sin(r). */
    private Ssa wave(Ssa angle, boolean cosine) {
        Ssa x = widen(angle);
        double phase = cosine ? 0.5 : 0;
        // Adding this rounds to an integer, and leaves that in the low bits of the sum.
        Ssa rounder = like(x, 0x1.8p52);
        Ssa shifted = ir.add(ir.multiplyAdd(x, like(x, 1 / Math.PI), like(x, phase)), rounder);
        Ssa turns = ir.subtract(ir.subtract(shifted, rounder), like(x, phase));
        Ssa r = ir.multiplyAdd(turns, like(x, -PI_TAIL), ir.multiplyAdd(turns, like(x, -PI_HEAD), x));
        Ssa sine = ir.multiply(r, doubles().polynomial(ir.multiply(r, r), SINE));
        Ssa odd = isOdd(ir.bitcast(shifted, Type.I64));
        return narrow(ir.select(odd, ir.apply("arith.negf", sine), sine));
    }

    private Ssa unlessLarge(Ssa angle, Ssa usual, String library) {
        Ssa large = ir.compare("ogt", ir.abs(angle), LARGEST_ANGLE);
        return ir.pick(
                ir.reduceLanes("or", large), () -> ir.select(large, ir.apply(library, angle), usual), () -> usual);
    }

    Ssa pow(Ssa x, Ssa y) {
        Ssa base = ir.abs(x);
        Ssa power = narrow(doubles().exp(ir.multiply(widen(y), doubles().log(widen(base)))));

        Ssa size = ir.abs(y);
        Ssa bounded = ir.select(ir.compare("olt", size, ALWAYS_EVEN), size, like(y, ALWAYS_EVEN));
        Ssa whole = ir.convert("arith.fptosi", bounded, Type.I32);
        Ssa integral = ir.compare("oeq", ir.convert("arith.sitofp", whole, Type.F32), bounded);
        Ssa negative = ir.and(ir.compare("olt", x, 0), ir.compare("ogt", x, Double.NEGATIVE_INFINITY));
        Ssa signed = ir.select(
                integral,
                ir.select(isOdd(whole), ir.apply("math.copysign", power, x), power),
                ir.select(negative, like(x, Double.NaN), power));

        Ssa one = ir.or(
                ir.or(ir.compare("oeq", y, 0), ir.compare("oeq", x, 1)),
                ir.and(ir.compare("oeq", base, 1), ir.compare("oeq", size, Double.POSITIVE_INFINITY)));
        return ir.select(one, like(x, 1), signed);
    }

    private Ssa isOdd(Ssa integer) {
        return ir.compare("ne", ir.and(integer, 1), 0);
    }

    private VectorMath doubles() {
        return new VectorMath(ir, FloatFormat.DOUBLE, style);
    }

    private Ssa widen(Ssa single) {
        return ir.convert("arith.extf", single, Type.F64);
    }

    private Ssa narrow(Ssa wide) {
        return ir.convert("arith.truncf", wide, Type.F32);
    }

    private Ssa like(Ssa model, double value) {
        return ir.constant(model.type(), value);
    }
}
