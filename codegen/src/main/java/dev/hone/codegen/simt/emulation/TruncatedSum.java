package dev.hone.codegen.simt.emulation;

import static dev.hone.frontend.scalar.ScalarOp.ABS;
import static dev.hone.frontend.scalar.ScalarOp.AND;
import static dev.hone.frontend.scalar.ScalarOp.DIVIDE;
import static dev.hone.frontend.scalar.ScalarOp.EQUAL;
import static dev.hone.frontend.scalar.ScalarOp.GREATER;
import static dev.hone.frontend.scalar.ScalarOp.LESS;
import static dev.hone.frontend.scalar.ScalarOp.MAX_NUMBER;
import static dev.hone.frontend.scalar.ScalarOp.MULTIPLY;
import static dev.hone.frontend.scalar.ScalarOp.SELECT;
import static dev.hone.frontend.scalar.ScalarOp.SUBTRACT;
import static dev.hone.model.ElementType.F32;
import static dev.hone.model.ElementType.F64;
import static dev.hone.model.ElementType.I32;

import dev.hone.frontend.simt.Term;
import dev.hone.model.ElementType;
import dev.hone.model.MatrixArithmetic;

/**
 * One group's sum in {@link MatrixArithmetic.Truncating} arithmetic. Its terms are counted in units of the last bit that
 * they keep, so an f64 adds them exactly.
 *
 * @param finite whether all the terms are. If not, they are added as they are
 * @param scale the number of units in 1
 */
record TruncatedSum(Replacement code, Term finite, Term scale) {
    private static final long EXPONENT_BITS = 0x7f80_0000;

    /** @param largest the largest {@link #power} among the terms, where a product's is that of its factors' */
    static TruncatedSum alignedTo(Replacement code, Term largest, int fractionBits) {
        Term finite = code.variable(largest.apply(LESS, Term.of(F64, Double.POSITIVE_INFINITY)));
        Term scale = Term.of(F64, 1L << fractionBits).apply(DIVIDE, largest);
        return new TruncatedSum(code, finite, code.variable(finite.apply(SELECT, scale, Term.of(F64, 1))));
    }

    /** 2 to the exponent that a narrower type gives an f32's value, as an f64. It is infinite for a NaN too. */
    static Term power(Term value, double minNormal) {
        Term power = value.bitsAs(I32).apply(AND, EXPONENT_BITS).bitsAs(F32).apply(MAX_NUMBER, Term.of(F32, minNormal));
        return value.apply(EQUAL, 0)
                .apply(SELECT, Term.of(F32, Float.MIN_NORMAL), power)
                .to(F64);
    }

    /** Of an f64. */
    Term units(Term term) {
        Term scaled = code.variable(term.apply(MULTIPLY, scale));
        return finite.apply(SELECT, scaled.to(I32).to(F64), scaled);
    }

    /** A sum of {@link #units}, rounded to f16 or f32. */
    Term result(Term units, ElementType type) {
        Term exact = code.variable(units.apply(DIVIDE, scale));
        Term nearest = code.variable(exact.to(type));
        if (type != F32) {
            return nearest;
        }
        Term size = exact.apply(ABS);
        Term roundedUp =
                nearest.to(F64).apply(ABS).apply(GREATER, size).apply(AND, size.apply(LESS, Term.of(F64, 0x1p128)));
        return code.variable(
                nearest.bitsAs(I32).apply(SUBTRACT, roundedUp.to(I32)).bitsAs(F32));
    }
}
