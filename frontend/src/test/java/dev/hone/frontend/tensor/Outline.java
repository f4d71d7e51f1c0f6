package dev.hone.frontend.tensor;

import dev.hone.frontend.graph.Block;
import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.graph.Operation;
import dev.hone.frontend.graph.Step;
import dev.hone.frontend.graph.Value;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.model.ElementType;
import dev.hone.model.Extent;
import dev.hone.model.Scalar;
import dev.hone.model.TensorType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * Writes a graph so that tests do not depend on value ids. Computed values appear as expressions where they are used,
 * so unused ones do not appear. Results of control flow are {@code r0, r1, ...}, and a loop's own values {@code v0, ...}.
 */
final class Outline {
    private final Map<Value, String> names = new HashMap<>();
    private int results;
    private int loopValues;

    private Outline() {}

    static String of(Graph graph) {
        Outline outline = new Outline();
        graph.parameters().forEach(parameter -> outline.names.put(parameter.value(), parameter.name()));
        return outline.block(graph.body());
    }

    private String block(Block block) {
        List<String> parts = new ArrayList<>();
        for (Step step : block.steps()) {
            switch (step) {
                case Step.Define define ->
                    names.put(
                            define.result(),
                            operation(define.operation(), define.result().type()));
                case Step.Check check -> throw new AssertionError(check);
                case Step.Print print -> parts.add("print " + names.get(print.value()));
                case Step.Branch branch ->
                    parts.add("%sif %s {%s} else {%s}"
                            .formatted(
                                    assign(branch),
                                    names.get(branch.condition()),
                                    block(branch.whenTrue()),
                                    block(branch.whenFalse())));
                case Step.Loop loop -> {
                    names.put(loop.index(), "v" + loopValues++);
                    loop.carried().forEach(value -> names.put(value, "v" + loopValues++));
                    parts.add("%sfor %s in %s..%s with (%s) = (%s) {%s}"
                            .formatted(
                                    assign(loop),
                                    names.get(loop.index()),
                                    names.get(loop.start()),
                                    names.get(loop.end()),
                                    list(loop.carried()),
                                    list(loop.initial()),
                                    block(loop.body())));
                }
            }
        }
        if (!block.results().isEmpty()) {
            parts.add(list(block.results()));
        }
        return String.join("; ", parts);
    }

    private String assign(Step step) {
        step.results().forEach(value -> names.put(value, "r" + results++));
        return step.results().isEmpty() ? "" : list(step.results()) + " = ";
    }

    private String operation(Operation operation, TensorType type) {
        if (operation instanceof Operation.Constant(List<Scalar> elements)) {
            Object value = elements.size() == 1 ? elements.getFirst() : elements;
            return type.equals(TensorType.of(ElementType.BOOL)) ? value.toString() : value + ":" + type;
        }
        if (operation instanceof Operation.ExtentValue(Extent extent)) {
            return "<" + extent + ">";
        }
        String name = switch (operation) {
            case Operation.Apply apply
            when apply.function() == ScalarOp.CAST -> type.element().toString();
            case Operation.Apply apply -> apply.function().name();
            case Operation.Reduce reduce -> "reduce_" + reduce.function();
            case Operation.View view ->
                "view"
                        + view.subscripts().stream()
                                .flatMap(each -> each.steps().keySet().stream())
                                .map(String::valueOf)
                                .collect(Collectors.joining());
            default -> operation.getClass().getSimpleName();
        };
        return name.toLowerCase(Locale.ROOT) + "(" + list(operation.operands()) + ")";
    }

    private String list(List<Value> values) {
        return values.stream().map(names::get).collect(Collectors.joining(", "));
    }
}
