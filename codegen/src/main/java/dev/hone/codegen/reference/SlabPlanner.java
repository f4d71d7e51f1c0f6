package dev.hone.codegen.reference;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import com.google.common.math.LongMath;
import dev.hone.codegen.controlflow.ValueDefinitions;
import dev.hone.codegen.reference.Slabs.Cut;
import dev.hone.codegen.reference.Slabs.Member;
import dev.hone.frontend.graph.Block;
import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.graph.Operation;
import dev.hone.frontend.graph.Step;
import dev.hone.frontend.graph.Value;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Finds the large values that need no memory of their own: parts of inputs, and what can be computed in {@link Slabs}. */
final class SlabPlanner {
    /** A value of fewer elements is computed whole. */
    private static final long MIN_ELEMENTS = 1 << 15;

    /** A few slabs of this many f64s fit a core's cache. */
    private static final long CACHED_ELEMENTS = 1 << 14;

    /** A matmul's tiles and threads need this much, and so may a slab whose runs would otherwise be short. */
    private static final long MAX_ELEMENTS = 1 << 20;

    /** Steps are not cut unless their largest value is this many slabs. */
    private static final int MIN_CACHED_SLABS = 32;

    /** The consecutive elements that a slab should have: a vector's, and of an input a cache line's. */
    private static final int MIN_RUN = 8;

    private static final int MIN_INPUT_RUN = 64;
    private static final int MAX_MEMBERS = 128;

    /**
     * @param graph has only the last step of each group
     * @param groups by their results
     * @param parts the values that are consecutive elements of a parameter
     */
    record Layout(Graph graph, Map<Value, Slabs> groups, Set<Value> parts) {}

    /** @param block counts blocks, as {@code order} does steps */
    private record Place(Step.Define step, int block, int order) {}

    private final Map<Value, Place> places = new HashMap<>();
    private final Multiset<Value> uses = HashMultiset.create();
    private final Set<Value> parameters = new HashSet<>();
    private final Set<Value> parts = new HashSet<>();

    /** The values that come from parameters and constants with no sum on the way, such as decoded weights. */
    private final Set<Value> decoded = new HashSet<>();

    private int blocks;

    private SlabPlanner(Graph graph) {
        graph.parameters().forEach(parameter -> parameters.add(parameter.value()));
        survey(graph.body());
    }

    static Layout plan(Graph graph) {
        SlabPlanner planner = new SlabPlanner(graph);
        ValueDefinitions definitions = new ValueDefinitions(graph);
        Map<Value, Slabs> groups = new HashMap<>();
        Set<Value> needed = new HashSet<>(graph.body().results());
        Block body = graph.body().retainingBackward(step -> {
            if (!(step instanceof Step.Define define)) {
                needed.addAll(step.operands());
                step.blocks().forEach(block -> needed.addAll(block.results()));
                return true;
            }
            if (!needed.contains(define.result()) && !definitions.mayFail(define)) {
                return false;
            }
            Optional<Slabs> group = planner.group(define, definitions);
            group.ifPresent(slabs -> groups.put(define.result(), slabs));
            needed.addAll(group.map(SlabPlanner::reads).orElseGet(step::operands));
            return true;
        });
        return new Layout(graph.withBody(body), groups, planner.parts);
    }

    static List<Value> reads(Slabs slabs) {
        return slabs.inputs().stream().map(Cut::value).toList();
    }

    private void survey(Block block) {
        int number = blocks++;
        for (Step step : block.steps()) {
            uses.addAll(step.operands());
            step.blocks().forEach(this::survey);
            if (step instanceof Step.Define define) {
                places.put(define.result(), new Place(define, number, places.size()));
                if (isPart(define)) {
                    parts.add(define.result());
                } else if (!(define.operation() instanceof Operation.Matmul
                                || define.operation() instanceof Operation.Reduce
                                || define.operation() instanceof Operation.AlongAxis)
                        && step.operands().stream()
                                .allMatch(operand -> isInput(operand) || decoded.contains(operand))) {
                    decoded.add(define.result());
                }
            }
        }
        uses.addAll(block.results());
    }

    private boolean isInput(Value value) {
        return parameters.contains(value) || parts.contains(value);
    }

    private boolean isPart(Step.Define step) {
        boolean consecutive = switch (step.operation()) {
            case Operation.Reshape _, Operation.Extract _ -> true;
            case Operation.Slice slice -> new Cut(slice.source(), slice.axis()).runs() == 1;
            default -> false;
        };
        return consecutive
                && count(step.result()) >= MIN_ELEMENTS
                && isInput(step.operands().getFirst());
    }

