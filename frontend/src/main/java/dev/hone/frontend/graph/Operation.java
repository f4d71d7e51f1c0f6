package dev.hone.frontend.graph;

import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.model.Scalar;
import java.util.List;
import java.util.OptionalInt;
import java.util.stream.Stream;

/** How a value is computed. What an operation leaves unsaid, such as a new shape, is in the type of its result. */
public sealed interface Operation {
    List<Value> operands();

    /** An operation that reads no value. */
    sealed interface Nullary extends Operation {
        @Override
        default List<Value> operands() {
            return List.of();
        }
    }

    /** An operation that reads one value. */
    sealed interface Unary extends Operation {
        Value operand();

        @Override
        default List<Value> operands() {
            return List.of(operand());
        }
    }

    /**
     * One element for all positions, or one for each in row-major order. Each is of the kind of the result's type, and
     * a u64 is its bit pattern. Floats are used as given, so a literal arrives already rounded to its type.
     */
    record Constant(List<Scalar> elements) implements Nullary {}

    /** Each element's coordinate along an axis, as i64. */
    record Iota(int axis) implements Nullary {}

    /** Every operand has the result's shape. */
    record Apply(ScalarOp function, List<Value> operands) implements Operation {}

    /** Repeats a scalar. */
    record Splat(Value operand) implements Unary {}

    /** Repeats a tensor along a new axis. */
    record Broadcast(Value operand, int axis) implements Unary {}

    record Reshape(Value operand) implements Unary {}

    /** Axis {@code i} of the result is axis {@code permutation[i]} of the operand. */
    record Transpose(Value operand, List<Integer> permutation) implements Unary {}

    /**
     * What a kernel sees at each of its places in an image of [batch, height, width, channels]. The result has a row for
     * each place, which holds [kernel height, kernel width, channels].
     */
    record Patches(Value operand, ConvolutionWindow down, ConvolutionWindow across) implements Unary {}

    /** Folds one axis away with {@code ADD}, {@code MAX} or {@code MIN}; with no axis, all of them. */
    record Reduce(ScalarOp function, Value operand, OptionalInt axis) implements Unary {
        public boolean reduces(int operandAxis) {
            return axis.isEmpty() || axis.getAsInt() == operandAxis;
        }
    }

    /** Of [batch..., M, K] and [batch..., K, N]. All three share one element type. */
    record Matmul(Value left, Value right) implements Operation {
        @Override
        public List<Value> operands() {
            return List.of(left, right);
        }
    }

    record Concat(Value first, Value second, int axis) implements Operation {
        @Override
        public List<Value> operands() {
            return List.of(first, second);
        }
    }

    /** A range of an axis from an i64 scalar on. Fails the call if the range leaves the axis. */
    record Slice(Value source, int axis, Value start) implements Operation {
        @Override
        public List<Value> operands() {
            return List.of(source, start);
        }
    }

    /** What lies at i64 scalar indices along the leading axes. Fails the call if one is out of range. */
    record Extract(Value source, List<Value> indices) implements Operation {
        @Override
        public List<Value> operands() {
            return Stream.concat(Stream.of(source), indices.stream()).toList();
        }
    }

    /** The target, with what {@link Extract} would read replaced by {@code part}, which has exactly that shape. */
    record Insert(Value target, List<Value> indices, Value part) implements Operation {
        @Override
        public List<Value> operands() {
            return Stream.concat(Stream.of(target, part), indices.stream()).toList();
        }
    }
}
