package dev.hone.tuner.domain;

import dev.hone.frontend.graph.Block;
import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.graph.Operation;
import dev.hone.frontend.graph.Step;
import dev.hone.frontend.graph.Value;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.model.ElementType;
import dev.hone.model.Scalar;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Finds the weights of a deep model, and how large they should be. With weights of about 1, each matmul multiplies sizes by
 * the root of K. A softmax then picks one element, and a few layers amplify rounding until any result would pass.
 */
final class Weights {
    /** A function is deep if a value passes through this many matmuls. Attention with its two projections has four. */
    private static final int MIN_DEPTH = 4;

    /** Uniform weights within this over the root of K about keep the size of what they multiply. */
    private static final double GAIN = 2;

    /**
     * A value that inputs give with no sum on the way, as by decoding.
     *
     * @param magnitude about the greatest, if floats are within 1
     */
    private record Decoded(Set<Integer> inputs, double magnitude) {}

    private final Map<Value, Decoded> decoded = new HashMap<>();
    private final Map<Value, Integer> depths = new HashMap<>();
    private final Map<Integer, Double> bounds = new HashMap<>();

    private Weights() {}

    /**
     * By input, the magnitude for its floats, which is 1 for an embedding table. It is empty unless the function is deep.
     *
     * @param arguments for each of the graph's parameters, the input that it takes
     */
    static Map<Integer, Double> of(Graph graph, List<Integer> arguments) {
        Weights weights = new Weights();
        for (int index = 0; index < arguments.size(); index++) {
            Value value = graph.parameters().get(index).value();
            ElementType type = value.type().element();
            // A scalar is a rate or a position, and a mask has sets of its own.
            Set<Integer> inputs =
                    value.type().isScalar() || type == ElementType.BOOL ? Set.of() : Set.of(arguments.get(index));
            weights.decoded.put(
                    value,
                    new Decoded(
                            inputs,
                            type.isInteger() ? Math.min(255, type.maximum().doubleValue()) : 1));
        }
        return weights.visit(graph.body()) >= MIN_DEPTH ? weights.bounds : Map.of();
    }

    /** Returns the greatest depth in the block. */
    private int visit(Block block) {
        int deepest = 0;
        for (Step step : block.steps()) {
            int depth = step.operands().stream().mapToInt(this::depth).max().orElse(0);
            if (step instanceof Step.Loop loop) {
                for (Value carried : loop.carried()) {
                    depths.put(carried, depth);
                }
            }
            for (Block inner : step.blocks()) {
                int after = visit(inner);
                // A loop over layers counts as two of them.
                depth = Math.max(depth, step instanceof Step.Loop ? 2 * after - depth : after);
            }
            if (step instanceof Step.Define define) {
                decode(define).ifPresent(value -> decoded.put(define.result(), value));
                if (define.operation() instanceof Operation.Gather gather
                        && gather.source().type().element().isFloat()) {
                    Optional.ofNullable(decoded.get(gather.source()))
                            .ifPresent(table -> table.inputs.forEach(input -> bounds.putIfAbsent(input, 1.0)));
                }
                if (define.operation() instanceof Operation.Matmul matmul
                        && define.result().type().element().isFloat()) {
                    bound(matmul);
                    depth++;
                }
            }
            for (Value result : step.results()) {
                depths.put(result, depth);
            }
            deepest = Math.max(deepest, depth);
        }
        return deepest;
    }

    private int depth(Value value) {
        return depths.getOrDefault(value, 0);
    }

    /** If inputs give both operands, the right one is taken for the weight. */
    private void bound(Operation.Matmul matmul) {
        Decoded weight = decoded.getOrDefault(matmul.right(), decoded.get(matmul.left()));
        if (weight != null && weight.magnitude > 0 && Double.isFinite(weight.magnitude)) {
            double bound =
                    GAIN / Math.sqrt((double) matmul.left().type().shape().getLast()) / weight.magnitude;
            weight.inputs.forEach(input -> bounds.merge(input, Math.min(1, bound), Math::min));
        }
    }

    private Optional<Decoded> decode(Step.Define step) {
        List<Value> operands = switch (step.operation()) {
            case Operation.Extract extract -> List.of(extract.source());
            case Operation.Gather gather -> List.of(gather.source());
            case Operation.Slice slice -> List.of(slice.source());
            default -> step.operands();
        };
        boolean elementwise =
                step.operation() instanceof Operation.Apply || step.operation() instanceof Operation.Movement;
        if (!elementwise || !operands.stream().allMatch(decoded::containsKey)) {
            return Optional.empty();
        }
        List<Decoded> parts = operands.stream().map(decoded::get).toList();
        Set<Integer> inputs = new HashSet<>();
        parts.forEach(part -> inputs.addAll(part.inputs));
        return Optional.of(new Decoded(inputs, magnitude(step.operation(), parts)));
    }

    private static double magnitude(Operation operation, List<Decoded> operands) {
        double greatest =
                operands.stream().mapToDouble(Decoded::magnitude).max().orElse(1);
        if (operation instanceof Operation.Constant(List<Scalar> elements)) {
            return elements.stream().mapToDouble(Weights::magnitude).max().orElseThrow();
        }
        if (!(operation instanceof Operation.Apply(ScalarOp function, List<Value> _))) {
            return greatest;
        }
        double first = operands.getFirst().magnitude;
        double last = operands.getLast().magnitude;
        return switch (function) {
            case MULTIPLY -> first * last;
            case DIVIDE -> first / last;
            case SHIFT_RIGHT -> first / Math.pow(2, last);
            case AND, REMAINDER -> Math.min(first, last);
            default -> greatest;
        };
    }

    private static double magnitude(Scalar scalar) {
        return switch (scalar) {
            case Scalar.Int(long value) -> Math.abs((double) value);
            case Scalar.Real(double value) -> Math.abs(value);
            case Scalar.Bool _ -> 1;
        };
    }
}
