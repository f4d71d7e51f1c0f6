package dev.hone.codegen.numerics;

import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.mlir.Type;

/**
 * Transcendental functions of f32 as straight-line code, since LLVM splits its own into a library call for each lane.
 * Each is within 4 ULP, and treats NaN and the infinities as the C library does.
 */
record VectorMath(Ir ir) {
    /** ln 2 in two parts. The first has so few bits that its product with any exponent is exact. */
    private static final double LN2_HEAD = 0x1.62ep-1;

    private static final double LN2_TAIL = Math.log(2) - LN2_HEAD;

    /** Adding this rounds a small number to an integer, which lands in the low bits of the sum. */
    private static final float ROUNDER = 0x1.8p23f;

    /** tanh(x) / x as a polynomial in x^2 for x up to 0.625. Like the next two, it interpolates at Chebyshev nodes. */
    private static final double[] TANH_NEAR = {
        0.999999996, -0.333332599, 0.133311141, -0.0537201077, 0.0205881915, -0.00565713519
    };

    /** erf(x) / x as a polynomial in x^2 for x up to 1. */
    private static final double[] ERF_NEAR = {
        1.12837917, -0.376126267, 0.112835947, -0.026854212, 0.00518908742, -0.000801686428, 7.87587505e-05
    };

    /** log(erfc(x)) as a polynomial in x - 1 for x from 1 to 4, past which erf rounds to 1. */
    private static final double[] ERF_FAR = {
        -1.8496055,
        -2.63896807,
        -0.843100849,
        -0.0415904572,
        0.0101048603,
        -0.00208173208,
        0.000336385926,
        -3.84546421e-05,
        2.63924322e-06,
        -7.58268205e-08
    };

    /** exp(x) = 2^n exp(r) with |r| at most ln(2) / 2, where a Taylor series converges fast. */
    Ssa exp(Ssa x) {
        // Lanes that would underflow to zero are kept out of the arithmetic, where they are very slow on x86.
        Ssa vanishes = ir.compare("olt", x, -104);
        Ssa bounded = ir.select(vanishes, like(x, 0), atMost(x, 89));
        Ssa shifted = ir.multiplyAdd(bounded, like(x, 1 / Math.log(2)), like(x, ROUNDER));
        Ssa n = ir.subtract(shifted, like(x, ROUNDER));
        Ssa r = ir.multiplyAdd(n, like(x, -LN2_TAIL), ir.multiplyAdd(n, like(x, -LN2_HEAD), bounded));
        Ssa series = polynomial(r, 1, 1, 1 / 2., 1 / 6., 1 / 24., 1 / 120., 1 / 720., 1 / 5040.);
        // 2^n alone may not be representable, so it is applied in two halves.
        Ssa exponent = ir.add(bits(shifted), -Float.floatToIntBits(ROUNDER));
        Ssa half = ir.apply("arith.shrsi", exponent, 1);
        Ssa result = ir.multiply(ir.multiply(series, powerOfTwo(half)), powerOfTwo(ir.subtract(exponent, half)));
        return ir.select(vanishes, like(x, 0), result);
    }

    /** log(2^n m) = n ln 2 + 2 atanh((m - 1) / (m + 1)), with m within a factor of sqrt(2) of 1. */
    Ssa log(Ssa x) {
        Ssa subnormal = ir.compare("olt", x, Float.MIN_NORMAL);
        Ssa normal = bits(ir.select(subnormal, ir.multiply(x, 1L << 23), x));
        Ssa exponent = ir.apply("arith.shrsi", ir.add(normal, -Float.floatToIntBits((float) Math.sqrt(0.5))), 23);
        Ssa m = real(ir.subtract(normal, ir.apply("arith.shli", exponent, 23)));
        Ssa n = ir.add(ir.convert("arith.sitofp", exponent, Type.F32), ir.select(subnormal, like(x, -23), like(x, 0)));
        Ssa s = ir.apply("arith.divf", ir.add(m, -1), ir.add(m, 1));
        Ssa logM = ir.multiply(s, polynomial(ir.multiply(s, s), 2, 2 / 3., 2 / 5., 2 / 7., 2 / 9.));
        Ssa result = ir.multiplyAdd(n, like(x, LN2_HEAD), ir.multiplyAdd(n, like(x, LN2_TAIL), logM));
        Ssa positive = ir.select(ir.compare("oeq", x, Float.POSITIVE_INFINITY), x, result);
        Ssa otherwise = ir.select(ir.compare("oeq", x, 0), like(x, Float.NEGATIVE_INFINITY), like(x, Float.NaN));
        return ir.select(ir.compare("ogt", x, 0), positive, otherwise);
    }

    /** Near zero a fitted polynomial; further out 1 - 2 / (exp(2x) + 1), which no longer cancels there. */
    Ssa tanh(Ssa x) {
        Ssa size = ir.apply("math.absf", x);
        Ssa near = ir.multiply(size, polynomial(ir.multiply(x, x), TANH_NEAR));
        Ssa grown = ir.add(exp(ir.multiply(atMost(size, 10), 2)), 1);
        Ssa far = ir.subtract(like(x, 1), ir.apply("arith.divf", like(x, 2), grown));
        return ir.apply("math.copysign", ir.select(ir.compare("olt", size, 0.625), near, far), x);
    }

    /** Near zero a fitted polynomial; further out 1 - exp(p(x)), where p fits the logarithm of erfc. */
    Ssa erf(Ssa x) {
        Ssa size = ir.apply("math.absf", x);
        Ssa near = ir.multiply(size, polynomial(ir.multiply(x, x), ERF_NEAR));
        Ssa far = ir.subtract(like(x, 1), exp(polynomial(ir.add(atMost(size, 4), -1), ERF_FAR)));
        return ir.apply("math.copysign", ir.select(ir.compare("olt", size, 1), near, far), x);
    }

    /** Horner's rule, with the constant term first. */
    private Ssa polynomial(Ssa x, double... coefficients) {
        Ssa sum = like(x, coefficients[coefficients.length - 1]);
        for (int power = coefficients.length - 2; power >= 0; power--) {
            sum = ir.multiplyAdd(sum, x, like(x, coefficients[power]));
        }
        return sum;
    }

    /** NaN passes through. */
    private Ssa atMost(Ssa x, double limit) {
        return ir.select(ir.compare("ogt", x, limit), like(x, limit), x);
    }

    private Ssa powerOfTwo(Ssa exponent) {
        return real(ir.apply("arith.shli", ir.add(exponent, 127), 23));
    }

    private Ssa like(Ssa model, double value) {
        return ir.constant(model.type(), value);
    }

    private Ssa bits(Ssa real) {
        return ir.convert("arith.bitcast", real, Type.I32);
    }

    private Ssa real(Ssa bits) {
        return ir.convert("arith.bitcast", bits, Type.F32);
    }
}
