package dev.hone.frontend.graph;

import dev.hone.model.Extent;
import dev.hone.model.TensorType;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongBinaryOperator;

/**
 * An index that is affine in the coordinates of a view's result.
 *
 * @param steps how far each of the result's axes moves it, by the number of the axis
 */
public record Subscript(Extent offset, Map<Integer, Long> steps) {
    public Subscript(long offset, Map<Integer, Long> steps) {
        this(Extent.of(offset), steps);
    }

    /** The result's coordinate along one axis. */
    public static Subscript of(int axis) {
        return new Subscript(0, Map.of(axis, 1L));
    }

    /** The row-major position in a tensor of a fixed shape, from a subscript along each of its axes. */
    public static Subscript flatten(List<Subscript> subscripts, TensorType type) {
        long offset = 0;
        Map<Integer, Long> steps = new HashMap<>();
        for (int axis = 0; axis < type.rank(); axis++) {
            long stride = type.stride(axis);
            offset += subscripts.get(axis).offset.fixed() * stride;
            subscripts.get(axis).steps.forEach((moved, step) -> steps.merge(moved, step * stride, Long::sum));
        }
        return new Subscript(offset, Map.copyOf(steps));
    }

    public long step(int axis) {
        return steps.getOrDefault(axis, 0L);
    }

    public Extent min(TensorType result) {
        return extreme(result, Math::min);
    }

    public Extent max(TensorType result) {
        return extreme(result, Math::max);
    }

    private Extent extreme(TensorType result, LongBinaryOperator pick) {
        return steps.keySet().stream()
                .map(axis -> result.extent(axis).minus(1).times(pick.applyAsLong(0, step(axis))))
                .reduce(offset, Extent::plus);
    }
}
