package dev.hone.codegen.schedule;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.Maps;
import com.google.common.hash.Hashing;
import dev.hone.codegen.fusion.Fusion;
import dev.hone.codegen.fusion.Outliner;
import dev.hone.codegen.ir.Stage;
import dev.hone.codegen.reference.References;
import dev.hone.frontend.graph.Block;
import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.graph.Step;
import dev.hone.frontend.graph.Value;
import dev.hone.model.Extent;
import dev.hone.model.KeyBuilder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * A function's stages, grouped as the default schedule fuses them. A group can have knobs of its own, and they include
 * how much of it is fused.
 */
final class StageGroups {
    /** A stage of fewer scalar operations takes a few microseconds at most, under any schedule. */
    private static final double MIN_WORK = 1 << 15;

    /** Assumed of a loop whose bounds depend on the data. */
    private static final double UNKNOWN_ITERATIONS = 8;

    /**
     * The stages that become one.
     *
     * @param number that of its {@link DistinctStage}, or 0 if it has none
     */
    record Group(Fusion unfused, int number) {
        /** Its own knobs in a configuration, without their prefix. */
        Map<String, String> own(Map<String, String> configuration) {
            return KnobNames.own(number, configuration);
        }
    }

    private final Fusion fused;
    private final List<Group> groups = new ArrayList<>();
    private final List<DistinctStage> distinct = new ArrayList<>();
    private final Map<Value, Double> calls = new HashMap<>();

    StageGroups(Fusion unfused, Fusion fused) {
        this.fused = fused;
        countCalls(fused.graph().body(), 1);
        SequencedMap<String, SequencedMap<Value, Graph>> alike = new LinkedHashMap<>();
        fused.stages().forEach((value, stage) -> {
            Optional<Graph> graph = stage.work() < MIN_WORK ? Optional.empty() : Outliner.outline(fused, value);
            graph.ifPresent(own -> alike.computeIfAbsent(digest(own), _ -> new LinkedHashMap<>())
                    .put(value, own));
        });
        Map<Value, Integer> numbers = new HashMap<>();
        alike.forEach((digest, graphs) -> {
            distinct.add(distinct(distinct.size() + 1, digest, graphs));
            graphs.keySet().forEach(value -> numbers.put(value, distinct.size()));
        });
        unfused.partition(fused).forEach((value, part) -> groups.add(new Group(part, numbers.getOrDefault(value, 0))));
    }

    List<Group> all() {
        return groups;
    }

    List<DistinctStage> distinct() {
        return List.copyOf(distinct);
    }

    private DistinctStage distinct(int number, String digest, SequencedMap<Value, Graph> graphs) {
        Graph first = graphs.firstEntry().getValue();
        Set<Value> parameters =
                fused.graph().parameters().stream().map(Graph.Parameter::value).collect(Collectors.toSet());
        SequencedMap<Value, Stage> stages = new LinkedHashMap<>(Maps.filterKeys(fused.stages(), graphs::containsKey));
        return new DistinctStage(
                number,
                digest,
                first,
                stages,
                graphs.keySet().stream()
                        .mapToDouble(value -> calls.getOrDefault(value, 0.0))
                        .sum(),
                first.parameters().stream()
                        .map(Graph.Parameter::value)
                        .filter(value -> parameters.contains(Outliner.whole(value, fused.definitions())))
                        .mapToLong(value -> value.type().typical().bytes())
                        .sum());
    }

    /**
     * The plain lowering has no names and no positions, and is what a stage is checked against. With ranges it shows one
     * call, and the extents say how the others differ from that.
     */
    private static String digest(Graph graph) {
        return Hashing.sha256()
                .newHasher()
                .putString(References.plain(graph.at(Extent.Symbol::max)).code().mlir(), UTF_8)
                .putString(
                        graph.parameters().stream()
                                .map(parameter -> parameter.value().type().toString())
                                .collect(Collectors.joining(",")),
                        UTF_8)
                .putString(
                        graph.sizes().isEmpty()
                                ? ""
                                : new KeyBuilder()
                                        .add(
                                                graph.sizes().stream()
                                                        .map(Extent::of)
                                                        .toList(),
                                                graph.extents())
                                        .build(),
                        UTF_8)
                .hash()
                .toString();
    }

    private void countCalls(Block block, double times) {
        for (Step step : block.steps()) {
            step.results().forEach(value -> calls.put(value, times));
            double inner = step instanceof Step.Loop loop ? times * iterations(loop) : times;
            step.blocks().forEach(nested -> countCalls(nested, inner));
        }
    }

    private double iterations(Step.Loop loop) {
        return fused.definitions()
                .iterations(loop)
                .map(count -> (double) count.typical())
                .orElse(UNKNOWN_ITERATIONS);
    }
}
