package dev.hone.codegen.fusion;

import dev.hone.codegen.controlflow.Backend;
import dev.hone.codegen.controlflow.BlockEmitter;
import dev.hone.codegen.controlflow.Section;
import dev.hone.codegen.controlflow.Versions;
import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.graph.Operation;
import dev.hone.frontend.graph.Step;
import dev.hone.frontend.graph.Value;
import dev.hone.frontend.source.Diagnostic;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/**
 * Finds the parameters in place that are copied whole although only parts of them are assigned. It goes through the
 * function as a back end does, and emits nothing. A buffer is a number.
 */
public final class WholeCopies implements Backend<Integer> {
    private final Fusion fusion;
    private final Map<Value, Integer> buffers = new HashMap<>();
    private final List<Section.Copy> copies = new ArrayList<>();
    private int allocated;

    private WholeCopies(Fusion fusion) {
        this.fusion = fusion;
        Graph graph = fusion.graph();
        graph.parameters().forEach(parameter -> place(parameter.value(), allocate(parameter.value())));
        Map<Value, Integer> outputs = new HashMap<>();
        graph.separateResults().forEach(result -> outputs.put(result, allocate(result)));
        BlockEmitter.emit(this, graph, outputs);
    }

    /** At most one for each parameter, at an assignment to it. */
    public static List<Diagnostic> warnings(Graph function) {
        if (function.inPlace().isEmpty()) {
            return List.of();
        }
        WholeCopies finder = new WholeCopies(Fusion.of(function));
        return function.inPlace().stream()
                .flatMap(parameter -> finder.warning(parameter).stream())
                .toList();
    }

    private Optional<Diagnostic> warning(Graph.Parameter parameter) {
        Set<Value> versions = Versions.of(parameter.value(), fusion.graph().body());
        List<Value> causes = copies.stream()
                .filter(copy -> versions.contains(copy.source()))
                .map(Section.Copy::cause)
                .toList();
        boolean widened = !fusion.graph().parameters().contains(parameter);
        return fusion.graph()
                .body()
                .allSteps()
                .filter(step -> step instanceof Step.Define define
                        && define.operation() instanceof Operation.Insert
                        && versions.contains(define.result()))
                .map(Step.Define.class::cast)
                .min(Comparator.comparing(assignment -> !causes.contains(assignment.result())))
                .filter(_ -> widened || !causes.isEmpty())
                .map(assignment -> Diagnostic.error(
                        assignment.origin(),
                        "`%s` is in place, but each call copies all of it".formatted(parameter.name()),
                        advice(parameter, widened, causes.contains(assignment.result()))));
    }

    private static String advice(Graph.Parameter parameter, boolean widened, boolean atAssignment) {
        if (widened) {
            return "a later step reads it with more digits than %1$s has; assign only parts that are `cast(..., dtype=%1$s)`"
                    .formatted(parameter.value().type().element());
        }
        return atAssignment
                ? "its old value is still needed after this assignment; read what you need before it"
                : "its old value is needed after a loop or a branch, or it moves to another variable or result";
    }

    @Override
    public void mark(Section section) {
        if (section instanceof Section.Copy copy) {
            copies.add(copy);
        }
    }

    @Override
    public List<Value> reads(Step.Define step) {
        return fusion.reads(step);
    }

    @Override
    public boolean canOverwrite(Step.Define step, Value source) {
        return fusion.canOverwrite(step, source);
    }

    @Override
    public Arms enter(Step.Branch branch) {
        return (whenTrue, whenFalse) -> {
            whenTrue.run();
            whenFalse.run();
        };
    }

    @Override
    public Iterations<Integer> enter(Step.Loop loop) {
        return (_, body) -> body.run();
    }

    @Override
    public Optional<Integer> table(Step.Define step) {
        return Optional.empty();
    }

    @Override
    public Integer buffer(Value value) {
        return Objects.requireNonNull(buffers.get(value));
    }

    @Override
    public void place(Value value, Integer buffer) {
        buffers.put(value, buffer);
    }

    @Override
    public Integer allocate(Value value) {
        return allocated++;
    }

    @Override
    public void release(Integer buffer) {}

    @Override
    public void compute(Step.Define step, Integer output) {}

    @Override
    public void copy(Integer from, Integer to) {}

    @Override
    public void check(Step.Check check) {}

    @Override
    public void print(Step.Print print) {}
}
