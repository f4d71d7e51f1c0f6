package dev.hone.codegen.fusion;

import com.google.common.collect.HashMultimap;
import com.google.common.collect.SetMultimap;
import dev.hone.codegen.ir.Index;
import dev.hone.codegen.ir.Stage;
import dev.hone.frontend.graph.Block;
import dev.hone.frontend.graph.Step;
import dev.hone.frontend.graph.Value;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/** Who reads each stored value, which decides whether it can become part of another stage. */
final class Readers {
    private record Place(int block, int step) {}

    private final Fusion fusion;
    private final Map<Value, Place> places = new HashMap<>();
    private final SetMultimap<Value, Value> stageReaders = HashMultimap.create();
    /** What something other than a formula reads, and what an index reads. */
    private final Set<Value> escaping = new HashSet<>();

    /** For a stage, how many stages precede the first update of one of its sources. */
    private final Map<Value, Integer> deadlines = new HashMap<>();

    private int blocks;

    Readers(Fusion fusion) {
        this.fusion = fusion;
        visit(fusion.graph().body());
    }

    private void visit(Block block) {
        int number = blocks++;
        escaping.addAll(block.results());
        for (Step step : block.steps()) {
            StoredValues.updatedBy(step).stream()
                    .flatMap(updated -> stageReaders.get(updated).stream())
                    .forEach(reader -> deadlines.putIfAbsent(reader, places.size()));
            Stage stage = step instanceof Step.Define define ? fusion.stages().get(define.result()) : null;
            if (step instanceof Step.Define define && stage != null) {
                places.put(define.result(), new Place(number, places.size()));
                stage.sources().forEach(source -> stageReaders.put(source, define.result()));
                escaping.addAll(StoredValues.updatedBy(define));
                stage.dynamic(Index.Dynamic.class).forEach(atom -> escaping.add(atom.source()));
            } else {
                escaping.addAll(step.operands());
                step.blocks().forEach(this::visit);
            }
        }
    }

    /** Whether a value is a stage's, and is read only by the given stages of its own block. */
    boolean isPrivateTo(Value value, Set<Value> group) {
        return places.containsKey(value)
                && !escaping.contains(value)
                && stageReaders.get(value).stream()
                        .allMatch(reader -> group.contains(reader) && place(reader).block == place(value).block);
    }

    /** Whether a stage can also wait for the group to run, without keeping a tensor alive past its update. */
    boolean canJoin(Value value, Set<Value> group) {
        return isPrivateTo(value, group)
                && group.stream()
                        .allMatch(member -> place(member).step < deadlines.getOrDefault(value, Integer.MAX_VALUE));
    }

    /** Of stages' values, in the order in which they are computed. */
    Comparator<Value> order() {
        return Comparator.comparingInt(value -> place(value).step);
    }

    private Place place(Value value) {
        return Objects.requireNonNull(places.get(value));
    }
}
