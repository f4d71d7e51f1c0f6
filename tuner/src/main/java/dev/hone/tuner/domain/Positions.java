package dev.hone.tuner.domain;

import com.google.common.collect.HashBasedTable;
import com.google.common.collect.HashMultimap;
import com.google.common.collect.SetMultimap;
import com.google.common.collect.Table;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Finds the values that integer inputs may take, by following each index, loop bound and comparison with a position back
 * to them. For {@code x[2 * i + 1]} in a tensor of 10, the index lies in [0, 9], so {@code i} lies in [0, 4].
 */
final class Positions {
    /** A loop that nothing else bounds may be this long, as one that a byte counts is. */
    private static final double MAX_ITERATIONS = 1 << 16;

    /** A position in a ring buffer goes round it this often. */
    private static final double LAPS = 64;

    /** A node that is reached with more different bounds than this lies on a cycle that shifts them. */
    private static final int MAX_VISITS = 16;

    /** How binding some bounds are. An input takes those of the first kinds that it has. */
    private enum Kind {
        /** Any value outside fails the call. */
        INDEX,
        /** A branch or a clamp may keep values outside from being used. */
        GUARDED,
        /** Values outside act as those at the ends do. */
        COMPARED,
        LOOP
    }

    /** With {@code length}, negative values are left out, although they would only make a loop or a mask empty. */
    private record Demand(FlowNode node, Bounds bounds, Kind kind, boolean length) {
        Demand on(FlowNode other, Bounds narrower) {
            return new Demand(other, narrower, kind, length);
        }

        Demand guarded() {
            return kind == Kind.INDEX ? new Demand(node, bounds, Kind.GUARDED, length) : this;
        }
    }

    private final BitSet free;
    private final Table<Integer, Kind, List<Bounds>> found = HashBasedTable.create();
    private final BitSet reached = new BitSet();
    private final BitSet boundingLoops = new BitSet();
    private final BitSet lost = new BitSet();

    /** Where a clamp or a guard lets one value through. That would test little, so it serves only if it is all there is. */
    private final Map<Integer, Bounds> guardedPoints = new HashMap<>();

    /** The flow has been propagated with the free inputs at zero. */
    Positions(Flow flow, BitSet free) {
        this.free = free;
        flow.indices.forEach(use -> follow(new Demand(use.value(), use.bounds(), Kind.INDEX, false), use.conditions()));
        for (FlowNode counter : flow.counters) {
            boundingLoops.or(counter.sources);
            follow(new Demand(counter, new Bounds(0, Double.POSITIVE_INFINITY), Kind.LOOP, true), List.of());
        }
        flow.nodes.stream().filter(node -> node.kind.isComparison()).forEach(this::compare);
    }

    boolean isPosition(int input) {
        return reached.get(input);
    }

    boolean boundsLoop(int input) {
        return boundingLoops.get(input);
    }

    Optional<Bounds> of(int input) {
        List<Bounds> compared = all(input, Kind.COMPARED);
        // A window's far edge, as in `i > pos - 128`, says less of `pos` than its near edge does.
        boolean fromZero = compared.stream().anyMatch(bounds -> bounds.low() <= 0);
        return all(input, Kind.INDEX).stream()
                .reduce(Bounds::intersect)
                .or(() -> Stream.concat(
                                all(input, Kind.GUARDED).stream(),
                                compared.stream().filter(bounds -> !fromZero || bounds.low() <= 0))
                        .reduce(Bounds::hull))
                .or(() -> all(input, Kind.LOOP).stream()
                        .reduce(Bounds::hull)
                        .filter(bounds -> bounds.span() <= MAX_ITERATIONS))
                .filter(bounds -> !bounds.isEmpty())
                .or(() -> Optional.ofNullable(guardedPoints.get(input))
                        .filter(_ -> !boundsLoop(input) && !lost.get(input)));
    }

    private List<Bounds> all(int input, Kind kind) {
        return Objects.requireNonNullElse(found.get(input, kind), List.of());
    }

    private boolean isFree(FlowNode node) {
        return node.sources.intersects(free);
    }

