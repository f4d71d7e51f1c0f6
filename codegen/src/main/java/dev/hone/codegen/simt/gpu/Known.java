package dev.hone.codegen.simt.gpu;

import dev.hone.model.ElementType;

/**
 * What is known of a value before the kernel runs.
 *
 * @param low with {@code high}, bounds on an integer or a bool. A u64 that may exceed every long has the bounds of an i64
 * @param zeros how many of its lowest bits are zero
 * @param spread the active lanes of a warp differ only in this many of its lowest bits
 */
record Known(long low, long high, int zeros, int spread) {
    /** The spread of a value of which nothing is known. */
    static final int VARYING = Long.SIZE;

    static Known constant(long value) {
        return new Known(value, value, Long.numberOfTrailingZeros(value), 0);
    }

    static Known any(ElementType type) {
        return type.isFloat() || type.bytes() == Long.BYTES
                ? new Known(Long.MIN_VALUE, Long.MAX_VALUE, 0, VARYING)
                : new Known(type.minimum().longValue(), type.maximum().longValue(), 0, VARYING);
    }

    boolean isConstant() {
        return low == high;
    }

    boolean isUniform() {
        return spread == 0;
    }

    boolean isWithin(long least, long greatest) {
        return low >= least && high <= greatest;
    }

    boolean fitsWord() {
        return isWithin(Integer.MIN_VALUE, Integer.MAX_VALUE);
    }

    /** Whether the bounds are values of an integer type or bool. */
    boolean fits(ElementType type) {
        return isWithin(type.isSigned() ? any(type).low : 0, any(type).high);
    }

    /** The n of a constant 2^n, or -1. */
    int exponent() {
        return isConstant() && low > 0 && Long.bitCount(low) == 1 ? zeros : -1;
    }

    Known between(long least, long greatest) {
        return new Known(least, greatest, zeros, spread);
    }

    Known withSpread(int other) {
        return new Known(low, high, zeros, other);
    }

    Known unbounded(ElementType type) {
        return between(any(type).low, any(type).high);
    }

    /** What holds of a value that is either of two, in all lanes alike. */
    Known or(Known other) {
        return new Known(
                Math.min(low, other.low),
                Math.max(high, other.high),
                Math.min(zeros, other.zeros),
                Math.max(spread, other.spread));
    }

    /** What holds once an exact result has been cut down to an integer type or bool. */
    Known wrappedTo(ElementType type) {
        Known wrapped = fits(type) ? this : unbounded(type);
        if (wrapped.isConstant()) {
            return constant(wrapped.low);
        }
        int differing = spread < Byte.SIZE * type.bytes() ? spread : VARYING;
        return wrapped.withSpread(
                wrapped.low < 0 ? differing : Math.min(differing, Long.SIZE - Long.numberOfLeadingZeros(wrapped.high)));
    }
}
