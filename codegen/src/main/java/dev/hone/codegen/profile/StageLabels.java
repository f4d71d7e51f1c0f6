package dev.hone.codegen.profile;

import dev.hone.codegen.controlflow.Section;
import dev.hone.codegen.fusion.Fusion;
import dev.hone.frontend.graph.Block;
import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.graph.Operation;
import dev.hone.frontend.graph.Step;
import dev.hone.frontend.graph.Value;
import dev.hone.frontend.source.Span;
import dev.hone.model.StageLabel;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/** Gives the stages of one function their source lines and descriptions. */
public final class StageLabels {
    private final Fusion fusion;
    private final Descriptions descriptions;
    private final SourceLines sourceLines = new SourceLines();

    private final Map<Value, Integer> positions = new HashMap<>();

    /** The loop or branch that defines each of some values. */
    private final Map<Value, Step> controls = new HashMap<>();

    public StageLabels(Fusion fusion) {
        this.fusion = fusion;
        descriptions = new Descriptions(fusion.definitions().steps());
        fusion.definitions().steps().forEach(step -> positions.put(step.result(), positions.size()));
        fusion.graph()
                .body()
                .allSteps()
                .filter(step -> !step.blocks().isEmpty())
                .forEach(step -> step.results().forEach(result -> controls.put(result, step)));
    }

    /** Of the stage that computes a value, which is one of the keys of {@link Fusion#stages}. */
    public StageLabel of(Value stage) {
        return of(List.of(new Section.Compute(fusion.definitions().step(stage).orElseThrow())));
    }

    /** Of sections that are timed as one. */
    StageLabel of(List<Section> sections) {
        List<Step.Define> steps = new ArrayList<>();
        List<Step.Define> causes = new ArrayList<>();
        Optional<Value> copied = Optional.empty();
        boolean loops = false;
        for (Section section : sections) {
            switch (section) {
                case Section.Compute(Step.Define step) -> steps.addAll(folded(step));
                case Section.Control(Step step) -> {
                    loops |= step instanceof Step.Loop;
                    inside(step).forEach(inner -> steps.addAll(folded(inner)));
                }
                case Section.Copy(Value source, Value cause) -> {
                    copied = Optional.of(source);
                    causes.addAll(origins(cause));
                }
                case Section.Boundary _ -> {}
            }
        }
        // The copy that the compiler adds to put a result in its place has no lines of its own.
        if (steps.stream().allMatch(StageLabels::isAdded)) {
            for (Step.Define step : steps) {
                copied = Optional.of(step.operands().getFirst());
                causes.addAll(origins(copied.get()));
            }
        }
        steps.removeIf(StageLabels::isAdded);
        String description = steps.isEmpty()
                ? copied.map(source -> "copy of " + name(source)).orElse("no operations")
                : descriptions.of(steps);
        return label(
                loops ? "loop of " + description : description,
                Stream.concat(steps.stream(), causes.stream()).toList());
    }

    private static boolean isAdded(Step.Define step) {
        return step.origin().equals(Span.NOWHERE) && step.operation() instanceof Operation.Reshape;
    }

    private StageLabel label(String description, Collection<Step.Define> steps) {
        Set<Integer> lines = new TreeSet<>();
        Set<Integer> callLines = new TreeSet<>();
        steps.stream()
                .flatMap(step -> step.call().stream())
                .flatMap(call -> call.chain().stream())
                .filter(call -> !call.isBuiltin())
                .flatMapToInt(call -> sourceLines.of(call.span()))
                .forEach(callLines::add);
        for (Step.Define step : steps) {
            // Picking an argument, as in layer(x, weights[3]), is a part of the call.
            sourceLines
                    .of(step.origin())
                    .filter(line -> !Descriptions.isMovement(step) || !callLines.contains(line))
                    .forEach(lines::add);
        }
        callLines.removeAll(lines);
        return new StageLabel(description, List.copyOf(lines), List.copyOf(callLines));
    }

    /** A step, after those that it computes on its way from what lies in memory. Constants are left out. */
    private List<Step.Define> folded(Step.Define last) {
        List<Step.Define> steps = new ArrayList<>();
        Set<Value> seen = new HashSet<>(fusion.reads(last));
        Deque<Value> waiting = new ArrayDeque<>(data(last));
        while (!waiting.isEmpty()) {
            Value value = waiting.pop();
            if (seen.add(value) && !fusion.definitions().isInvariant(value)) {
                fusion.definitions().step(value).ifPresent(step -> {
                    steps.add(step);
                    waiting.addAll(data(step));
                });
            }
        }
        steps.sort(Comparator.comparingInt(step -> positions.getOrDefault(step.result(), 0)));
        steps.add(last);
        return steps;
    }

    /** Its operands, less those that only say where it reads or writes. */
    private static List<Value> data(Step.Define step) {
        return switch (step.operation()) {
            case Operation.Slice slice -> List.of(slice.source());
            case Operation.Extract extract -> List.of(extract.source());
            case Operation.Insert insert -> List.of(insert.target(), insert.part());
            default -> step.operands();
        };
    }

    /** The steps that last write a value, or else all those of the loop or branch that passes it on. A parameter has none. */
    private List<Step.Define> origins(Value value) {
        Step control = controls.get(value);
        if (control == null) {
            return fusion.definitions().step(value).stream().toList();
        }
        int position = control.results().indexOf(value);
        List<Step.Define> writers = control.blocks().stream()
                .flatMap(block -> block.defined().contains(block.results().get(position))
                        ? origins(block.results().get(position)).stream()
                        : Stream.empty())
                .toList();
        return writers.isEmpty() ? inside(control).toList() : writers;
    }

    static Stream<Step.Define> inside(Step control) {
        return control.blocks().stream()
                .flatMap(Block::allSteps)
                .filter(Step.Define.class::isInstance)
                .map(Step.Define.class::cast);
    }

    private String name(Value value) {
        return fusion.graph().parameters().stream()
                .filter(parameter -> parameter.value().equals(value))
                .map(Graph.Parameter::name)
                .findFirst()
                .orElse(controls.get(value) instanceof Step.Loop ? "a loop's result" : "a variable");
    }
}
