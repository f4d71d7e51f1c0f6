package dev.hone.codegen.numerics;

import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.mlir.Type;
import java.util.List;
import java.util.function.BinaryOperator;

/**
 * Transcendental functions as straight-line code, since LLVM splits its own into a library call for each lane. Each is
 * within 4 ULP, and treats NaN and the infinities as the C library does.
 */
record VectorMath(Ir ir, FloatFormat format, MathStyle style) {
    /** The operand of an AVX-512 instruction that leaves the rounding mode as it is. */
    private static final int USUAL_ROUNDING = 4;

    /** From here down, expm1 rounds to -1 in every type. */
    private static final double EXPM1_FLOOR = -40;

    Ssa exp(Ssa x) {
        return hasHardware() ? expByHardware(x) : expOfBounded(atMost(x, format.overflowing()));
    }

    /** Whether there are instructions for 2^x, within 2 ULP, and for 1 / x, within 1. */
    private boolean hasHardware() {
        return style.isGpu() && format.real().equals(Type.F32);
    }

    /** exp(x) = 2^h exp(d), where h is x / ln 2 as rounded, and d is so small that exp(d) = 1 + d. */
    private Ssa expByHardware(Ssa x) {
        float ln2 = (float) Math.log(2);
        Ssa h = ir.multiply(x, like(x, 1 / Math.log(2)));
        Ssa d = ir.multiplyAdd(h, like(x, ln2 - Math.log(2)), ir.apply("math.fma", h, like(x, -ln2), x));
        Ssa power = exp2(h);
        Ssa corrected = ir.multiplyAdd(power, d, power);
        // Correcting an infinity, or a zero by an infinite d, gives no number.
        return ir.select(ir.compare("uno", corrected, corrected), power, corrected);
    }

    /** For callers to whom the error matters less as |x| grows. */
    private Ssa roughExp(Ssa bounded) {
        return hasHardware() ? exp2(ir.multiply(bounded, like(bounded, 1 / Math.log(2)))) : expOfBounded(bounded);
    }

    /** For a divisor from 1 to 2^125. */
    private Ssa roughQuotient(Ssa dividend, Ssa divisor) {
        if (!hasHardware()) {
            return ir.apply("arith.divf", dividend, divisor);
        }
        return ir.multiply(dividend, ir.instruction(style.reciprocal(), List.of(divisor)));
    }

    /** exp(x) = 2^n exp(r), with |r| at most ln(2) / 2. */
    private Ssa expOfBounded(Ssa x) {
        // Lanes that would underflow to zero are kept out of the last multiplication, which is very slow for them on
        // x86.
        Ssa vanishes = ir.compare("olt", x, format.vanishing());
        boolean scales =
                style == MathStyle.AVX512 && x.type().lanes() * x.type().bits() == 512;
        Ssa bounded = scales ? x : ir.select(vanishes, like(x, 0), x);
        Ssa rounder = rounder(x);
        Ssa shifted = ir.multiplyAdd(bounded, like(x, 1 / Math.log(2)), rounder);
        Ssa n = ir.subtract(shifted, rounder);
        Ssa series = polynomial(lessOctaves(bounded, n), format.exp());
        return ir.select(vanishes, like(x, 0), scales ? scale(series, n) : scaleInHalves(series, bits(shifted)));
    }

    /** x - n ln 2 */
    private Ssa lessOctaves(Ssa x, Ssa n) {
        return ir.multiplyAdd(n, like(x, -format.ln2Tail()), ir.multiplyAdd(n, like(x, -format.ln2Head()), x));
    }

    /** expm1(x) = 2^n expm1(r) + (2^n - 1), with |r| at most ln(2) / 2. Half of 2^n is used, which is always finite. */
    Ssa expm1(Ssa x) {
        Ssa bounded =
                ir.select(ir.compare("olt", x, EXPM1_FLOOR), like(x, EXPM1_FLOOR), atMost(x, format.overflowing()));
        Ssa shifted = ir.multiplyAdd(bounded, like(x, 1 / Math.log(2)), rounder(x));
        Ssa n = ir.subtract(shifted, rounder(x));
        Ssa r = lessOctaves(bounded, n);
        Ssa small = ir.multiplyAdd(ir.multiply(r, r), polynomial(r, format.expm1()), r);
        Ssa half = real(ir.apply("arith.shli", ir.add(bits(shifted), -format.bias() - 1), format.fractionBits()));
        Ssa scaled = ir.multiply(ir.multiplyAdd(half, small, ir.add(half, like(x, -0.5))), 2);
        return ir.apply("math.copysign", ir.select(ir.compare("oeq", n, 0), small, scaled), x);
    }

    /** 2^x = 2^n exp((x - n) ln 2), in which the difference is exact. It rounds and scales as {@link #exp} does. */
    Ssa exp2(Ssa x) {
        if (hasHardware()) {
            return ir.instruction("llvm.exp2", List.of(x));
        }
        Ssa vanishes = ir.compare("olt", x, format.vanishing() / Math.log(2));
        Ssa bounded = ir.select(vanishes, like(x, 0), atMost(x, format.bias() + 1));
        Ssa shifted = ir.add(bounded, rounder(x));
        Ssa fraction = ir.subtract(bounded, ir.subtract(shifted, rounder(x)));
        Ssa series = polynomial(ir.multiply(fraction, like(x, Math.log(2))), format.exp());
        return ir.select(vanishes, like(x, 0), scaleInHalves(series, bits(shifted)));
    }

    /** Adding this rounds to an integer, and leaves that plus twice the bias in the low bits of the sum. */
    private Ssa rounder(Ssa model) {
        return like(model, Math.scalb(1.5, format.fractionBits()) + 2 * format.bias());
    }

