package dev.hone.codegen.controlflow;

import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.graph.Operation;
import dev.hone.frontend.graph.Step;
import dev.hone.frontend.graph.Value;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.model.Scalar;
import dev.hone.model.TensorType;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.IntStream;

/** Looks up how a graph's values are computed. */
public final class ValueDefinitions {
    private final Map<Value, Operation> operations = new HashMap<>();

    public ValueDefinitions(Graph graph) {
        graph.body().allSteps().forEach(step -> {
            if (step instanceof Step.Define define) {
                operations.put(define.result(), define.operation());
            }
        });
    }

    /** Empty for a parameter, and for what a loop or a branch defines. */
    public Optional<Operation> operation(Value value) {
        return Optional.ofNullable(operations.get(value));
    }

    /** The constant that all of a value's elements are, if they are. */
    public Optional<Scalar> uniform(Value value) {
        return operation(value).flatMap(operation -> {
            if (operation instanceof Operation.Constant(List<Scalar> elements) && elements.size() == 1) {
                return Optional.of(elements.getFirst());
            }
            return operation instanceof Operation.Splat(Value scalar) ? uniform(scalar) : Optional.empty();
        });
    }

    /** A constant index, if it is one and lies in [0, last]. */
    public OptionalLong index(Value value, long last) {
        return uniform(value).orElse(null) instanceof Scalar.Int(long index) && index >= 0 && index <= last
                ? OptionalLong.of(index)
                : OptionalLong.empty();
    }

    /** Whether a step checks something at run time. */
    public boolean mayFail(Step.Define step) {
        TensorType type = step.result().type();
        return switch (step.operation()) {
            case Operation.Apply(ScalarOp function, List<Value> operands) ->
                function == ScalarOp.DIVIDE
                        && !type.element().isFloat()
                        && uniform(operands.getLast()).orElse(new Scalar.Int(0)).equals(new Scalar.Int(0));
            case Operation.Slice(Value source, int axis, Value start) ->
                index(start, source.type().size(axis) - type.size(axis)).isEmpty();
            case Operation.Extract(Value source, List<Value> indices) -> anyComputed(source, indices);
            case Operation.Insert(Value target, List<Value> indices, Value _) -> anyComputed(target, indices);
            case Operation.Nullary _, Operation.Unary _, Operation.Matmul _, Operation.Concat _ -> false;
        };
    }

    private boolean anyComputed(Value tensor, List<Value> indices) {
        return IntStream.range(0, indices.size())
                .anyMatch(axis ->
                        index(indices.get(axis), tensor.type().size(axis) - 1).isEmpty());
    }
}
