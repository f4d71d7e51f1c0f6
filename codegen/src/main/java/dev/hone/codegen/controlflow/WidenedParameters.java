package dev.hone.codegen.controlflow;

import dev.hone.frontend.graph.Block;
import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.graph.Operation;
import dev.hone.frontend.graph.Step;
import dev.hone.frontend.graph.Value;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.frontend.source.Span;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * Has a function work on a copy of a 16-bit parameter, where updating the parameter itself would round too early. A
 * 16-bit value is held in f32 until it is cast or returned. After this pass, all {@link Versions} of a parameter that a
 * result is written over may be stored in the parameter's type.
 *
 * <pre>
 * t[i] = x * y               u = reshape(t); u[i] = x * y
 * return t, sum(t)    to     return u, sum(u)
 * </pre>
 */
final class WidenedParameters {
    private final Graph graph;
    private final Value parameter;
    private final Set<Value> versions;

    private WidenedParameters(Graph graph, Value parameter) {
        this.graph = graph;
        this.parameter = parameter;
        versions = Versions.of(parameter, graph.body());
    }

    static Graph widen(Graph graph) {
        if (graph.inPlace().isEmpty()) {
            return graph;
        }
        FreshValues fresh = new FreshValues(graph);
        List<Graph.Parameter> parameters = new ArrayList<>();
        List<Step> steps = new ArrayList<>();
        for (Graph.Parameter parameter : graph.parameters()) {
            Value value = parameter.value();
            if (parameter.result().isPresent() && isNeeded(graph, value)) {
                value = fresh.next(value.type());
                steps.add(new Step.Define(parameter.value(), new Operation.Reshape(value), Span.NOWHERE));
            }
            parameters.add(new Graph.Parameter(parameter.name(), value, parameter.result()));
        }
        steps.addAll(graph.body().steps());
        return new Graph(
                List.copyOf(parameters),
                graph.sizes(),
                new Block(List.copyOf(steps), graph.body().results()));
    }

    private static boolean isNeeded(Graph graph, Value parameter) {
        if (!parameter.type().element().isHalf()) {
            return false;
        }
        WidenedParameters pass = new WidenedParameters(graph, parameter);
        return pass.sharesWithOthers() || (pass.takesUnrounded() && pass.isReadBack());
    }

    /** Whether a branch may put a version into the buffer of another tensor, which may be stored in f32. */
    private boolean sharesWithOthers() {
        return graph.body()
                .allSteps()
                .anyMatch(step -> IntStream.range(0, step.results().size())
                        .anyMatch(index -> versions.contains(step.results().get(index))
                                && !versions.containsAll(Lifetimes.origins(step, index))));
    }

    private boolean takesUnrounded() {
        Set<Value> rounded = new HashSet<>(versions);
        graph.parameters().forEach(each -> rounded.add(each.value()));
        graph.body().allSteps().forEach(step -> {
            if (step instanceof Step.Define define && isRounded(define.operation(), rounded)) {
                rounded.add(define.result());
            }
        });
        return graph.body()
                .allSteps()
                .anyMatch(step -> IntStream.range(0, step.results().size())
                        .anyMatch(index -> versions.contains(step.results().get(index))
                                && !rounded.containsAll(taken(step, index))));
    }

    /** What goes into one of a step's results, beside the tensor that it updates. */
    private static List<Value> taken(Step step, int result) {
        return step instanceof Step.Define define && define.operation() instanceof Operation.Insert insert
                ? List.of(insert.part())
                : step.blocks().stream()
                        .map(block -> block.results().get(result))
                        .toList();
    }

    private static boolean isRounded(Operation operation, Set<Value> rounded) {
        ScalarOp function = operation instanceof Operation.Apply apply ? apply.function() : null;
        return function == ScalarOp.CAST
                || ((function == ScalarOp.SELECT || operation instanceof Operation.Movement)
                        && operation.operands().stream()
                                .allMatch(operand -> !operand.type().element().isFloat() || rounded.contains(operand)));
    }

    /** Whether anything but a later version or a result reads an updated version. */
    private boolean isReadBack() {
        return graph.body().allSteps().anyMatch(step -> {
            if (step.blocks().isEmpty()) {
                return step.results().stream().noneMatch(versions::contains)
                        && step.operands().stream().anyMatch(this::isUpdated);
            }
            return IntStream.range(0, step.results().size())
                    .anyMatch(index -> !versions.contains(step.results().get(index))
                            && taken(step, index).stream().anyMatch(this::isUpdated));
        });
    }

    private boolean isUpdated(Value value) {
        return versions.contains(value) && !value.equals(parameter);
    }
}
