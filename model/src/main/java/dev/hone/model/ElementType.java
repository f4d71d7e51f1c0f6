package dev.hone.model;

import java.math.BigInteger;
import java.util.Arrays;
import java.util.Locale;
import java.util.Optional;

/** The type of one tensor element. */
public enum ElementType {
    BOOL(Kind.BOOL, 1, 0),
    I8(Kind.SIGNED, 1, 0),
    I16(Kind.SIGNED, 2, 0),
    I32(Kind.SIGNED, 4, 0),
    I64(Kind.SIGNED, 8, 0),
    U8(Kind.UNSIGNED, 1, 0),
    U16(Kind.UNSIGNED, 2, 0),
    U32(Kind.UNSIGNED, 4, 0),
    U64(Kind.UNSIGNED, 8, 0),
    F16(Kind.FLOAT, 2, 5),
    BF16(Kind.FLOAT, 2, 8),
    F32(Kind.FLOAT, 4, 8),
    F64(Kind.FLOAT, 8, 11);

    private enum Kind {
        BOOL,
        SIGNED,
        UNSIGNED,
        /** Laid out as in IEEE 754. */
        FLOAT
    }

    private final Kind kind;
    private final int bytes;
    private final int exponentBits;

    ElementType(Kind kind, int bytes, int exponentBits) {
        this.kind = kind;
        this.bytes = bytes;
        this.exponentBits = exponentBits;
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
        return kind == Kind.FLOAT;
    }

    public boolean isHalf() {
        return isFloat() && bytes == 2;
    }

    public boolean isSigned() {
        return kind == Kind.SIGNED;
    }

    public boolean isInteger() {
        return kind == Kind.SIGNED || kind == Kind.UNSIGNED;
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
        if (!isFloat()) {
            throw new IllegalStateException(this + " is not a float");
        }
        return Byte.SIZE * bytes - exponentBits;
    }

    /** The nearest value of this float type, with ties to even. */
    public double round(double value) {
        if (this == F64 || !Double.isFinite(value)) {
            return value;
        }
        if (this == F32) {
            return (float) value;
        }
        int greatestExponent = (1 << (exponentBits - 1)) - 1;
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
