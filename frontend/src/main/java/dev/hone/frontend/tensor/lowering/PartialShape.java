package dev.hone.frontend.tensor.lowering;

import dev.hone.frontend.source.Rejection;
import dev.hone.frontend.source.Span;
import dev.hone.model.ElementType;
import dev.hone.model.TensorType;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** The dimensions of a value, some of which may be unknown. */
record PartialShape(List<Size> sizes) {
    static final PartialShape SCALAR = new PartialShape(List.of());
    static final int MAX_RANK = 8;

    /** 64 TiB: far past any memory, and small enough that sums of sizes cannot overflow. */
    static final BigInteger MAX_BYTES = BigInteger.ONE.shiftLeft(46);

    int rank() {
        return sizes.size();
    }

    boolean isScalar() {
        return sizes.isEmpty();
    }

    boolean isKnown() {
        return sizes.stream().allMatch(Size::isKnown);
    }

    Size size(int axis) {
        return sizes.get(axis);
    }

    BigInteger count() {
        return sizes.stream()
                .map(size -> BigInteger.valueOf(size.value()))
                .reduce(BigInteger.ONE, BigInteger::multiply);
    }

    /** False only if the two differ for certain. */
    boolean matches(PartialShape other) {
        return rank() == other.rank()
                && IntStream.range(0, rank()).allMatch(axis -> size(axis).matches(other.size(axis)));
    }

    /** The axes [from, to). */
    PartialShape axes(int from, int to) {
        return new PartialShape(sizes.subList(from, to));
    }

    PartialShape inserting(int axis, Size size) {
        List<Size> changed = new ArrayList<>(sizes);
        changed.add(axis, size);
        return new PartialShape(changed);
    }

    PartialShape without(int axis) {
        List<Size> changed = new ArrayList<>(sizes);
        changed.remove(axis);
        return new PartialShape(changed);
    }

    PartialShape replacing(int axis, Size size) {
        return without(axis).inserting(axis, size);
    }

    void checkRank(Span span) {
        if (rank() > MAX_RANK) {
            throw new Rejection(span, "this tensor has %d dimensions, and the limit is %d".formatted(rank(), MAX_RANK));
        }
    }

    void checkLimits(ElementType element, Span span) {
        checkRank(span);
        if (count().multiply(BigInteger.valueOf(element.bytes())).compareTo(MAX_BYTES) > 0) {
            throw new Rejection(span, describe(element) + " is too large: the limit for a tensor is 2^46 bytes");
        }
    }

    TensorType of(ElementType element) {
        return TensorType.of(element, sizes.stream().map(Size::value).toList());
    }

    String describe(ElementType element) {
        return isScalar() ? element.toString() : element + toString();
    }

    @Override
    public String toString() {
        return sizes.toString();
    }
}
