package dev.hone.codegen.fusion;

import dev.hone.codegen.controlflow.IndexCheck;
import dev.hone.codegen.controlflow.ValueDefinitions;
import dev.hone.frontend.graph.Block;
import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.graph.Step;
import dev.hone.frontend.graph.Value;
import dev.hone.model.Extent;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Gives each index check a step of its own, so that what reads at the index can fold into any later stage. A check that
 * cannot fail, or that an earlier one implies, is left out. Stages clamp what they index with, and check nothing.
 *
 * <pre>
 * a = w[n]              check n in 0..len(w)
 * b = w[n]        to    a = w[n]; b = w[n]
 * </pre>
 */
final class IndexChecks {
    private final RunTimeIndices indices;

    /** The greatest value that the checks so far have let each index have. */
    private final Map<Value, Extent> bounds = new HashMap<>();

    private IndexChecks(Graph graph) {
        indices = new RunTimeIndices(new ValueDefinitions(graph));
    }

    static Graph separate(Graph graph) {
        return graph.withBody(new IndexChecks(graph).separate(graph.body()));
    }

    private Block separate(Block block) {
        List<Step> steps = new ArrayList<>();
        Map<Value, Optional<Extent>> before = new HashMap<>();
        for (Step step : block.steps()) {
            if (step instanceof Step.Define define) {
                for (IndexCheck check : IndexCheck.of(define)) {
                    Value integers = indices.inMemory(check);
                    Optional<Extent> bound = Optional.ofNullable(bounds.get(integers));
                    if (bound.filter(last -> last.isAtMost(check.last())).isEmpty() && !indices.holds(check)) {
                        before.putIfAbsent(integers, bound);
                        bounds.put(integers, check.last());
                        steps.add(new IndexCheck(integers, check.last(), check.fault()).at(define.origin()));
                    }
                }
            }
            steps.add(step.mapBlocks(this::separate));
        }
        // A nested block may not have run.
        before.forEach((integers, bound) -> bounds.compute(integers, (_, _) -> bound.orElse(null)));
        return new Block(List.copyOf(steps), block.results());
    }
}
