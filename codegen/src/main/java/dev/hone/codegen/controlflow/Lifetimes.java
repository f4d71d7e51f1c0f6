package dev.hone.codegen.controlflow;

import dev.hone.frontend.graph.Block;
import dev.hone.frontend.graph.Operation;
import dev.hone.frontend.graph.Step;
import dev.hone.frontend.graph.Value;
import dev.hone.frontend.source.Span;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** When each value that a block reads is needed for the last time. */
final class Lifetimes {
    private final Backend<?> backend;
    private final Map<Value, Integer> lastReader = new HashMap<>();

    Lifetimes(Block block, Backend<?> backend) {
        this.backend = backend;
        for (int position = 0; position < block.steps().size(); position++) {
            for (Value value : reads(block.steps().get(position))) {
                lastReader.put(value, position);
            }
        }
        block.results().forEach(result -> lastReader.put(result, Integer.MAX_VALUE));
    }

    boolean isNeededAfter(Value value, int position) {
        return lastReader.getOrDefault(value, -1) > position;
    }

    /** Everything that a step reads, in its blocks too. */
    List<Value> reads(Step step) {
        if (step instanceof Step.Define define) {
            return backend.reads(define);
        }
        List<Value> values = new ArrayList<>(step.operands());
        for (Block block : step.blocks()) {
            block.steps().forEach(inner -> values.addAll(reads(inner)));
            values.addAll(block.results());
        }
        return values;
    }

    /** The values from outside a block that {@code value} may be an update of, itself included. */
    static List<Value> origins(Block block, Value value) {
        Set<Value> origins = new LinkedHashSet<>(List.of(value));
        for (Step step : block.steps().reversed()) {
            for (int index = 0; index < step.results().size(); index++) {
                if (origins.remove(step.results().get(index))) {
                    origins.addAll(origins(step, index));
                }
            }
        }
        return List.copyOf(origins);
    }

    /** The values before a step that one of its results may be an update of. */
    static List<Value> origins(Step step, int result) {
        return switch (step) {
            case Step.Define(Value _, Operation.Insert insert, Span _, var _) -> List.of(insert.target());
            case Step.Loop loop -> List.of(loop.initial().get(result));
            case Step.Branch branch ->
                branch.blocks().stream()
                        .flatMap(arm -> origins(arm, arm.results().get(result)).stream())
                        .toList();
            case Step.Define _, Step.Print _, Step.Check _ -> List.of();
        };
    }
}