    /** Along the axis that keeps the most out of memory. */
    private Optional<Slabs> group(Step.Define last, ValueDefinitions definitions) {
        return Slabs.cuts(last.result())
                .filter(cut -> cut.size() > 1 && !parts.contains(cut.value()) && !definitions.mayFail(last))
                .flatMap(cut -> Member.of(last, cut.axis()).stream())
                .flatMap(member -> sized(grow(member, definitions)).stream())
                .max(Comparator.comparingLong(slabs -> slabs.members().stream()
                        .mapToLong(member -> count(member.result().value()))
                        .sum()));
    }

    /** Takes in the producers, the latest first, so that all of a value's readers are known when its turn comes. */
    private List<Member> grow(Member last, ValueDefinitions definitions) {
        List<Member> members = new ArrayList<>();
        TreeMap<Integer, List<Cut>> wanted = new TreeMap<>();
        // The reads by members that replace their steps. A step that is repeated here still has its own.
        Multiset<Value> replaced = HashMultiset.create(last.step().operands());
        int block = place(last.result().value()).block;
        for (Optional<Member> next = Optional.of(last); ; ) {
            next.ifPresent(member -> {
                members.addFirst(member);
                member.operands().stream()
                        .filter(cut -> places.containsKey(cut.value()))
                        .forEach(cut -> wanted.computeIfAbsent(place(cut.value()).order, _ -> new ArrayList<>())
                                .add(cut));
            });
            if (wanted.isEmpty() || members.size() == MAX_MEMBERS) {
                return members;
            }
            List<Cut> cuts = wanted.pollLastEntry().getValue();
            Cut cut = cuts.getFirst();
            Place place = place(cut.value());
            boolean replaces = place.block == block && replaced.count(cut.value()) == uses.count(cut.value());
            // Two copies of a step would be disturbed differently, which only a matmul's own disturbance covers.
            boolean repeats = decoded.contains(cut.value()) && last.step().operation() instanceof Operation.Matmul;
            // A small value, such as a row's sum, may stand between two large ones.
            boolean joins =
                    !decoded.contains(cut.value()) && count(last.result().value()) >= MIN_ELEMENTS;
            next = (replaces || repeats)
                            && !cut.isWhole()
                            && cuts.stream().allMatch(cut::equals)
                            && (count(cut.value()) >= MIN_ELEMENTS || joins)
                            && !parts.contains(cut.value())
                            && !definitions.mayFail(place.step)
                    ? Member.of(place.step, cut.axis()).filter(member -> fits(member, members))
                    : Optional.empty();
            if (replaces && next.isPresent()) {
                replaced.addAll(place.step.operands());
            }
        }
    }

    /** A step that would need all of a larger value is better as the last of a group of its own. */
    private boolean fits(Member member, List<Member> others) {
        return units(Stream.concat(Stream.of(member), others.stream())) > 1
                && member.operands().stream()
                        .noneMatch(cut -> cut.isWhole()
                                && !isInput(cut.value())
                                && count(cut.value()) > count(member.result().value()));
    }

    private static long units(Stream<Member> members) {
        return members.flatMap(Member::cuts).mapToLong(Cut::size).reduce(0, LongMath::gcd);
    }

    /** Empty if slabs would gain nothing. A matmul gains even alone, since its disturbance needs a buffer like its result. */
    private static Optional<Slabs> sized(List<Member> members) {
        boolean tiled = members.stream().anyMatch(member -> TiledLowering.reusesOperands(member.step()));
        long largest = members.stream()
                .mapToLong(member -> count(member.result().value()))
                .max()
                .orElseThrow();
        long units = units(members.stream());
        if (units == 1
                || (members.size() == 1 && !tiled)
                || largest < (tiled ? 2 * MAX_ELEMENTS : MIN_CACHED_SLABS * CACHED_ELEMENTS)) {
            return Optional.empty();
        }
        long fewest = Math.ceilDiv(largest, MAX_ELEMENTS);
        Set<Cut> computed = members.stream().map(Member::result).collect(Collectors.toSet());
        long cached = members.stream()
                .flatMap(Member::cuts)
                .filter(cut -> count(cut.value()) >= largest / 4)
                .mapToLong(cut -> count(cut.value()) / cut.runs() / (computed.contains(cut) ? MIN_RUN : MIN_INPUT_RUN))
                .reduce(largest / CACHED_ELEMENTS, Math::min);
        long slabs = tiled ? fewest : Math.max(fewest, cached);
        return Optional.of(new Slabs(List.copyOf(members), units, Math.ceilDiv(units, slabs)))
                .filter(_ -> slabs > 1);
    }

    private Place place(Value value) {
        return requireNonNull(places.get(value));
    }

    private static long count(Value value) {
        return value.type().count();
    }
}