    private Ssa scale(Ssa value, Ssa exponent) {
        boolean single = format.real().equals(Type.F32);
        return ir.instruction(
                "llvm.x86.avx512.mask.scalef.%s.512".formatted(single ? "ps" : "pd"),
                List.of(
                        value,
                        exponent,
                        value,
                        ir.constant(single ? Type.I16 : Type.I8, -1),
                        ir.constant(Type.I32, USUAL_ROUNDING)));
    }

    /** The whole power of two may not be representable. */
    private Ssa scaleInHalves(Ssa value, Ssa twiceBiased) {
        Ssa first = ir.apply("arith.shli", ir.apply("arith.shrui", twiceBiased, 1), format.fractionBits());
        Ssa second = ir.subtract(ir.apply("arith.shli", twiceBiased, format.fractionBits()), first);
        return ir.multiply(ir.multiply(value, real(first)), real(second));
    }

    /** From exp(-|x|), which cannot overflow, so that tiny results keep their digits. */
    Ssa sigmoid(Ssa x) {
        Ssa exponent = ir.apply("arith.negf", ir.abs(x));
        Ssa small = hasHardware() ? expByHardware(exponent) : expOfBounded(exponent);
        return roughQuotient(ir.select(ir.compare("olt", x, 0), small, like(x, 1)), ir.add(small, 1));
    }

    Ssa log(Ssa x) {
        return logarithm(
                x,
                (n, logM) -> ir.multiplyAdd(
                        n, like(x, format.ln2Head()), ir.multiplyAdd(n, like(x, format.ln2Tail()), logM)));
    }

    /** log(u + d) = log(u) + d / u, where u is 1 + x as rounded, and d is what that rounding lost. */
    Ssa log1p(Ssa x) {
        Ssa u = ir.add(x, 1);
        Ssa log = log(u);
        Ssa correction = ir.apply("arith.divf", ir.subtract(x, ir.add(u, -1)), u);
        // At -1 and at infinity, the correction is no number.
        Ssa corrected = ir.select(ir.compare("uno", correction, correction), log, ir.add(log, correction));
        return ir.apply("math.copysign", corrected, x);
    }

    Ssa log2(Ssa x) {
        return logarithm(x, (n, logM) -> ir.multiplyAdd(logM, like(x, 1 / Math.log(2)), n));
    }

    /** Combines n and ln m = 2 atanh((m - 1) / (m + 1)), for x = 2^n m with m within a factor of sqrt(2) of 1. */
    private Ssa logarithm(Ssa x, BinaryOperator<Ssa> combine) {
        int shift = format.fractionBits();
        Ssa subnormal = ir.compare("olt", x, Math.scalb(1.0, 1 - format.bias()));
        Ssa normal = bits(ir.select(subnormal, ir.multiply(x, 1L << shift), x));
        Ssa exponent = ir.apply("arith.shrsi", ir.add(normal, -format.bitsOf(Math.sqrt(0.5))), shift);
        Ssa m = real(ir.subtract(normal, ir.apply("arith.shli", exponent, shift)));
        Ssa n = ir.add(
                ir.convert("arith.sitofp", exponent, format.real()), ir.select(subnormal, like(x, -shift), like(x, 0)));
        Ssa s = ir.apply("arith.divf", ir.add(m, -1), ir.add(m, 1));
        Ssa logM = ir.multiply(s, polynomial(ir.multiply(s, s), format.log()));
        Ssa result = combine.apply(n, logM);
        Ssa positive = ir.select(ir.compare("oeq", x, Double.POSITIVE_INFINITY), x, result);
        Ssa otherwise = ir.select(ir.compare("oeq", x, 0), like(x, Double.NEGATIVE_INFINITY), like(x, Double.NaN));
        return ir.select(ir.compare("ogt", x, 0), positive, otherwise);
    }

    /** Near zero a fitted polynomial; further out 1 - 2 / (exp(2x) + 1), which no longer cancels there. */
    Ssa tanh(Ssa x) {
        Ssa size = ir.abs(x);
        Ssa near = ir.multiply(size, polynomial(ir.multiply(x, x), format.tanh()));
        Ssa grown = ir.add(roughExp(ir.multiply(atMost(size, 20), 2)), 1);
        Ssa far = ir.subtract(like(x, 1), roughQuotient(like(x, 2), grown));
        return ir.apply("math.copysign", ir.select(ir.compare("olt", size, 0.625), near, far), x);
    }

    /** Near zero a fitted polynomial; further out 1 - exp(p(x)), where p fits the logarithm of erfc. */
    Ssa erf(Ssa x) {
        Ssa size = ir.abs(x);
        Ssa near = ir.multiply(size, polynomial(ir.multiply(x, x), format.erfNear()));
        Ssa far = ir.subtract(
                like(x, 1), roughExp(polynomial(ir.add(atMost(size, format.erfLimit()), -1), format.erfFar())));
        return ir.apply("math.copysign", ir.select(ir.compare("olt", size, 1), near, far), x);
    }

    /** By Horner's rule. */
    Ssa polynomial(Ssa x, List<Double> coefficients) {
        Ssa sum = like(x, coefficients.getLast());
        for (double coefficient : coefficients.reversed().subList(1, coefficients.size())) {
            sum = ir.multiplyAdd(sum, x, like(x, coefficient));
        }
        return sum;
    }

    /** NaN passes through. */
    private Ssa atMost(Ssa x, double limit) {
        return ir.select(ir.compare("ogt", x, limit), like(x, limit), x);
    }

    private Ssa like(Ssa model, double value) {
        return ir.constant(model.type(), value);
    }

    private Ssa bits(Ssa real) {
        return ir.bitcast(real, format.bits());
    }

    private Ssa real(Ssa bits) {
        return ir.bitcast(bits, format.real());
    }
}
