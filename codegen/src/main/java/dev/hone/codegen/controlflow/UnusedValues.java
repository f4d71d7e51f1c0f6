package dev.hone.codegen.controlflow;

import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.graph.Step;
import dev.hone.frontend.graph.Value;
import java.util.HashSet;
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
    private UnusedValues() {}

    static Graph remove(Graph graph) {
        ValueDefinitions definitions = new ValueDefinitions(graph);
        Set<Value> used = new HashSet<>(graph.body().results());
        return graph.withBody(graph.body().retainingBackward(step -> {
            if (step instanceof Step.Define define && !used.contains(define.result()) && !definitions.mayFail(define)) {
                return false;
            }
            used.addAll(step.operands());
            step.blocks().forEach(block -> used.addAll(block.results()));
            return true;
        }));
    }
}
