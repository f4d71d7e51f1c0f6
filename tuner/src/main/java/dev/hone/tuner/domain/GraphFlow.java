package dev.hone.tuner.domain;

import static java.util.Objects.requireNonNull;

import dev.hone.codegen.controlflow.IndexCheck;
import dev.hone.codegen.numerics.Arithmetic;
import dev.hone.frontend.graph.Block;
import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.graph.Operation;
import dev.hone.frontend.graph.Step;
import dev.hone.frontend.graph.Value;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.model.ElementType;
import dev.hone.model.Scalar;
import dev.hone.model.TensorType;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

/** Reads a tensor function into a {@link Flow}. */
final class GraphFlow {
    private final Flow flow = new Flow();
    private final Map<Value, FlowNode> nodes = new HashMap<>();
    private final Deque<FlowNode> conditions = new ArrayDeque<>();

    private GraphFlow() {}

    /** The arguments say which input feeds each parameter. */
    static Flow of(Graph graph, List<Integer> arguments) {
        GraphFlow reader = new GraphFlow();
        for (int index = 0; index < arguments.size(); index++) {
            Value value = graph.parameters().get(index).value();
            reader.nodes.put(
                    value, reader.flow.input(arguments.get(index), value.type().element()));
        }
        reader.read(graph.body());
        return reader.flow;
    }

    private List<FlowNode> read(Block block) {
        for (Step step : block.steps()) {
            switch (step) {
                case Step.Define define -> {
                    IndexCheck.of(define)
                            .forEach(check -> use(check.index(), check.last().fixed()));
                    nodes.put(
                            define.result(),
                            define(define.operation(), define.result().type()));
                }
                case Step.Branch branch -> branch(branch);
                case Step.Loop loop -> loop(loop);
                case Step.Check check -> use(check.integers(), check.last().fixed());
                case Step.Print _ -> {}
            }
        }
        return nodes(block.results());
    }

    private void branch(Step.Branch branch) {
        FlowNode condition = node(branch.condition());
        conditions.push(condition);
        List<FlowNode> whenTrue = read(branch.whenTrue());
        List<FlowNode> whenFalse = read(branch.whenFalse());
        conditions.pop();
        for (int index = 0; index < whenTrue.size(); index++) {
            Value result = branch.results().get(index);
            nodes.put(
                    result,
                    flow.add(FlowNode.Kind.JOIN, result.type().element(), whenTrue.get(index), whenFalse.get(index))
                            .controlledBy(List.of(condition)));
        }
    }

    private void loop(Step.Loop loop) {
        nodes.put(loop.index(), flow.counter(node(loop.start()), node(loop.end())));
        for (int index = 0; index < loop.carried().size(); index++) {
            Value carried = loop.carried().get(index);
            FlowNode join = flow.add(
                    FlowNode.Kind.JOIN,
                    carried.type().element(),
                    node(loop.initial().get(index)));
            nodes.put(carried, join);
            nodes.put(loop.results().get(index), join);
        }
        List<FlowNode> next = read(loop.body());
        for (int index = 0; index < next.size(); index++) {
            node(loop.carried().get(index)).operands.add(next.get(index));
        }
    }

    private FlowNode define(Operation operation, TensorType type) {
        ElementType element = type.element();
        List<FlowNode> operands = nodes(operation.operands());
        return switch (operation) {
            case Operation.Constant(List<Scalar> elements) ->
                flow.constant(
                        element,
                        elements.stream()
                                .map(scalar -> Arithmetic.number(scalar).doubleValue())
                                .distinct()
                                .toList());
            case Operation.ExtentValue _ -> throw new IllegalArgumentException("inputs are chosen for fixed shapes");
            case Operation.Iota(int axis) -> flow.position(type.size(axis));
            case Operation.Apply apply -> apply(apply, element, operands);
            case Operation.Reduce reduce when reduce.function() != ScalarOp.ADD -> operands.getFirst();
            // A count of comparisons is a rank.
            case Operation.Reduce reduce
            when operands.getFirst().kind.isComparison() ->
                flow.position(reduce.operand().type().count() / type.count() + 1)
                        .controlledBy(operands);
            case Operation.Cumsum cumsum
            when operands.getFirst().kind.isComparison() ->
                flow.position(type.size(cumsum.axis()) + 1).controlledBy(operands);
            case Operation.ArgReduce search ->
                flow.position(search.operand().type().size(search.axis())).controlledBy(operands);
            case Operation.Reduce _, Operation.Cumsum _, Operation.Matmul _ ->
                flow.add(FlowNode.Kind.OTHER, element, operands);
            case Operation.View view
            when view.outside().isPresent() ->
                flow.add(
                        FlowNode.Kind.JOIN,
                        element,
                        operands.getFirst(),
                        define(new Operation.Constant(List.of(view.outside().get())), type));
            case Operation.Splat _, Operation.Reshape _, Operation.View _ -> operands.getFirst();
            case Operation.Concat _ -> flow.add(FlowNode.Kind.JOIN, element, operands);
            case Operation.Slice _, Operation.Gather _, Operation.Extract _ -> operands.getFirst();
            case Operation.Insert insert ->
                flow.add(FlowNode.Kind.JOIN, element, node(insert.target()), node(insert.part()));
        };
    }

    private void use(Value index, long greatest) {
        flow.indices.add(new Flow.Use(node(index), new Bounds(0, (double) greatest), List.copyOf(conditions)));
    }

    private FlowNode apply(Operation.Apply apply, ElementType type, List<FlowNode> operands) {

        Optional<FlowNode> divisor = apply.function() == ScalarOp.SUBTRACT && type.isInteger()
                ? divisorOf(operands.getFirst(), operands.getLast())
                : Optional.empty();
        return divisor.isPresent()
                ? flow.add(FlowNode.Kind.REMAINDER, type, operands.getFirst(), divisor.get())
                : flow.apply(
                        apply.function(), apply.operands().getFirst().type().element(), type, operands);
    }

    /** A remainder may be spelled {@code a - a / b * b}. */
    private static Optional<FlowNode> divisorOf(FlowNode dividend, FlowNode multiple) {
        return multiple.operands.stream()
                .filter(quotient -> multiple.kind == FlowNode.Kind.MULTIPLY
                        && quotient.kind == FlowNode.Kind.DIVIDE
                        && isSame(quotient.first(), dividend))
                .map(FlowNode::second)
                .filter(divisor -> multiple.operands.stream().anyMatch(factor -> isSame(factor, divisor)))
                .findFirst();
    }

    private static boolean isSame(FlowNode one, FlowNode other) {
        return one.equals(other)
                || (one.kind == other.kind
                        && one.kind != FlowNode.Kind.JOIN
                        && one.input == other.input
                        && one.limits.equals(other.limits)
                        && one.operands.size() == other.operands.size()
                        && IntStream.range(0, one.operands.size())
                                .allMatch(index -> isSame(one.operands.get(index), other.operands.get(index))));
    }

    private FlowNode node(Value value) {
        return requireNonNull(nodes.get(value));
    }

    private List<FlowNode> nodes(List<Value> values) {
        return values.stream().map(this::node).toList();
    }
}
