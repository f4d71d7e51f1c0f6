package dev.hone.codegen.simt.cpu;

import com.google.common.math.LongMath;
import dev.hone.codegen.simt.Range;
import dev.hone.codegen.simt.RegisterAnalysis;
import dev.hone.model.ElementType;
import java.util.OptionalLong;

/**
 * What is known of a value across the lanes of a vector of threads, whether those are active or not.
 *
 * @param stride how much each lane exceeds the one before, in the wrapping arithmetic of its type, if that is constant.
 *     Only integers have one other than 0
 * @param multiple a power of two that divides the first lane
 */
record LaneFacts(Range range, OptionalLong stride, long multiple) implements RegisterAnalysis.Facts<LaneFacts> {
    /** Keeps strides and multiples, and a product of two, far from overflow in 32 bits of lane offset. */
    static final long LIMIT = 1 << 24;

    LaneFacts {
        stride = range.isConstant()
                ? OptionalLong.of(0)
                : Math.abs(stride.orElse(LIMIT)) < LIMIT ? stride : OptionalLong.empty();
        multiple = Math.clamp(1L << Math.min(range.zeros(), Integer.SIZE), Math.min(multiple, LIMIT), LIMIT);
    }

    static LaneFacts affine(Range range, long stride, long multiple) {
        return new LaneFacts(range, OptionalLong.of(stride), multiple);
    }

    static LaneFacts uniform(Range range) {
        return affine(range, 0, 1);
    }

    static LaneFacts varying(Range range) {
        return new LaneFacts(range, OptionalLong.empty(), 1);
    }

    boolean isAffine() {
        return stride.isPresent();
    }

    @Override
    public boolean isUniform() {
        return stride.orElse(1) == 0;
    }

    @Override
    public LaneFacts union(LaneFacts other) {
        return new LaneFacts(
                range.union(other.range),
                stride.equals(other.stride) ? stride : OptionalLong.empty(),
                Math.min(multiple, other.multiple));
    }

    @Override
    public LaneFacts withRange(Range other) {
        return new LaneFacts(other, stride, multiple);
    }

    /** Whether the stride holds without wrapping, because the range is too narrow to hold two lanes that wrapped. */
    boolean hasExactStride(ElementType type) {
        long width = LongMath.saturatedSubtract(range.high(), range.low());
        long period = type.bytes() == Long.BYTES ? Long.MAX_VALUE : 1L << (Byte.SIZE * type.bytes());
        return isAffine() && width < period - Math.abs(stride.getAsLong());
    }

    /** Whether no multiple of a power of two lies after the first of some lanes, up to the last. */
    boolean staysInGroup(long group, int lanes) {
        return stride.orElse(-1) >= 0 && stride.getAsLong() * (lanes - 1) < Math.min(multiple, group);
    }
}
