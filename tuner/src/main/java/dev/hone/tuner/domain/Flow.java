package dev.hone.tuner.domain;

import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.model.ElementType;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.IntFunction;

/** How the values of a program's inputs reach its indices, loops and comparisons, in one form for both languages. */
final class Flow {
    /** A value that must lie within bounds whenever the conditions let it be used. */
    record Use(FlowNode value, Bounds bounds, List<FlowNode> conditions) {}

    /** Each comes after its operands, but for those that a loop brings round. */
    final List<FlowNode> nodes = new ArrayList<>();

    final List<Use> indices = new ArrayList<>();
    final List<FlowNode> counters = new ArrayList<>();

    /** The conditions of branches and loops, and the addresses of accesses. */
    final List<FlowNode> decisions = new ArrayList<>();

    /** Whether anything is rounded to 16 bits, or a float to an integer. */
    boolean coarse;

    FlowNode add(FlowNode.Kind kind, ElementType type, FlowNode... operands) {
        return add(kind, type, List.of(operands));
    }

    FlowNode add(FlowNode.Kind kind, ElementType type, List<FlowNode> operands) {
        FlowNode node = new FlowNode(kind, type, operands);
        nodes.add(node);
        return node;
    }

    FlowNode input(int number, ElementType type) {
        FlowNode node = add(FlowNode.Kind.INPUT, type);
        node.input = number;
        return node;
    }

    FlowNode constant(ElementType type, List<Double> values) {
        FlowNode node = add(FlowNode.Kind.CONSTANT, type);
        node.values = values;
        node.limits = values.stream().map(Bounds::of).reduce(Bounds::hull).orElseThrow();
        return node;
    }

    /** One of some number of positions, which count from 0. */
    FlowNode position(long count) {
        FlowNode node = add(FlowNode.Kind.POSITION, ElementType.I64);
        node.limits = new Bounds(0, (double) count - 1);
        return node;
    }

    FlowNode counter(FlowNode start, FlowNode end) {
        FlowNode counter = add(FlowNode.Kind.COUNTER, ElementType.I64, start, end);
        counters.add(counter);
        decisions.add(counter);
        return counter;
    }

    /** @param from the type of the first operand */
    FlowNode apply(ScalarOp op, ElementType from, ElementType type, List<FlowNode> operands) {
        FlowNode first = operands.getFirst();
        FlowNode last = operands.getLast();

        return switch (op) {
            case NEGATE -> add(FlowNode.Kind.NEGATE, type, operands);
            case ABS -> add(FlowNode.Kind.ABS, type, operands);
            case ADD -> add(FlowNode.Kind.ADD, type, operands);
            case SUBTRACT ->
                add(
                        FlowNode.Kind.ADD,
                        type,
                        first,
                        add(FlowNode.Kind.NEGATE, type.isFloat() ? type : ElementType.I64, last));
            case MULTIPLY -> add(FlowNode.Kind.MULTIPLY, type, operands);
            case FUSED_MULTIPLY_ADD ->
                add(FlowNode.Kind.ADD, type, add(FlowNode.Kind.MULTIPLY, type, first, operands.get(1)), last);
            case DIVIDE, FLOOR_DIVIDE -> add(FlowNode.Kind.DIVIDE, type, operands);
            case REMAINDER -> add(FlowNode.Kind.REMAINDER, type, operands);
            case MAX, MAX_NUMBER -> add(FlowNode.Kind.MAX, type, operands);
            case MIN, MIN_NUMBER -> add(FlowNode.Kind.MIN, type, operands);
            case AND, OR, XOR ->
                first.kind == FlowNode.Kind.CONSTANT ? bits(op, type, last, first) : bits(op, type, first, last);
            case SHIFT_LEFT, SHIFT_RIGHT -> shift(op, type, first, last);
            case FLOOR, CEIL -> round(FlowNode.Kind.ROUND_DIRECTED, type, first);
            case ROUND -> round(FlowNode.Kind.ROUND_NEAREST, type, first);
            case EQUAL, NOT_EQUAL -> compare(FlowNode.Kind.EQUAL, first, last);
            case LESS -> compare(FlowNode.Kind.LESS, first, last);
            case LESS_EQUAL -> compare(FlowNode.Kind.LESS_EQUAL, first, last);
            case GREATER -> compare(FlowNode.Kind.LESS, last, first);
            case GREATER_EQUAL -> compare(FlowNode.Kind.LESS_EQUAL, last, first);
            case SELECT -> add(FlowNode.Kind.JOIN, type, operands.subList(1, 3)).controlledBy(List.of(first));
            case CAST -> cast(first, from, type);
            case BITCAST -> type.isInteger() && first.integer ? first : add(FlowNode.Kind.OTHER, type, operands);
            default -> add(FlowNode.Kind.OTHER, type, operands);
        };
    }

    private FlowNode round(FlowNode.Kind kind, ElementType type, FlowNode value) {
        coarse = true;
        return add(kind, type, value);
    }

    private FlowNode shift(ScalarOp op, ElementType type, FlowNode value, FlowNode count) {
        if (count.kind != FlowNode.Kind.CONSTANT) {
            return add(FlowNode.Kind.OTHER, type, value, count);
        }
        List<Double> factors = count.values.stream()
                .map(bits -> Math.scalb(1.0, Math.floorMod(bits.longValue(), Byte.SIZE * type.bytes())))
                .toList();
        return add(
                op == ScalarOp.SHIFT_LEFT ? FlowNode.Kind.MULTIPLY : FlowNode.Kind.DIVIDE,
                type,
                value,
                constant(type, factors));
    }

