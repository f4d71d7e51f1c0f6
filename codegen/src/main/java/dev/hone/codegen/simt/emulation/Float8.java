package dev.hone.codegen.simt.emulation;

import static dev.hone.frontend.scalar.ScalarOp.ABS;
import static dev.hone.frontend.scalar.ScalarOp.AND;
import static dev.hone.frontend.scalar.ScalarOp.EQUAL;
import static dev.hone.frontend.scalar.ScalarOp.LESS;
import static dev.hone.frontend.scalar.ScalarOp.MIN;
import static dev.hone.frontend.scalar.ScalarOp.MULTIPLY;
import static dev.hone.frontend.scalar.ScalarOp.OR;
import static dev.hone.frontend.scalar.ScalarOp.SELECT;
import static dev.hone.frontend.scalar.ScalarOp.SHIFT_LEFT;
import static dev.hone.frontend.scalar.ScalarOp.SHIFT_RIGHT;
import static dev.hone.frontend.scalar.ScalarOp.SUBTRACT;
import static dev.hone.model.ElementType.F32;
import static dev.hone.model.ElementType.I32;
import static dev.hone.model.ElementType.U32;

import dev.hone.frontend.simt.Term;

/** The 8-bit floats of gfx942 ("FNUZ"). They have no infinity, and the pattern of a negative zero is their only NaN. */
enum Float8 {
    E4M3(3, 8),
    E5M2(2, 16);

    private static final int SIGN = 0x80;
    private static final int F32_FRACTION_BITS = 23;

    /** How many more fraction bits an f32 has. */
    private final int dropped;

    /** Added to the exponent field, in its place in an f32, to change the bias to that of f32. */
    private final long rebias;

    private final float minNormal;
    private final float minPositive;

    Float8(int fractionBits, int bias) {
        dropped = F32_FRACTION_BITS - fractionBits;
        rebias = (long) (Float.MAX_EXPONENT - bias) << F32_FRACTION_BITS;
        minNormal = Math.scalb(1f, 1 - bias);
        minPositive = Math.scalb(minNormal, -fractionBits);
    }

    /** From a u32 below 256 to an f32. */
    Term decode(Replacement code, Term bits) {
        Term magnitude = code.variable(bits.apply(AND, SIGN - 1));
        Term normal =
                code.variable(magnitude.apply(SHIFT_LEFT, dropped).plus(rebias).bitsAs(F32));
        Term subnormal = magnitude.to(I32).to(F32).apply(MULTIPLY, Term.of(F32, minPositive));
        Term absolute = normal.apply(LESS, Term.of(F32, minNormal)).apply(SELECT, subnormal, normal);
        Term signed = absolute.bitsAs(U32)
                .apply(OR, bits.apply(AND, SIGN).apply(SHIFT_LEFT, 24))
                .bitsAs(F32);
        return bits.apply(EQUAL, SIGN).apply(SELECT, Term.of(F32, Float.NaN), signed);
    }

    /** Replaces one half of a word with two encoded values. */
    void pack(Replacement code) {
        Term pair = encode(code, code.operand(0))
                .apply(OR, encode(code, code.operand(1)).apply(SHIFT_LEFT, 8));
        int shift = code.immediate(0) == 0 ? 0 : 16;
        Term kept = code.operand(2).to(U32).apply(AND, 0xffff0000L >>> shift);
        code.result(0, kept.apply(OR, pair.apply(SHIFT_LEFT, shift)));
    }

    /** Rounds to nearest even. What is too large becomes NaN. */
    private Term encode(Replacement code, Term value) {
        Term absolute = code.variable(value.apply(ABS));
        Term bits = absolute.bitsAs(U32);
        Term odd = bits.apply(SHIFT_RIGHT, dropped).apply(AND, 1);
        Term normal = bits.plus((1L << (dropped - 1)) - 1 - rebias).plus(odd).apply(SHIFT_RIGHT, dropped);
        // The last place of this number is the subnormals' spacing, so adding it does the rounding.
        Term rounder = Term.of(F32, Math.scalb(minPositive, F32_FRACTION_BITS));
        Term subnormal = absolute.plus(rounder).bitsAs(U32).apply(SUBTRACT, rounder.bitsAs(U32));
        Term magnitude =
                code.variable(absolute.apply(LESS, Term.of(F32, minNormal)).apply(SELECT, subnormal, normal));
        Term sign = value.bitsAs(U32).apply(SHIFT_RIGHT, 24).apply(AND, SIGN);
        Term signed = magnitude.apply(MIN, SIGN).apply(OR, sign);
        return magnitude.apply(EQUAL, 0).apply(SELECT, magnitude, signed);
    }
}
