package dev.hone.frontend.ave.form;

import static dev.hone.frontend.scalar.ScalarOp.ABS;
import static dev.hone.frontend.scalar.ScalarOp.AND;
import static dev.hone.frontend.scalar.ScalarOp.EQUAL;
import static dev.hone.frontend.scalar.ScalarOp.GREATER;
import static dev.hone.frontend.scalar.ScalarOp.LESS;
import static dev.hone.frontend.scalar.ScalarOp.MULTIPLY;
import static dev.hone.frontend.scalar.ScalarOp.NEGATE;
import static dev.hone.frontend.scalar.ScalarOp.OR;
import static dev.hone.frontend.scalar.ScalarOp.SELECT;
import static dev.hone.frontend.scalar.ScalarOp.SHIFT_LEFT;
import static dev.hone.frontend.scalar.ScalarOp.SHIFT_RIGHT;
import static dev.hone.model.ElementType.F32;
import static dev.hone.model.ElementType.F64;
import static dev.hone.model.ElementType.I32;
import static dev.hone.model.ElementType.I64;
import static dev.hone.model.ElementType.U8;

import dev.hone.frontend.simt.Term;

/** The two floats of four exponent bits and three fraction bits, which the SIMT form holds as a u8. Neither has an infinity. */
public enum ByteFloat {
    /** All ones after the sign is NaN. */
    E4M3FN(7, 0x7e, 0x7f),
    /** What would be the negative zero is NaN. */
    E4M3FNUZ(8, 0x7f, 0x80);

    private static final int SIGN = 0x80;
    private static final int FRACTION_BITS = 3;

    private final int bias;
    private final int greatest;
    private final int notANumber;

    ByteFloat(int bias, int greatest, int notANumber) {
        this.bias = bias;
        this.greatest = greatest;
        this.notANumber = notANumber;
    }

    /** To an f32. */
    public Term decode(SimtBuilder builder, Term stored) {
        Term code = builder.let(stored.to(I32));
        Term magnitude = builder.let(code.apply(AND, SIGN - 1));
        Term subnormal = magnitude.to(F32).apply(MULTIPLY, Term.of(F32, Math.scalb(1.0, 1 - bias - FRACTION_BITS)));
        Term normal = magnitude
                .apply(SHIFT_LEFT, 23 - FRACTION_BITS)
                .plus((127L - bias) << 23)
                .bitsAs(F32);
        Term size = builder.let(magnitude.apply(LESS, 1 << FRACTION_BITS).apply(SELECT, subnormal, normal));
        Term signed = code.apply(LESS, SIGN).apply(SELECT, size, size.apply(NEGATE));
        Term isNaN = (this == E4M3FN ? magnitude : code).apply(EQUAL, notANumber);
        return builder.let(isNaN.apply(SELECT, Term.of(F32, Double.NaN), signed));
    }

    /** From an f64, to nearest even. What is too large becomes NaN. */
    public Term encode(SimtBuilder builder, Term real) {
        int dropped = 52 - FRACTION_BITS;
        Term value = builder.let(real);
        Term size = builder.let(value.apply(ABS));
        Term bits = builder.let(size.bitsAs(I64));
        Term isOdd = bits.apply(SHIFT_RIGHT, dropped).apply(AND, 1);
        Term normal = bits.plus(isOdd)
                .plus((1L << (dropped - 1)) - 1)
                .apply(SHIFT_RIGHT, dropped)
                .plus((bias - 1023L) << FRACTION_BITS);
        // Adding 2^52 rounds to an integer, and leaves it in the low bits.
        Term units = size.apply(MULTIPLY, Term.of(F64, Math.scalb(1.0, bias - 1 + FRACTION_BITS)));
        Term subnormal = units.plus(Term.of(F64, 0x1p52)).bitsAs(I64).apply(AND, 0xff);
        Term magnitude = builder.let(size.apply(LESS, Term.of(F64, Math.scalb(1.0, 1 - bias)))
                .apply(SELECT, subnormal, normal));
        Term isNegative = value.bitsAs(I64).apply(LESS, 0);
        Term hasSign = this == E4M3FN ? isNegative : isNegative.apply(AND, magnitude.apply(GREATER, 0));
        Term isNaN = magnitude
                .apply(GREATER, greatest)
                .apply(OR, size.apply(EQUAL, size).not());
        Term unsigned = isNaN.apply(SELECT, Term.of(I64, notANumber), magnitude);
        return builder.let(unsigned.apply(OR, hasSign.to(I64).times(SIGN)).to(U8));
    }
}
