package dev.hone.frontend.graph;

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
public record Subscript(long offset, Map<Integer, Long> steps) {
    /** The result's coordinate along one axis. */
    public static Subscript of(int axis) {
        return new Subscript(0, Map.of(axis, 1L));
    }

    /** The row-major position in a tensor, from a subscript along each of its axes. */
    public static Subscript flatten(List<Subscript> subscripts, TensorType type) {
        long offset = 0;
        Map<Integer, Long> steps = new HashMap<>();
        for (int axis = 0; axis < type.rank(); axis++) {
            long stride = type.stride(axis);
            offset += subscripts.get(axis).offset * stride;
            subscripts.get(axis).steps.forEach((moved, step) -> steps.merge(moved, step * stride, Long::sum));
        }
        return new Subscript(offset, Map.copyOf(steps));
    }

    public long step(int axis) {
        return steps.getOrDefault(axis, 0L);
    }

    public long min(TensorType result) {
        return extreme(result, Math::min);
    }

    public long max(TensorType result) {
        return extreme(result, Math::max);
    }

    private long extreme(TensorType result, LongBinaryOperator pick) {
        return offset
                + steps.keySet().stream()
                        .mapToLong(axis -> pick.applyAsLong(0, step(axis) * (result.size(axis) - 1)))
                        .sum();
    }
}
