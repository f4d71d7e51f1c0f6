package dev.hone.frontend.tensor.lowering;

import dev.hone.frontend.range.Counterexample;
import dev.hone.frontend.range.ExtentArithmetic;
import dev.hone.frontend.source.Rejection;
import dev.hone.frontend.source.Span;
import dev.hone.model.ElementType;
import dev.hone.model.Extent;
import dev.hone.model.TensorType;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;

/** The dimensions of a value, some of which may be unknown. */
record PartialShape(List<Size> sizes) {
    static final PartialShape SCALAR = new PartialShape(List.of());
    static final int MAX_RANK = 8;

    /** 64 TiB: far past any memory, and small enough that sums of sizes cannot overflow. */
    static final BigInteger MAX_BYTES = BigInteger.ONE.shiftLeft(46);

    /** In the product of all dimensions, multiplied out. */
    private static final int MAX_TERMS = 1024;

    /** Of those terms together. It leaves the later passes room to turn them into bytes, and to add them up. */
    private static final BigInteger MAX_MAGNITUDE = BigInteger.ONE.shiftLeft(56);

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

    boolean isFixed() {
        return sizes.stream().allMatch(size -> size.value().isFixed());
    }

    /** Its elements, with each dimension at its greatest. */
    BigInteger maxCount() {
        return count(Extent::max);
    }

    private BigInteger count(ToLongFunction<Extent> dimension) {
        return sizes.stream()
                .map(size -> BigInteger.valueOf(dimension.applyAsLong(size.value())))
                .reduce(BigInteger.ONE, BigInteger::multiply);
    }

    /** One axis in place of all. Past the limit for a tensor it is fixed, and saturates. */
    Size merged() {
        BigInteger most = maxCount();
        return most.compareTo(MAX_BYTES) > 0
                ? Size.of(most.min(BigInteger.valueOf(Long.MAX_VALUE)).longValueExact())
                : Size.positive(Extent.product(extents()));
    }

    /** False only if the two differ for certain, if only at some ranged size. */
    boolean matches(PartialShape other) {
        return rank() == other.rank() && mismatch(other).isEmpty();
    }

    /** The notes for an error about two shapes that differ in a ranged dimension. */
    List<String> mismatchNotes(PartialShape other) {
        return rank() == other.rank()
                ? mismatch(other).map(Counterexample::notes).orElse(List.of())
                : List.of();
    }

    private Optional<Counterexample> mismatch(PartialShape other) {
        return IntStream.range(0, rank())
                .mapToObj(axis -> size(axis).mismatch(other.size(axis)))
                .flatMap(Optional::stream)
                .findFirst();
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

    void checkComplexity(Span span) {
        if (!isFixed()
                && (!extents().stream().allMatch(ExtentArithmetic::isSimple)
                        || extents().stream().mapToInt(ExtentArithmetic::degree).sum() > ExtentArithmetic.MAX_DEGREE
                        || extents().stream()
                                        .mapToDouble(extent -> extent.terms().size() + 1)
                                        .reduce(1, (left, right) -> left * right)
                                > MAX_TERMS)) {
            throw new Rejection(span, "this shape is too complicated a formula of ranged sizes");
        }
        if (maxCount().compareTo(MAX_BYTES) <= 0
                && count(ExtentArithmetic::magnitude).compareTo(MAX_MAGNITUDE) > 0) {
            throw new Rejection(
                    span, "the formula for this shape's size has terms past 2^56", "give its ranges a lower `max`");
        }
    }

    void checkLimits(ElementType element, Span span) {
        checkRank(span);
        checkComplexity(span);
        BigInteger limit = MAX_BYTES.divide(BigInteger.valueOf(element.bytes()));
        if (maxCount().compareTo(limit) > 0) {
            throw new Rejection(span, describe(element) + " is too large: the limit for a tensor is 2^46 bytes")
                    .withNotes(Counterexample.search(
                                    extents().stream().flatMap(Extent::symbols),
                                    at -> count(extent -> extent.at(at)).compareTo(limit) > 0)
                            .map(Counterexample::notes)
                            .orElse(List.of()));
        }
    }

    TensorType of(ElementType element) {
        return new TensorType(element, extents());
    }

    private List<Extent> extents() {
        return sizes.stream().map(Size::value).toList();
    }

    String describe(ElementType element) {
        return isScalar() ? element.toString() : element + toString();
    }

    @Override
    public String toString() {
        return sizes.toString();
    }
}