    private void compare(FlowNode comparison) {
        for (int side = 0; side < 2; side++) {
            FlowNode own = comparison.controls.get(side);
            FlowNode other = comparison.controls.get(1 - side);
            boolean apart = !own.sources.intersects(other.sources);
            boolean known = other.bounds.span() < Integer.MAX_VALUE
                    && (own.positional || (other.positional && other.bounds.span() > 0));
            if (isFree(own) && apart && known) {
                // A length, as in `i < n`, reaches one past the last position.
                boolean past = !own.positional
                        && comparison.kind == (side == 1 ? FlowNode.Kind.LESS : FlowNode.Kind.LESS_EQUAL);
                Bounds positions = isFree(other) ? new Bounds(0, other.bounds.span()) : other.bounds;
                Bounds bounds = new Bounds(positions.low(), positions.high() + (past ? 1 : 0));
                Demand demand = new Demand(own, bounds, Kind.COMPARED, true);
                if (bounds.isPoint()) {
                    followTentatively(demand);
                } else {
                    follow(demand, List.of());
                }
            }
        }
    }

    /** A comparison with one value makes an input a position only if it also shows a range for it. */
    private void followTentatively(Demand demand) {
        BitSet positions = (BitSet) reached.clone();
        BitSet lostBefore = (BitSet) lost.clone();
        follow(demand, List.of());
        found.rowKeySet().forEach(positions::set);
        reached.and(positions);
        lost.and(lostBefore);
    }

    private void follow(Demand start, List<FlowNode> conditions) {
        SetMultimap<FlowNode, Demand> seen = HashMultimap.create();
        Deque<Demand> work = new ArrayDeque<>(List.of(start));
        while (!work.isEmpty()) {
            Demand demand = work.pop();
            FlowNode node = demand.node;
            if (!isFree(node) || !seen.put(node, demand)) {
                continue;
            }
            if (seen.get(node).size() > MAX_VISITS) {
                // What came round the cycle so far holds for its first iterations only.
                lose(start);
                return;
            }
            if (node.kind != FlowNode.Kind.INPUT) {
                work.addAll(operands(demand).toList());
            }
        }
        for (Demand demand : seen.values()) {
            if (demand.node.kind == FlowNode.Kind.INPUT) {
                boolean guarded =
                        conditions.stream().anyMatch(condition -> condition.influences.get(demand.node.input));
                note(guarded ? demand.guarded() : demand);
            }
        }
    }

    private void note(Demand demand) {
        Bounds bounds = demand.bounds.integers().intersect(demand.node.limits);
        if (demand.length && bounds.high() > 0) {
            bounds = new Bounds(Math.max(0, bounds.low()), bounds.high());
        }
        reached.set(demand.node.input);
        if (demand.kind == Kind.INDEX || bounds.span() > 0) {
            found.row(demand.node.input)
                    .computeIfAbsent(demand.kind, _ -> new ArrayList<>())
                    .add(bounds);
        } else if (demand.kind == Kind.GUARDED && bounds.isPoint()) {
            guardedPoints.merge(demand.node.input, bounds, Bounds::hull);
        }
    }

    /** The inputs behind a node are positions, and this way to their values ends here. */
    private Stream<Demand> lose(Demand demand) {
        if (demand.node.integer || demand.kind != Kind.COMPARED) {
            reached.or(demand.node.sources);
            lost.or(demand.node.sources);
        }
        return Stream.empty();
    }

