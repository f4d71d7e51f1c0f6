package dev.hone.codegen.fusion;

import dev.hone.codegen.controlflow.KernelEmitter;
import dev.hone.codegen.controlflow.ValueDefinitions;
import dev.hone.codegen.ir.Stage;
import dev.hone.frontend.graph.Block;
import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.graph.Step;
import dev.hone.frontend.graph.Value;
import java.util.ArrayList;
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
        Graph prepared = KernelEmitter.prepare(function);
        Cutter cutter = new Cutter(prepared);
        Graph graph = new Graph(prepared.parameters(), cutter.cut(prepared.body()));
        return new Fusion(graph, cutter.stages.reversed(), cutter.definitions);
    }

    /** The values that a step needs in memory. A target that its own assignment reads is there twice. */
    public List<Value> reads(Step.Define step) {
        Stage stage = stages.get(step.result());
        return stage == null
                ? step.operands()
                : Stream.concat(stage.sources().stream(), StoredValues.unfolded(step, definitions).stream())
                        .toList();
    }

    /** The multiplications and additions of the matmuls that run exactly once, or 0 if there is one that may not. */
    public double matmulOperations() {
        Set<Value> once = graph.body().steps().stream()
                .flatMap(step -> step.results().stream())
                .collect(Collectors.toSet());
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

    /** With some stages replaced by larger ones, and without the values that have become parts of those. */
    Fusion merging(Map<Value, Stage> merged, Set<Value> absorbed) {
        SequencedMap<Value, Stage> remaining = new LinkedHashMap<>(stages);
        remaining.putAll(merged);
        absorbed.forEach(remaining::remove);
        return new Fusion(new Graph(graph.parameters(), without(graph.body(), absorbed)), remaining, definitions);
    }

    private static Block without(Block block, Set<Value> values) {
        return new Block(
                block.steps().stream()
                        .filter(step -> step.results().stream().noneMatch(values::contains))
                        .map(step -> step.mapBlocks(inner -> without(inner, values)))
                        .toList(),
                block.results());
    }

    private static final class Cutter {
        private final ValueDefinitions definitions;
        private final Set<Value> stored;
        private final StageBuilder builder;
        private final SequencedMap<Value, Stage> stages = new LinkedHashMap<>();

        Cutter(Graph graph) {
            definitions = new ValueDefinitions(graph);
            stored = StoredValues.of(graph, definitions);
            builder = new StageBuilder(graph, definitions, stored);
        }

        /** Goes backward, because a stage may find that it needs an earlier value stored. */
        Block cut(Block block) {
            List<Step> kept = new ArrayList<>();
            for (Step step : block.steps().reversed()) {
                if (!(step instanceof Step.Define define)) {
                    kept.add(step.mapBlocks(this::cut));
                } else if (stored.contains(define.result())) {
                    if (StoredValues.isStage(define, definitions)) {
                        stages.put(define.result(), builder.stage(define));
                    }
                    kept.add(step);
                }
            }
            return new Block(List.copyOf(kept.reversed()), block.results());
        }
    }
}
