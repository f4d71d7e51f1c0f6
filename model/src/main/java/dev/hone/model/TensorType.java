package dev.hone.model;

import java.io.Serializable;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;

/**
 * An element type and a shape. A scalar has no dimensions. Every dimension is at least 1. The methods that give numbers
 * are for a fixed shape, such as every tensor has that is in memory.
 */
public record TensorType(ElementType element, List<Extent> extents) implements Serializable {
    public TensorType {
        extents = List.copyOf(extents);
    }

    public static TensorType of(ElementType element, long... shape) {
        return of(element, Arrays.stream(shape).boxed().toList());
    }

    public static TensorType of(ElementType element, List<Long> shape) {
        return new TensorType(element, Extent.listOf(shape));
    }

    public int rank() {
        return extents.size();
    }

    public boolean isScalar() {
        return extents.isEmpty();
    }

    public boolean isFixed() {
        return extents.stream().allMatch(Extent::isFixed);
    }

    public Extent extent(int axis) {
        return extents.get(axis);
    }

    public Extent elements() {
        return Extent.product(extents);
    }

    /** The row-major distance, in elements, between neighbours along an axis. */
    public Extent pitch(int axis) {
        return Extent.product(extents.subList(axis + 1, rank()));
    }

    /** What it takes in the call with the largest sizes. */
    public long maxBytes() {
        return Math.multiplyExact(elements().max(), element.bytes());
    }

    /** What it is in one call. */
    public TensorType at(Function<Extent.Symbol, Long> sizes) {
        return of(element, extents.stream().map(extent -> extent.at(sizes)).toList());
    }

    public TensorType typical() {
        return at(Extent.Symbol::typical);
    }

    public List<Long> shape() {
        return Extent.fixed(extents);
    }

    public long size(int axis) {
        return extent(axis).fixed();
    }

    public long count() {
        return elements().fixed();
    }

    public long bytes() {
        return Math.multiplyExact(count(), element.bytes());
    }

    public long stride(int axis) {
        return pitch(axis).fixed();
    }

    public TensorType withElement(ElementType other) {
        return new TensorType(other, extents);
    }

    @Override
    public String toString() {
        return isScalar() ? element.toString() : element + extents.toString();
    }
}
