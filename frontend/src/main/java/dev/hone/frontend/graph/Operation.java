package dev.hone.frontend.graph;

import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.model.Extent;
import dev.hone.model.Scalar;
import dev.hone.model.TensorType;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** How a value is computed. What an operation leaves unsaid, such as a new shape, is in the type of its result. */
public sealed interface Operation {
    /** The arithmetic operations that it takes in a typical call, at the least. */
    double cost(TensorType result);

    /** How many terms, rounded if they are floats, go into each element: 0 if it is exact. Tolerances follow from it. */
    long roundedTerms(TensorType result);

    default List<Value> operands() {
        return switch (this) {
            case Constant _, Iota _, ExtentValue _ -> List.of();
            case Apply apply -> apply.operands;
            case Splat(Value operand) -> List.of(operand);
            case Reshape(Value operand) -> List.of(operand);
            case View view -> List.of(view.operand);
            case Reduce reduce -> List.of(reduce.operand);
            case AlongAxis along -> List.of(along.operand());
            case Matmul(Value left, Value right) -> List.of(left, right);
            case Concat concat -> List.of(concat.first, concat.second);
            case Slice slice -> List.of(slice.source, slice.start);
            case Gather gather -> List.of(gather.source, gather.indices);
            case Extract(Value source, List<Value> indices) ->
                Stream.concat(Stream.of(source), indices.stream()).toList();
            case Insert(Value target, List<Value> indices, Value part) ->
                Stream.concat(Stream.of(target, part), indices.stream()).toList();
        };
    }

    default Operation mapOperands(UnaryOperator<Value> change) {
        List<Value> all = operands().stream().map(change).toList();
        return switch (this) {
            case Constant _, Iota _, ExtentValue _ -> this;
            case Apply apply -> new Apply(apply.function, all);
            case Splat _ -> new Splat(all.getFirst());
            case Reshape _ -> new Reshape(all.getFirst());
            case View view -> new View(all.getFirst(), view.subscripts, view.outside);
            case Reduce reduce -> new Reduce(reduce.function, all.getFirst(), reduce.axis);
            case ArgReduce search -> new ArgReduce(search.function, all.getFirst(), search.axis);
            case Cumsum cumsum -> new Cumsum(all.getFirst(), cumsum.axis);
            case Matmul _ -> new Matmul(all.getFirst(), all.getLast());
            case Concat concat -> new Concat(all.getFirst(), all.getLast(), concat.axis);
            case Slice slice -> new Slice(all.getFirst(), slice.axis, all.getLast());
            case Gather gather -> new Gather(all.getFirst(), gather.axis, all.getLast());
            case Extract _ -> new Extract(all.getFirst(), all.subList(1, all.size()));
            case Insert _ -> new Insert(all.getFirst(), all.subList(2, all.size()), all.get(1));
        };
    }

    /** An operation that only copies elements or fills in constants. */
    sealed interface Movement extends Operation {
        @Override
        default double cost(TensorType result) {
            return 0;
        }

        @Override
        default long roundedTerms(TensorType result) {
            return 0;
        }
    }

    /**
     * One element for all positions, or one for each in row-major order. Each is of the kind of the result's type, and
     * a u64 is its bit pattern. Floats are used as given, so a literal arrives already rounded to its type.
     */
    record Constant(List<Scalar> elements) implements Movement {}

    /** Each element's coordinate along an axis, as i64. */
    record Iota(int axis) implements Movement {}

    /** An i64 scalar that depends on the call's ranged sizes. */
    record ExtentValue(Extent extent) implements Movement {}

    /** Every operand has the result's shape. */
    record Apply(ScalarOp function, List<Value> operands) implements Operation {
        @Override
        public double cost(TensorType result) {
            return function == ScalarOp.CAST || result.isScalar()
                    ? 0
                    : (double) result.elements().typical();
        }

        @Override
        public long roundedTerms(TensorType result) {
            return function.rounds() ? 1 : 0;
        }
    }

    /** Repeats a scalar. */
    record Splat(Value operand) implements Movement {}

    record Reshape(Value operand) implements Movement {}

