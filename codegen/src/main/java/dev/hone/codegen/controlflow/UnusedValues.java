package dev.hone.codegen.controlflow;

import dev.hone.frontend.graph.Block;
import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.graph.Step;
import dev.hone.frontend.graph.Value;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Drops values that nothing uses. One that can fail the call stays.
 *
 * <pre>
 * a = exp(x)        b = t[i]
 * b = t[i]     to   return x
 * return x
 * </pre>
 */
final class UnusedValues {
    private final ValueDefinitions definitions;
    private final Set<Value> used = new HashSet<>();

    private UnusedValues(Graph graph) {
        definitions = new ValueDefinitions(graph);
    }

    static Graph remove(Graph graph) {
        return new Graph(graph.parameters(), new UnusedValues(graph).prune(graph.body()));
    }

    private Block prune(Block block) {
        used.addAll(block.results());
        List<Step> kept = new ArrayList<>();
        for (Step step : block.steps().reversed()) {
            if (step instanceof Step.Define define && !used.contains(define.result()) && !definitions.mayFail(define)) {
                continue;
            }
            used.addAll(step.operands());
            kept.add(step.mapBlocks(this::prune));
        }
        return new Block(List.copyOf(kept.reversed()), block.results());
    }
}
