package dev.hone.codegen.schedule;

import dev.hone.codegen.ir.Stage;
import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.graph.Value;
import java.util.List;
import java.util.SequencedMap;

/**
 * Fused stages of a function that are all alike, and large enough to be tuned alone.
 *
 * @param number counts from 1 in the order of the function, and prefixes their knobs
 * @param digest equal for stages that are alike in any function, with the same ranges and typical sizes
 * @param graph the first of them, as a function of its own, with only the ranged sizes that it uses
 * @param stages by the values that they compute
 * @param calls how often they run in a typical call of the function
 * @param parameterBytes how much of what the first reads lies in the function's parameters
 */
public record DistinctStage(
        int number, String digest, Graph graph, SequencedMap<Value, Stage> stages, double calls, long parameterBytes) {
    public Stage stage() {
        return stages.firstEntry().getValue();
    }

    /** Those that it joins, or else itself. */
    public List<Stage> members() {
        return stage() instanceof Stage.RowTiles tiles
                ? List.copyOf(tiles.members().values())
                : List.of(stage());
    }
}