    /**
     * The operand, read at a subscript along each of its axes. A transpose, a broadcast and a convolution's sliding window
     * are all views.
     *
     * @param outside the value where a subscript leaves its axis. Empty if none does
     */
    record View(Value operand, List<Subscript> subscripts, Optional<Scalar> outside) implements Movement {
        /** Whether it is padded, or has a subscript that several of the result's axes move. */
        public boolean isWindow() {
            return outside.isPresent()
                    || subscripts.stream()
                            .anyMatch(subscript -> subscript.steps().size() > 1);
        }

        /** Whether its result is the whole operand, with the outside value around it. */
        public boolean isPadding(TensorType result) {
            return outside.isPresent()
                    && result.rank() == subscripts.size()
                    && IntStream.range(0, result.rank()).allMatch(axis -> {
                        Subscript subscript = subscripts.get(axis);
                        return subscript.steps().equals(Map.of(axis, 1L))
                                && subscript.offset().max() <= 0
                                && operand.type().extent(axis).minus(1).isAtMost(subscript.max(result));
                    });
        }

        /** The row-major position in the operand. */
        public Subscript position() {
            return Subscript.flatten(subscripts, operand.type());
        }
    }

    /** Folds one axis away with {@code ADD}, {@code MAX} or {@code MIN}; with no axis, all of them. */
    record Reduce(ScalarOp function, Value operand, OptionalInt axis) implements Operation {
        public boolean reduces(int operandAxis) {
            return axis.isEmpty() || axis.getAsInt() == operandAxis;
        }

        @Override
        public double cost(TensorType result) {
            return (double) operand.type().elements().typical();
        }

        @Override
        public long roundedTerms(TensorType result) {
            return function.rounds()
                    ? operand.type().elements().floorDiv(result.elements()).max()
                    : 0;
        }
    }

    /** An operation that takes one step for each element of its operand, and for which their order along an axis matters. */
    sealed interface AlongAxis extends Operation {
        Value operand();

        int axis();

        @Override
        default double cost(TensorType result) {
            return (double) operand().type().elements().typical();
        }
    }

    /** Where along an axis the {@code MAX} or the {@code MIN} lies, as i64: at the first NaN, or the first of equals. */
    record ArgReduce(ScalarOp function, Value operand, int axis) implements AlongAxis {
        @Override
        public long roundedTerms(TensorType result) {
            return 0;
        }
    }

    /** The sum of each element and all before it along an axis. */
    record Cumsum(Value operand, int axis) implements AlongAxis {
        @Override
        public long roundedTerms(TensorType result) {
            return result.extent(axis).max();
        }
    }

    /** Of [batch..., M, K] and [batch..., K, N]. All three share one element type. */
    record Matmul(Value left, Value right) implements Operation {
        @Override
        public double cost(TensorType result) {
            return 2.0
                    * (double) result.elements().typical()
                    * (double) left.type().extents().getLast().typical();
        }

        @Override
        public long roundedTerms(TensorType result) {
            return left.type().extents().getLast().max();
        }
    }

    record Concat(Value first, Value second, int axis) implements Movement {}

    /** A range of an axis from an i64 scalar on. Fails the call if the range leaves the axis. */
    record Slice(Value source, int axis, Value start) implements Movement {}

    /**
     * What lies at each of some integers along an axis, whose place their axes take. A scalar one is an i64. Fails the call
     * if one is out of range.
     */
    record Gather(Value source, int axis, Value indices) implements Movement {
        /** The result as three axes: those before the indices', the indices' own, and those after them. */
        public List<Extent> merged() {
            return List.of(
                    Extent.product(source.type().extents().subList(0, axis)),
                    indices.type().elements(),
                    source.type().pitch(axis));
        }
    }

    /** What lies at i64 scalar indices along the leading axes. Fails the call if one is out of range. */
    record Extract(Value source, List<Value> indices) implements Movement {}

    /** The target, with what {@link Extract} would read replaced by {@code part}, which has exactly that shape. */
    record Insert(Value target, List<Value> indices, Value part) implements Movement {}
}
