package dev.hone.codegen.fusion;

import static java.util.Objects.requireNonNull;

import dev.hone.codegen.controlflow.KernelEmitter;
import dev.hone.codegen.controlflow.ValueDefinitions;
import dev.hone.codegen.ir.Index;
import dev.hone.codegen.ir.LoopNest;
import dev.hone.codegen.ir.Stage;
import dev.hone.frontend.graph.Block;
import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.graph.Step;
import dev.hone.frontend.graph.Value;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A graph cut into stages.
 *
 * <pre>
 * a = x * y
 * b = exp(a)         to   s = for i, j: sum over j of exp(x[i, j] * y[i, j])
 * s = sum(b, axis=1)
 * </pre>
 *
 * @param graph keeps only the steps whose values reach memory
 * @param stages for those of its values that a schedule can compute, in the order of the steps
 * @param definitions of the graph before it was cut
 */
public record Fusion(Graph graph, SequencedMap<Value, Stage> stages, ValueDefinitions definitions) {
    public static Fusion of(Graph function) {
        Graph unrolled = LoopUnrolling.unroll(NestedUpdates.flatten(function));
        Graph prepared = IndexChecks.separate(KernelEmitter.prepare(unrolled));
        ValueDefinitions definitions = new ValueDefinitions(prepared);
        Set<Value> stored = StoredValues.of(prepared, definitions);
        StageBuilder builder = new StageBuilder(prepared, definitions, stored);
        SequencedMap<Value, Stage> stages = new LinkedHashMap<>();
        // Backward, because a stage may find that it needs an earlier value stored.
        Block body = prepared.body().retainingBackward(step -> {
            boolean kept = stored.containsAll(step.results());
            if (kept && step instanceof Step.Define define && StoredValues.isStage(define, definitions)) {
                stages.putFirst(define.result(), builder.stage(define));
            }
            return kept;
        });
        return new Fusion(prepared.withBody(body), stages, definitions);
    }

    /** The values that a step needs in memory. A target that its own assignment reads is there twice. */
    public List<Value> reads(Step.Define step) {
        Stage stage = stages.get(step.result());
        return stage == null
                ? step.operands()
                : Stream.concat(stage.sources().stream(), StoredValues.updatedBy(step).stream())
                        .toList();
    }

    /** Whether each element of a step's result needs, of one source, only the element in its own place. */
    public boolean canOverwrite(Step.Define step, Value source) {
        return stages.get(step.result()) instanceof LoopNest nest
                && nest.reducer().isEmpty()
                && nest.dynamic(Index.Dynamic.class).stream()
                        .noneMatch(index -> index.source().equals(source))
                && nest.formula()
                        .loads()
                        .filter(load -> load.source().equals(source))
                        .allMatch(load -> load.position().equals(nest.output()));
    }

    /** The multiplications and additions of the matmuls that run exactly once, or 0 if there is one that may not. */
    public double matmulOperations() {
        Set<Value> once = graph.body().defined();
        double operations = 0;
        for (Map.Entry<Value, Stage> entry : stages.entrySet()) {
            if (entry.getValue() instanceof Stage.Matmul matmul) {
                if (!once.contains(entry.getKey())) {
                    return 0;
                }
                operations += 2 * matmul.work();
            }
        }
        return operations;
    }

    /** The values of stages that only other stages of the same block read. */
    public Set<Value> intermediates() {
        Readers readers = new Readers(this);
        return stages.keySet().stream()
                .filter(value -> readers.isPrivateTo(value, stages.keySet()))
                .collect(Collectors.toSet());
    }

    /** For each stage of a further fusion of these, the stages that it joins, as a function with no parameters. */
    public SequencedMap<Value, Fusion> partition(Fusion fused) {
        // Backward, since all but the last of a group are read by a later one of it, and by nothing else.
        Map<Value, Value> lasts = new HashMap<>();
        SequencedMap<Value, SequencedMap<Value, Stage>> groups = new LinkedHashMap<>();
        stages.reversed().forEach((value, stage) -> {
            Value last = fused.stages.containsKey(value) ? value : requireNonNull(lasts.get(value));
            groups.computeIfAbsent(last, _ -> new LinkedHashMap<>()).putFirst(value, stage);
            stage.sources().forEach(source -> lasts.put(source, last));
        });
        SequencedMap<Value, Fusion> parts = new LinkedHashMap<>();
        groups.forEach((last, members) -> {
            List<Step> steps = members.keySet().stream()
                    .<Step>map(member -> definitions.step(member).orElseThrow())
                    .toList();
            parts.putFirst(
                    last,
                    new Fusion(
                            new Graph(List.of(), graph.sizes(), new Block(steps, List.of(last))),
                            members,
                            definitions));
        });
        return parts;
    }

    /** With some stages replaced by larger ones, and without the values that have become parts of those. */
    public Fusion merging(Map<Value, Stage> merged, Set<Value> absorbed) {
        SequencedMap<Value, Stage> remaining = new LinkedHashMap<>(stages);
        remaining.putAll(merged);
        absorbed.forEach(remaining::remove);
        Block body = graph.body().retainingBackward(step -> Collections.disjoint(step.results(), absorbed));
        return new Fusion(graph.withBody(body), remaining, definitions);
    }
}