    private Stream<Demand> operands(Demand demand) {
        FlowNode node = demand.node;
        Bounds bounds = node.integer ? demand.bounds.integers() : demand.bounds;
        FlowNode own = isFree(node.first()) ? node.first() : node.second();
        FlowNode other = isFree(node.first()) ? node.second() : node.first();
        return switch (node.kind) {
            case NEGATE -> Stream.of(demand.on(own, bounds.negate()));
            case ABS -> Stream.of(demand.on(own, bounds.hull(bounds.negate())));
            case JOIN ->
                node.operands.stream().map(operand -> {
                    boolean guarded =
                            node.controls.stream().anyMatch(control -> control.influences.intersects(operand.sources));
                    return (guarded ? demand.guarded() : demand).on(operand, bounds);
                });
            case MIN, MAX -> {
                Bounds unclamped = node.kind == FlowNode.Kind.MIN
                        ? new Bounds(bounds.low(), Math.min(bounds.high(), other.bounds.high()))
                        : new Bounds(Math.max(bounds.low(), other.bounds.low()), bounds.high());
                yield node.operands.stream()
                        .map(operand -> demand.guarded().on(operand, isFree(other) ? bounds : unclamped));
            }
            case COUNTER ->
                node.operands.stream()
                        .map(end -> new Demand(end, new Bounds(bounds.low(), bounds.high() + 1), demand.kind, true));
            case BELOW ->
                isFree(node.first())
                        ? Stream.of(demand.guarded().on(own, bounds))
                        : Stream.of(new Demand(own, new Bounds(bounds.low(), bounds.high() + 1), demand.kind, true))
                                .filter(_ -> other.bounds.high() > bounds.high());
            case WRAP -> bounds.contains(node.limits) ? Stream.empty() : Stream.of(demand.on(own, bounds));
            case REMAINDER -> {
                if (isFree(node.second())) {
                    yield lose(demand);
                }
                double modulus = other.bounds.high();
                yield Stream.of(
                        demand.kind == Kind.COMPARED || bounds.contains(new Bounds(0, modulus - 1))
                                ? new Demand(own, new Bounds(0, LAPS * modulus), Kind.COMPARED, true)
                                : demand.on(own, bounds));
            }
            case BITS -> bits(demand.on(own, bounds), other);
            case ROUND_DIRECTED, ROUND_NEAREST -> Stream.of(demand.on(own, bounds.integers()));
            case ADD -> addend(demand.on(own, bounds), other);
            case MULTIPLY ->
                isFree(other) || other.bounds.low() * other.bounds.high() < 0 || other.bounds.equals(Bounds.of(0))
                        ? lose(demand)
                        : Stream.of(demand.on(own, quotient(bounds, other.bounds)));
            case DIVIDE -> {
                double divisor = other.bounds.low();
                double high = node.integer ? (bounds.high() + 1) * divisor - 1 : bounds.high() * divisor;
                yield isFree(node.second()) || !other.bounds.isPoint() || divisor <= 0
                        ? lose(demand)
                        : Stream.of(demand.on(own, new Bounds(bounds.low() * divisor, high)));
            }
            case OTHER, INPUT, CONSTANT, POSITION, LESS, LESS_EQUAL, EQUAL, NOT -> lose(demand);
        };
    }

    /** The other operand changes only low bits, so the result stays in the same aligned block of some power of two. */
    private Stream<Demand> bits(Demand demand, FlowNode other) {
        Bounds result = demand.bounds;
        if (isFree(other) || other.bounds.low() < 0 || result.low() > 0) {
            return lose(demand);
        }
        double block = other.bounds.powerOfTwoAbove();
        double blocks = (result.high() + 1) / block;
        double end = block * (demand.kind == Kind.COMPARED ? Math.ceil(blocks) : Math.floor(blocks));
        return end > 0 ? Stream.of(demand.on(demand.node, new Bounds(0, end - 1))) : lose(demand);
    }

    /** The sum must stay within its bounds whatever the other addend is. In a comparison it need only reach them. */
    private Stream<Demand> addend(Demand demand, FlowNode other) {
        Bounds sum = demand.bounds;
        if (isFree(other)) {
            if (demand.kind == Kind.COMPARED) {
                return Stream.of(demand, demand.on(other, sum));
            }
            lose(demand.on(other, sum));
            return lose(demand);
        }
        Bounds always = new Bounds(sum.low() - other.bounds.low(), sum.high() - other.bounds.high());
        if (demand.kind != Kind.INDEX && !(always.span() > 0) && Double.isFinite(other.bounds.span())) {
            return Stream.of(demand.on(demand.node, sum.combine(other.bounds.negate(), Double::sum)));
        }
        return always.isEmpty() ? lose(demand) : Stream.of(demand.on(demand.node, always));
    }

    /** The values whose product with any of the factors, which share a sign, lies within the bounds. */
    private static Bounds quotient(Bounds product, Bounds factors) {
        if (factors.low() < 0) {
            return quotient(product.negate(), factors.negate());
        }
        double least = factors.low() == 0 ? factors.high() : factors.low();
        return new Bounds(
                product.low() / (product.low() > 0 ? least : factors.high()),
                product.high() / (product.high() < 0 ? least : factors.high()));
    }
}
