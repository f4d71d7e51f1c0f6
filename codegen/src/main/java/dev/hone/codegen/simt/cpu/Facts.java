package dev.hone.codegen.simt.cpu;

import com.google.common.math.LongMath;
import dev.hone.model.ElementType;
import java.math.BigInteger;
import java.util.LongSummaryStatistics;
import java.util.OptionalLong;
import java.util.stream.LongStream;

/**
 * What is known of a value across the lanes of a vector of threads, whether those are active or not.
 *
 * @param stride how much each lane exceeds the one before, if that is constant. Only integers have one other than 0
 * @param multiple a power of two that divides the first lane
 * @param low with {@code high}, bounds that no lane leaves, or the least and greatest long
 */
record Facts(OptionalLong stride, long multiple, long low, long high) {
    static final Facts VARYING = new Facts(OptionalLong.empty(), 1, Long.MIN_VALUE, Long.MAX_VALUE);
    static final Facts UNIFORM = VARYING.withStride(0);

    /** Keeps strides and multiples, and a product of two, far from overflow in 32 bits of lane offset. */
    private static final long LARGEST = 1 << 24;

    static Facts constant(long value) {
        return new Facts(OptionalLong.of(0), Long.lowestOneBit(value | LARGEST), value, value);
    }

    boolean isAffine() {
        return stride.isPresent();
    }

    boolean isUniform() {
        return stride.orElse(1) == 0;
    }

    boolean isConstant() {
        return low == high;
    }

    boolean isBounded() {
        return low > Long.MIN_VALUE && high < Long.MAX_VALUE;
    }

    Facts withStride(long other) {
        return new Facts(
                Math.abs(other) < LARGEST ? OptionalLong.of(other) : OptionalLong.empty(), multiple, low, high);
    }

    Facts withMultiple(long other) {
        return new Facts(stride, Math.min(other, LARGEST), low, high);
    }

    Facts varying() {
        return new Facts(OptionalLong.empty(), 1, low, high);
    }

    Facts between(long least, long greatest) {
        return least == greatest && least != Long.MIN_VALUE && least != Long.MAX_VALUE
                ? constant(least)
                : new Facts(stride, multiple, least, greatest);
    }

    Facts unbounded() {
        return between(Long.MIN_VALUE, Long.MAX_VALUE);
    }

    /** Gives up the bounds if a value of the type could have wrapped. */
    Facts wrappedTo(ElementType type) {
        return isBounded()
                        && BigInteger.valueOf(low).compareTo(type.minimum()) >= 0
                        && BigInteger.valueOf(high).compareTo(type.maximum()) <= 0
                ? this
                : unbounded();
    }

    /** What holds of a value that is either of two, in all lanes alike. */
    Facts or(Facts other) {
        return new Facts(
                stride.equals(other.stride) ? stride : OptionalLong.empty(),
                Math.min(multiple, other.multiple),
                Math.min(low, other.low),
                Math.max(high, other.high));
    }

    Facts plus(Facts other) {
        Facts sum = isAffine() && other.isAffine()
                ? UNIFORM.withStride(stride.getAsLong() + other.stride.getAsLong())
                        .withMultiple(Math.min(multiple, other.multiple))
                : VARYING;
        return isBounded() && other.isBounded()
                ? sum.between(LongMath.saturatedAdd(low, other.low), LongMath.saturatedAdd(high, other.high))
                : sum;
    }

    Facts times(Facts other) {
        if (isConstant() && !other.isConstant()) {
            return other.times(this);
        }
        Facts product = isUniform() && other.isUniform()
                ? UNIFORM
                : isAffine() && other.isConstant() && other.low > -LARGEST && other.low < LARGEST
                        ? UNIFORM.withStride(stride.getAsLong() * other.low)
                        : VARYING;
        product = product.withMultiple(multiple * other.multiple);
        if (!isBounded() || !other.isBounded()) {
            return product;
        }
        LongSummaryStatistics corners = LongStream.of(low, high)
                .flatMap(own -> LongStream.of(
                        LongMath.saturatedMultiply(own, other.low), LongMath.saturatedMultiply(own, other.high)))
                .summaryStatistics();
        return product.between(corners.getMin(), corners.getMax());
    }

    /** Whether no multiple of a power of two lies after the first of some lanes, up to the last. */
    boolean staysInGroup(long group, int lanes) {
        return stride.orElse(-1) >= 0 && stride.getAsLong() * (lanes - 1) < Math.min(multiple, group);
    }
}
