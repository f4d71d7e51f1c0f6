package dev.hone.tuner.domain;

import com.google.common.collect.HashMultimap;
import com.google.common.collect.LinkedHashMultimap;
import com.google.common.collect.SetMultimap;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Finds the values of each input at which a program may change course, by following each constant that is compared with,
 * clamps or cancels a value back to the inputs. For {@code x / 4 > 10}, that is 40.
 */
final class Thresholds {
    private static final int MAX_PER_INPUT = 256;

    private record Point(FlowNode node, double value) {}

    private final SetMultimap<Integer, Double> exact = LinkedHashMultimap.create();

    /** Constants that meet a function of the input that cannot be undone. */
    private final SetMultimap<Integer, Double> rough = LinkedHashMultimap.create();

    private final SetMultimap<FlowNode, Double> seen = HashMultimap.create();

    /** The flow has been propagated. */
    Thresholds(Flow flow) {
        for (FlowNode node : flow.nodes) {
            jumps(node).forEach(value -> follow(node.first(), value, false));
            List<FlowNode> sides = node.kind.isComparison() ? node.controls : node.operands;
            for (int side = 0; side < 2 && sides.size() == 2; side++) {
                FlowNode own = sides.get(side);
                for (double constant : constants(sides.get(1 - side))) {
                    // Between integers, the half says which two lie on either side.
                    double half = own.integer ? 0.5 : 0;
                    switch (node.kind) {
                        case LESS -> follow(own, side == 0 ? constant - half : constant + half, true);
                        case LESS_EQUAL -> follow(own, side == 0 ? constant + half : constant - half, true);
                        case MIN -> follow(own, constant + half, true);
                        case MAX -> follow(own, constant - half, true);
                        case EQUAL -> follow(own, constant, true);
                        case ADD -> follow(own, node.integer ? Double.NaN : -constant, false);
                        default -> {}
                    }
                }
            }
        }
    }

    /** For an integer, one that ends in a half lies between two values. */
    Set<Double> exact(int input) {
        return exact.get(input);
    }

    List<Double> all(int input) {
        return Stream.concat(exact.get(input).stream(), rough.get(input).stream())
                .distinct()
                .limit(MAX_PER_INPUT)
                .toList();
    }

    /** Some values of its operand at which a rounding jumps: of both signs, and ties that go down and up. */
    private static List<Double> jumps(FlowNode node) {
        return switch (node.kind) {
            case ROUND_DIRECTED -> List.of(-1.0, 1.0);
            case ROUND_NEAREST -> List.of(-2.5, -1.5, -0.5, 0.5, 1.5, 2.5);
            default -> List.of();
        };
    }

    private static List<Double> constants(FlowNode node) {
        if (!node.sources.isEmpty() || node.positional || node.kind == FlowNode.Kind.OTHER) {
            return List.of();
        }
        return node.kind == FlowNode.Kind.CONSTANT
                ? node.values.subList(0, Math.min(node.values.size(), MAX_PER_INPUT))
                : node.bounds.equals(node.limits) ? List.of() : List.of(node.bounds.low(), node.bounds.high());
    }

    private void follow(FlowNode start, double constant, boolean evenRoughly) {
        Deque<Point> work = new ArrayDeque<>(List.of(new Point(start, constant)));
        while (!work.isEmpty()) {
            Point point = work.pop();
            FlowNode node = point.node;
            double value = point.value + 0.0;
            if (node.kind == FlowNode.Kind.INPUT && Double.isFinite(value)) {
                exact.put(node.input, value);
            } else if (!node.sources.isEmpty()
                    && Double.isFinite(value)
                    && (node.equals(start) || seen.get(node).size() < MAX_PER_INPUT)
                    && seen.put(node, value)) {
                List<Point> operands = undo(node, value);
                work.addAll(operands);
                if (operands.isEmpty() && evenRoughly) {
                    node.sources.stream().forEach(input -> rough.put(input, value));
                }
            }
        }
    }

    private static List<Point> undo(FlowNode node, double value) {
        boolean first = !node.first().sources.isEmpty();
        FlowNode own = first ? node.first() : node.second();
        FlowNode other = first ? node.second() : node.first();
        boolean byConstant = other.sources.isEmpty() && other.bounds.isPoint();
        double constant = other.bounds.low();
        return switch (node.kind) {
            case NEGATE -> List.of(new Point(own, -value));
            case ABS -> List.of(new Point(own, value), new Point(own, -value));
            case WRAP, BELOW, ROUND_DIRECTED, ROUND_NEAREST -> List.of(new Point(node.first(), value));
            case JOIN, MIN, MAX ->
                node.operands.stream().map(operand -> new Point(operand, value)).toList();
            case ADD -> byConstant ? List.of(new Point(own, value - constant)) : List.of();
            case MULTIPLY ->
                byConstant
                        ? List.of(new Point(own, value / constant))
                        : own.equals(other)
                                ? List.of(new Point(own, Math.sqrt(value)), new Point(own, -Math.sqrt(value)))
                                : List.of();
            case DIVIDE ->
                byConstant && first
                        ? List.of(new Point(own, node.integer ? Math.ceil(value) * constant - 0.5 : value * constant))
                        : List.of();
            default -> List.of();
        };
    }
}