    private FlowNode bits(ScalarOp op, ElementType type, FlowNode first, FlowNode last) {
        boolean byConstant = last.kind == FlowNode.Kind.CONSTANT && last.limits.low() >= 0;
        if (type == ElementType.BOOL && op != ScalarOp.XOR) {
            return add(op == ScalarOp.AND ? FlowNode.Kind.MIN : FlowNode.Kind.MAX, type, first, last);
        }
        if (type == ElementType.BOOL && byConstant && last.limits.isPoint()) {
            return last.limits.low() == 0
                    ? first
                    : add(FlowNode.Kind.NOT, ElementType.BOOL).controlledBy(List.of(first));
        }
        if (op != ScalarOp.AND || !byConstant) {
            return add(FlowNode.Kind.BITS, type, first, last);
        }
        FlowNode masked = add(FlowNode.Kind.WRAP, type, first);
        masked.limits = new Bounds(0, last.limits.high());
        return masked;
    }

    private FlowNode compare(FlowNode.Kind kind, FlowNode left, FlowNode right) {
        return add(kind, ElementType.BOOL).controlledBy(List.of(left, right));
    }

    /** Most conversions keep every value that matters here. */
    private FlowNode cast(FlowNode value, ElementType from, ElementType to) {
        coarse |= to.isHalf() || (from.isFloat() && to.isInteger());
        if (to == ElementType.BOOL) {
            return compare(FlowNode.Kind.EQUAL, value, constant(from, List.of(0.0)));
        }
        return to.isInteger() && from.isInteger() && to.bytes() < from.bytes()
                ? add(FlowNode.Kind.WRAP, to, value)
                : value;
    }

    /** Works out what each node depends on, and its bounds given those of the inputs. */
    void propagate(IntFunction<Bounds> inputs) {
        Set<FlowNode> known = new HashSet<>();
        for (boolean changed = true; changed; ) {
            changed = false;
            for (FlowNode node : nodes) {
                Bounds bounds = node.kind == FlowNode.Kind.INPUT ? inputs.apply(node.input) : bounds(node, known);
                if (!known.add(node)) {
                    // Only a loop brings a node round again, and it may do so any number of times.
                    bounds = new Bounds(
                            bounds.low() < node.bounds.low() ? node.limits.low() : node.bounds.low(),
                            bounds.high() > node.bounds.high() ? node.limits.high() : node.bounds.high());
                    changed |= !bounds.equals(node.bounds);
                } else {
                    changed = true;
                }
                node.bounds = bounds;
                changed |= inherit(node);
            }
        }
    }

    private static boolean inherit(FlowNode node) {
        int before = node.sources.cardinality() + node.influences.cardinality() + (node.positional ? 1 : 0);
        if (node.kind == FlowNode.Kind.INPUT) {
            node.sources.set(node.input);
        }
        node.positional |= node.kind == FlowNode.Kind.POSITION || node.kind == FlowNode.Kind.COUNTER;
        for (FlowNode operand : node.operands) {
            node.sources.or(operand.sources);
            node.influences.or(operand.influences);
            node.positional |= operand.positional && node.kind != FlowNode.Kind.OTHER;
        }
        node.influences.or(node.sources);
        node.controls.forEach(control -> node.influences.or(control.influences));
        return before != node.sources.cardinality() + node.influences.cardinality() + (node.positional ? 1 : 0);
    }

    private static Bounds bounds(FlowNode node, Set<FlowNode> known) {
        List<Bounds> operands = node.operands.stream()
                .filter(known::contains)
                .map(operand -> operand.bounds)
                .toList();
        if (operands.isEmpty()) {
            return node.limits;
        }
        Bounds first = operands.getFirst();
        Bounds second = operands.getLast();
        Bounds bounds = switch (node.kind) {
            case COUNTER -> new Bounds(first.low(), Math.max(first.low(), second.high() - 1));
            case BELOW ->
                node.second().sources.isEmpty()
                        ? new Bounds(first.low(), Math.max(first.low(), Math.min(first.high(), second.high() - 1)))
                        : first;
            case ADD -> first.combine(second, Double::sum);
            case NEGATE -> first.negate();
            case ABS -> new Bounds(0, first.hull(first.negate()).high());
            case MULTIPLY -> first.combine(second, (left, right) -> left * right);
            case DIVIDE ->
                second.low() <= 0
                        ? Bounds.ALL
                        : first.combine(
                                second, (left, right) -> node.integer ? Math.floor(left / right) : left / right);
            case REMAINDER -> {
                double most = Math.max(0, second.hull(second.negate()).high() - (node.integer ? 1 : 0));
                yield new Bounds(Math.max(Math.min(first.low(), 0), -most), Math.min(Math.max(first.high(), 0), most));
            }
            case ROUND_DIRECTED, ROUND_NEAREST -> new Bounds(Math.floor(first.low()), Math.ceil(first.high()));
            case WRAP -> first;
            case BITS ->
                Math.min(first.low(), second.low()) < 0
                        ? Bounds.ALL
                        : new Bounds(0, first.hull(second).powerOfTwoAbove() - 1);
            case MIN -> first.combine(second, Math::min);
            case MAX -> first.combine(second, Math::max);
            case JOIN -> operands.stream().reduce(first, Bounds::hull);
            case INPUT, CONSTANT, POSITION, LESS, LESS_EQUAL, EQUAL, NOT, OTHER -> node.limits;
        };
        return node.limits.contains(bounds) ? bounds : node.limits;
    }
}
