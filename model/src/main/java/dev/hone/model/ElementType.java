package dev.hone.model;

import java.math.BigInteger;
import java.util.Arrays;
import java.util.Locale;
import java.util.Optional;

/** The type of one tensor element. */
public enum ElementType {
    BOOL(1),
    I8(1),
    I16(2),
    I32(4),
    I64(8),
    U8(1),
    U16(2),
    U32(4),
    U64(8),
    F16(2),
    BF16(2),
    F32(4),
    F64(8);

    private final int bytes;

    ElementType(int bytes) {
        this.bytes = bytes;
    }

    public static Optional<ElementType> named(String keyword) {
        return Arrays.stream(values())
                .filter(type -> type.toString().equals(keyword))
                .findFirst();
    }

    /** The size in memory. A bool is a byte that holds 0 or 1. */
    public int bytes() {
        return bytes;
    }

    public boolean isFloat() {
        return isHalf() || this == F32 || this == F64;
    }

    public boolean isHalf() {
        return this == F16 || this == BF16;
    }

    public boolean isSigned() {
        return this == I8 || this == I16 || this == I32 || this == I64;
    }

    public boolean isInteger() {
        return !isFloat() && this != BOOL;
    }

    /** The least value of an integer type or bool. */
    public BigInteger minimum() {
        return isSigned() ? maximum().not() : BigInteger.ZERO;
    }

    /** The greatest value of an integer type or bool. */
    public BigInteger maximum() {
        int bits = this == BOOL ? 1 : 8 * bytes - (isSigned() ? 1 : 0);
        return BigInteger.ONE.shiftLeft(bits).subtract(BigInteger.ONE);
    }

    /** The bits of a float type's significand, the implicit one included. */
    public int precision() {
        return switch (this) {
            case BF16 -> 8;
            case F16 -> 11;
            case F32 -> 24;
            case F64 -> 53;
            case BOOL, I8, I16, I32, I64, U8, U16, U32, U64 -> throw new IllegalStateException(this + " is no float");
        };
    }

    /** The nearest value of this float type, with ties to even. */
    public double round(double value) {
        if (this == F64 || !Double.isFinite(value)) {
            return value;
        }
        if (this == F32) {
            return (float) value;
        }
        int greatestExponent = this == F16 ? 15 : 127;
        int exponent = Math.clamp(Math.getExponent(value), 1 - greatestExponent, greatestExponent + 1);
        // A double this large has the same last place as the result, so adding it rounds.
        double shift = Double.longBitsToDouble((exponent - precision() + 53L + Double.MAX_EXPONENT) << 52);
        double rounded = Math.copySign(Math.abs(value) + shift - shift, value);
        return Math.getExponent(rounded) > greatestExponent ? value * Double.POSITIVE_INFINITY : rounded;
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
