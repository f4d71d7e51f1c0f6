package dev.hone.codegen.simt;

import com.google.common.math.LongMath;
import dev.hone.frontend.simt.Term;
import dev.hone.frontend.simt.pass.TermFolding;
import dev.hone.model.ElementType;
import dev.hone.model.Extent;
import java.util.OptionalLong;

/**
 * The values that an integer or a bool can have in any thread. A float, and a u64 that may exceed every long, have the
 * bounds of an i64.
 *
 * @param low with {@code high}, inclusive bounds
 * @param zeros how many of its lowest bits are zero
 */
public record Range(long low, long high, int zeros) {
    private static final Range ALL = new Range(Long.MIN_VALUE, Long.MAX_VALUE, 0);

    public Range {
        zeros = low == high ? Long.numberOfTrailingZeros(low) : Math.min(zeros, Long.SIZE);
    }

    public static Range constant(long value) {
        return new Range(value, value, 0);
    }

    public static Range of(Term.Constant constant) {
        return constant.type().isFloat()
                ? ALL
                : constant(TermFolding.integer(constant).orElseThrow()).wrappedTo(constant.type());
    }

    public static Range of(Extent extent) {
        return new Range(extent.min(), extent.max(), Long.numberOfTrailingZeros(extent.factor()));
    }

    public static Range any(ElementType type) {
        return type.isFloat() || type.bytes() == Long.BYTES
                ? ALL
                : new Range(type.minimum().longValue(), type.maximum().longValue(), 0);
    }

    /** How often a counted loop runs, if its bounds are constant. */
    public static OptionalLong iterations(Range start, Range stop, Range step) {
        return start.isConstant() && stop.isConstant() && step.isConstant() && step.low > 0
                ? OptionalLong.of(Math.max(0, Math.ceilDiv(LongMath.saturatedSubtract(stop.low, start.low), step.low)))
                : OptionalLong.empty();
    }

    public boolean isConstant() {
        return low == high;
    }

    public boolean isWithin(long min, long max) {
        return low >= min && high <= max;
    }

    /** Whether the bounds are values of an integer type or bool. */
    public boolean fits(ElementType type) {
        Range any = any(type);
        return isWithin(type.isSigned() ? any.low : 0, any.high);
    }

    /** The n of a constant 2^n, or -1. */
    public int exponent() {
        return isConstant() && low > 0 && Long.bitCount(low) == 1 ? zeros : -1;
    }

    /** The constant 2^n, if this is a constant n by which a value of the type can be shifted. Otherwise any i64. */
    public Range shiftFactor(ElementType type) {
        return isConstant() && isWithin(0, Math.min(Byte.SIZE * type.bytes() - 1, 62)) ? constant(1L << low) : ALL;
    }

    public Range between(long min, long max) {
        return new Range(min, max, zeros);
    }

    public Range unbounded(ElementType type) {
        Range any = any(type);
        return between(any.low, any.high);
    }

    public Range union(Range other) {
        return new Range(Math.min(low, other.low), Math.max(high, other.high), Math.min(zeros, other.zeros));
    }

    /** What holds once an exact result has been cut down to an integer type or bool. */
    Range wrappedTo(ElementType type) {
        return fits(type) ? this : unbounded(type);
    }
}
