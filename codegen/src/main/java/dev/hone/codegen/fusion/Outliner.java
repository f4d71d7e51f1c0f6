package dev.hone.codegen.fusion;

import dev.hone.codegen.controlflow.ValueDefinitions;
import dev.hone.frontend.graph.Block;
import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.graph.Operation;
import dev.hone.frontend.graph.Step;
import dev.hone.frontend.graph.Value;
import dev.hone.model.Extent;
import dev.hone.model.TensorType;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Cuts one stage out of a function, as a function of its own. Where the stage reads one contiguous part of a tensor, that
 * part becomes the parameter, so the stage is the same in every layer and for any number of layers. It keeps only the ranged
 * sizes that it uses.
 *
 * <pre>
 * y = relu(matmul(x, w[layer]))   to   func (input0, input1) { return relu(matmul(input0, input1)) }
 * </pre>
 */
public final class Outliner {
    private final ValueDefinitions definitions;
    private final Set<Value> inMemory;
    private final Set<Value> visited = new HashSet<>();
    private final List<Graph.Parameter> parameters = new ArrayList<>();
    private final List<Step> steps = new ArrayList<>();

    private Outliner(ValueDefinitions definitions, Set<Value> inMemory) {
        this.definitions = definitions;
        this.inMemory = inMemory;
    }

    /** Empty for an assignment to a part, which alone would copy the rest of its target. */
    public static Optional<Graph> outline(Fusion fusion, Value result) {
        Step.Define last = fusion.definitions().step(result).orElseThrow();
        if (last.operation() instanceof Operation.Insert) {
            return Optional.empty();
        }
        Outliner outliner = new Outliner(fusion.definitions(), Set.copyOf(fusion.reads(last)));
        outliner.add(last);
        Graph graph =
                new Graph(List.copyOf(outliner.parameters), new Block(List.copyOf(outliner.steps), List.of(result)));
        Set<Extent.Symbol> used =
                graph.extents().stream().flatMap(Extent::symbols).collect(Collectors.toSet());
        return Optional.of(new Graph(
                graph.parameters(),
                fusion.graph().sizes().stream().filter(used::contains).toList(),
                graph.body()));
    }

    /** The tensor that a value is a contiguous part of, which may be the value itself. */
    public static Value whole(Value value, ValueDefinitions definitions) {
        return definitions
                .step(value)
                .flatMap(Outliner::container)
                .map(container -> whole(container, definitions))
                .orElse(value);
    }

    private void add(Step.Define step) {
        step.operands().forEach(this::visit);
        steps.add(step);
    }

    private void visit(Value value) {
        if (visited.add(value)) {
            definitions
                    .step(value)
                    .filter(_ -> definitions.isInvariant(value) || !isInput(value))
                    .ifPresentOrElse(
                            this::add, () -> parameters.add(new Graph.Parameter("input" + parameters.size(), value)));
        }
    }

    private boolean isInput(Value value) {
        return inMemory.contains(value)
                || definitions.step(value).stream()
                        .allMatch(step -> container(step).filter(this::isInput).isPresent());
    }

    /** Larger slices may overlap, as a stencil's do, and as parameters of their own would take more memory than they do. */
    private static Optional<Value> container(Step.Define step) {
        TensorType part = step.result().type();
        Predicate<Value> holdsTwo = tensor ->
                tensor.type().elements().typical() >= 2 * part.elements().typical();
        return switch (step.operation()) {
            case Operation.Reshape(Value operand) -> Optional.of(operand);
            case Operation.Extract extract -> Optional.of(extract.source());
            case Operation.Slice slice
            when slice.axis() == 0 -> Optional.of(slice.source()).filter(holdsTwo);
            case Operation.View view
            when isContiguous(view, part) -> Optional.of(view.operand()).filter(holdsTwo);
            default -> Optional.empty();
        };
    }

    private static boolean isContiguous(Operation.View view, TensorType result) {
        return view.outside().isEmpty()
                && IntStream.range(0, result.rank())
                        .allMatch(axis ->
                                result.extent(axis).is(1) || stride(view, axis).equals(result.pitch(axis)));
    }

    /** How far one step along an axis of a view's result moves in its operand. */
    private static Extent stride(Operation.View view, int axis) {
        return IntStream.range(0, view.subscripts().size())
                .mapToObj(own -> view.operand()
                        .type()
                        .pitch(own)
                        .times(view.subscripts().get(own).step(axis)))
                .reduce(Extent.ZERO, Extent::plus);
    }
}
