package dev.hone.codegen.simt.warp;

import static dev.hone.codegen.simt.warp.WarpFacts.VARYING;
import static dev.hone.model.ElementType.I64;

import com.google.common.collect.Lists;
import com.google.common.math.LongMath;
import dev.hone.codegen.simt.Range;
import dev.hone.codegen.simt.RangeRules;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.model.ElementType;
import java.util.List;

/** How a result varies across a warp, from how its operands do. */
public final class WarpRules {
    private WarpRules() {}

    /** The type is that of the last operand. */
    public static WarpFacts apply(ScalarOp op, ElementType type, ElementType result, List<WarpFacts> operands) {
        Range range = RangeRules.apply(op, type, result, Lists.transform(operands, WarpFacts::range));
        if (operands.stream().allMatch(WarpFacts::isUniform)) {
            return new WarpFacts(range, 0);
        }
        int spread = type.isFloat() || result.isFloat() ? VARYING : spread(op, type, result, operands);
        // Lanes that differ in the sign differ in all the bits above it.
        return new WarpFacts(range, spread < Byte.SIZE * result.bytes() ? spread : VARYING);
    }

    private static int spread(ScalarOp op, ElementType type, ElementType result, List<WarpFacts> operands) {
        WarpFacts left = operands.getFirst();
        WarpFacts right = operands.getLast();
        return switch (op) {
            case ADD -> isAbove(right, left) ? left.spread() : isAbove(left, right) ? right.spread() : VARYING;
            case SUBTRACT -> isAbove(right, left) ? left.spread() : VARYING;
            case MULTIPLY -> Math.min(scaled(left, right.range()), scaled(right, left.range()));
            case SHIFT_LEFT -> scaled(left, right.range().shiftFactor(type));
            case SHIFT_RIGHT -> sharesQuotient(left, right.range().shiftFactor(type)) ? 0 : VARYING;
            case DIVIDE, FLOOR_DIVIDE -> sharesQuotient(left, right.range()) ? 0 : VARYING;
            case REMAINDER ->
                sharesQuotient(left, right.range())
                                || (right.range().low() > 0
                                        && left.range()
                                                .isWithin(0, right.range().low() - 1))
                        ? left.spread()
                        : VARYING;
            case AND -> Math.max(masked(left, right.range()), masked(right, left.range()));
            case OR, XOR -> Math.max(left.spread(), right.spread());
            case LESS, GREATER_EQUAL -> left.spread() < VARYING && isAbove(right, left) ? 0 : VARYING;
            case GREATER, LESS_EQUAL -> right.spread() < VARYING && isAbove(left, right) ? 0 : VARYING;
            case SELECT -> selected(left, operands.get(1), right);
            case CAST, BITCAST -> result == ElementType.BOOL ? VARYING : left.spread();
            default -> VARYING;
        };
    }

    /** Whether the lanes agree on one value, and it has no bit among those in which they differ on another. */
    private static boolean isAbove(WarpFacts upper, WarpFacts lower) {
        return upper.isUniform() && upper.range().zeros() >= lower.spread();
    }

    private static int scaled(WarpFacts value, Range factor) {
        return factor.exponent() < 0 ? VARYING : value.spread() + factor.exponent();
    }

    private static boolean sharesQuotient(WarpFacts dividend, Range divisor) {
        return dividend.range().low() >= 0
                && divisor.isConstant()
                && divisor.low() > 0
                && divisor.zeros() >= dividend.spread();
    }

    /** A mask may clear all the bits in which a value's lanes differ. */
    private static int masked(WarpFacts value, Range mask) {
        return mask.zeros() >= value.spread() ? 0 : value.spread();
    }

    private static int selected(WarpFacts condition, WarpFacts whenTrue, WarpFacts whenFalse) {
        if (condition.range().isConstant()) {
            return (condition.range().low() == 0 ? whenFalse : whenTrue).spread();
        }
        return condition.isUniform() ? Math.max(whenTrue.spread(), whenFalse.spread()) : VARYING;
    }

    /** The values that a loop's counter has in its body. */
    public static WarpFacts counter(WarpFacts start, WarpFacts stop, WarpFacts step) {
        Range range = start.range().union(sum(start, step).range());
        // Lanes that take different steps drift further apart with each.
        int spread = isAbove(step, start) ? start.spread() : VARYING;
        if (step.range().low() <= 0
                || stop.range().high() > Long.MAX_VALUE - step.range().high()) {
            return new WarpFacts(range.unbounded(I64), spread);
        }
        // Only values below the stop reach the body, and those have the counter's zeros.
        long last = LongMath.saturatedSubtract(stop.range().high(), 1) >> range.zeros() << range.zeros();
        return new WarpFacts(
                range.between(start.range().low(), Math.max(start.range().low(), last)), spread);
    }

    /** The values with which a loop's counter is compared to its stop, which include the one that ends it. */
    public static WarpFacts tested(WarpFacts start, WarpFacts stop, WarpFacts step) {
        return start.union(sum(counter(start, stop, step), step));
    }

    /** The outcome of that comparison. */
    public static WarpFacts condition(WarpFacts start, WarpFacts stop, WarpFacts step) {
        return apply(ScalarOp.LESS, I64, ElementType.BOOL, List.of(tested(start, stop, step), stop));
    }

    private static WarpFacts sum(WarpFacts left, WarpFacts right) {
        return apply(ScalarOp.ADD, I64, I64, List.of(left, right));
    }
}
