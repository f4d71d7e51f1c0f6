package dev.hone.model;

import java.io.Serializable;
import java.util.Arrays;
import java.util.List;

/** An element type and a static shape. A scalar has no dimensions. Every dimension is at least 1. */
public record TensorType(ElementType element, List<Long> shape) implements Serializable {
    public TensorType {
        shape = List.copyOf(shape);
    }

    public static TensorType of(ElementType element, long... shape) {
        return new TensorType(element, Arrays.stream(shape).boxed().toList());
    }

    public int rank() {
        return shape.size();
    }

    public boolean isScalar() {
        return shape.isEmpty();
    }

    public long size(int axis) {
        return shape.get(axis);
    }

    public long count() {
        return shape.stream().reduce(1L, Math::multiplyExact);
    }

    public long bytes() {
        return Math.multiplyExact(count(), element.bytes());
    }

    /** The row-major distance, in elements, between neighbours along an axis. */
    public long stride(int axis) {
        return new TensorType(element, shape.subList(axis + 1, rank())).count();
    }

    public TensorType withElement(ElementType other) {
        return new TensorType(other, shape);
    }

    @Override
    public String toString() {
        return isScalar() ? element.toString() : element + shape.toString();
    }
}
