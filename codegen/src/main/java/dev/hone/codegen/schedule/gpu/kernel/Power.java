package dev.hone.codegen.schedule.gpu.kernel;

import static dev.hone.frontend.scalar.ScalarOp.ABS;
import static dev.hone.frontend.scalar.ScalarOp.AND;
import static dev.hone.frontend.scalar.ScalarOp.DIVIDE;
import static dev.hone.frontend.scalar.ScalarOp.EQUAL;
import static dev.hone.frontend.scalar.ScalarOp.EXP;
import static dev.hone.frontend.scalar.ScalarOp.FUSED_MULTIPLY_ADD;
import static dev.hone.frontend.scalar.ScalarOp.GREATER;
import static dev.hone.frontend.scalar.ScalarOp.LESS;
import static dev.hone.frontend.scalar.ScalarOp.LOG;
import static dev.hone.frontend.scalar.ScalarOp.MULTIPLY;
import static dev.hone.frontend.scalar.ScalarOp.NEGATE;
import static dev.hone.frontend.scalar.ScalarOp.OR;
import static dev.hone.frontend.scalar.ScalarOp.SELECT;
import static dev.hone.frontend.scalar.ScalarOp.SHIFT_LEFT;
import static dev.hone.frontend.scalar.ScalarOp.SHIFT_RIGHT;
import static dev.hone.frontend.scalar.ScalarOp.SUBTRACT;
import static dev.hone.model.ElementType.BOOL;
import static dev.hone.model.ElementType.F64;
import static dev.hone.model.ElementType.I32;
import static dev.hone.model.ElementType.I64;

import dev.hone.frontend.simt.Term;
import dev.hone.model.ElementType;
import java.util.List;
import java.util.stream.IntStream;

/**
 * {@code pow}, as exp(y log|x|), with the special cases of the C library. The product needs more digits than the
 * result, so f32 is computed in f64, and f64 in pairs of f64.
 */
record Power(KernelBuilder kernel) {
    private static final int FRACTION_BITS = 52;
    private static final DoubleDouble LN2 = DoubleDouble.of(Math.log(2), 2.3190468138462996e-17);
    private static final DoubleDouble TWO_THIRDS = DoubleDouble.of(2 / 3., 0x1p-53 / 3);

    /** Every f64 from here on is an even integer. */
    private static final double ALWAYS_EVEN = 0x1p53;

    Term of(Term x, Term y) {
        ElementType type = x.type();
        Term base = kernel.let(x.apply(ABS));
        Term power = kernel.let(
                type == F64
                        ? precise(base, y)
                        : base.to(F64)
                                .apply(LOG)
                                .apply(MULTIPLY, y.to(F64))
                                .apply(EXP)
                                .to(type));

        Term size = kernel.let(y.apply(ABS));
        Term limit = Term.of(type, ALWAYS_EVEN);
        Term bounded = kernel.let(size.apply(LESS, limit).apply(SELECT, size, limit));
        Term whole = kernel.let(bounded.to(I64));
        Term infinity = Term.of(type, Double.POSITIVE_INFINITY);
        Term hasSign = x.bitsAs(type == F64 ? I64 : I32).apply(LESS, 0);
        Term flips = hasSign.apply(AND, whole.apply(AND, 1).to(BOOL));
        Term undefined = x.apply(LESS, 0).apply(AND, base.apply(LESS, infinity));
        Term signed = whole.to(type)
                .apply(EQUAL, bounded)
                .apply(
                        SELECT,
                        flips.apply(SELECT, power.apply(NEGATE), power),
                        undefined.apply(SELECT, Term.of(type, Double.NaN), power));
        Term one = y.apply(EQUAL, 0)
                .apply(OR, x.apply(EQUAL, 1))
                .apply(OR, base.apply(EQUAL, 1).apply(AND, size.apply(EQUAL, infinity)));
        return one.apply(SELECT, Term.of(type, 1), signed);
    }

    private Term precise(Term base, Term y) {
        Term infinity = real(Double.POSITIVE_INFINITY);
        DoubleDouble log = log(base);
        Term irregular = base.apply(EQUAL, 0).apply(SELECT, infinity.apply(NEGATE), base);
        Term head = kernel.let(
                base.apply(GREATER, 0).apply(AND, base.apply(LESS, infinity)).apply(SELECT, log.head(), irregular));
        DoubleDouble exponent = new DoubleDouble(head, log.tail()).times(kernel, DoubleDouble.of(y));
        // Where the result overflows or vanishes, the tail may be NaN.
        Term tail = exponent.head().apply(ABS).apply(LESS, 1000).apply(SELECT, exponent.tail(), real(0));
        return exponent.head().apply(EXP).apply(MULTIPLY, tail.plus(1));
    }

    /** n ln 2 + 2 atanh((m - 1) / (m + 1)), for x = 2^n m with m within a factor of sqrt(2) of 1. */
    private DoubleDouble log(Term x) {
        Term subnormal = kernel.let(x.apply(LESS, real(Double.MIN_NORMAL)));
        Term bits = kernel.let(
                subnormal.apply(SELECT, x.times(1L << FRACTION_BITS), x).bitsAs(I64));
        Term exponent =
                kernel.let(bits.plus(-Double.doubleToLongBits(Math.sqrt(0.5))).apply(SHIFT_RIGHT, FRACTION_BITS));
        Term m = kernel.let(
                bits.apply(SUBTRACT, exponent.apply(SHIFT_LEFT, FRACTION_BITS)).bitsAs(F64));
        Term n = kernel.let(exponent.to(F64).plus(subnormal.apply(SELECT, real(-FRACTION_BITS), real(0))));

        Term above = kernel.let(m.plus(-1));
        DoubleDouble below = DoubleDouble.sum(kernel, m, real(1));
        Term ratio = kernel.let(above.apply(DIVIDE, below.head()));
        Term back = kernel.let(ratio.apply(NEGATE));
        Term rest = back.apply(FUSED_MULTIPLY_ADD, below.tail(), back.apply(FUSED_MULTIPLY_ADD, below.head(), above));
        DoubleDouble s = new DoubleDouble(ratio, kernel.let(rest.apply(DIVIDE, below.head())));

        DoubleDouble square = s.times(kernel, s);
        List<Double> higher =
                IntStream.range(2, 14).mapToObj(term -> 2.0 / (2 * term + 1)).toList();
        Term series = kernel.let(square.head().apply(MULTIPLY, Trigonometry.polynomial(square.head(), higher)));
        DoubleDouble factor = DoubleDouble.of(2, 0)
                .plus(kernel, square.times(kernel, TWO_THIRDS.plus(kernel, DoubleDouble.of(series))));
        return LN2.times(kernel, DoubleDouble.of(n)).plus(kernel, s.times(kernel, factor));
    }

    private static Term real(double value) {
        return Term.of(F64, value);
    }
}
