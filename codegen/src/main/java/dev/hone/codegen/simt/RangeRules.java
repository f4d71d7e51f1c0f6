package dev.hone.codegen.simt;

import com.google.common.math.LongMath;
import com.google.common.primitives.Longs;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.model.ElementType;
import java.util.List;
import java.util.function.LongBinaryOperator;

/** The range of an operation's result, from those of its operands. */
public final class RangeRules {
    private static final Range ANY = Range.any(ElementType.I64);

    private RangeRules() {}

    /** The type is that of the last operand. */
    public static Range apply(ScalarOp op, ElementType type, ElementType result, List<Range> operands) {
        if (type.isFloat() || result.isFloat()) {
            return Range.any(result);
        }
        Range left = operands.getFirst();
        Range right = operands.getLast();
        boolean ordered = areOrdered(type, left, right);
        Range exact = switch (op) {
            case ADD -> sum(left, right);
            case SUBTRACT -> sum(left, negated(right));
            case NEGATE -> negated(left);
            case ABS -> ordered ? extremum(left, negated(left), Math::max) : ANY;
            case MULTIPLY -> product(left, right);
            case SHIFT_LEFT -> product(left, right.shiftFactor(type));
            case SHIFT_RIGHT -> ordered ? quotient(left, right.shiftFactor(type), Math::floorDiv) : ANY;
            case DIVIDE -> ordered ? quotient(left, right, (dividend, divisor) -> dividend / divisor) : ANY;
            case FLOOR_DIVIDE -> ordered ? quotient(left, right, Math::floorDiv) : ANY;
            case REMAINDER -> ordered ? remainder(left, right) : ANY;
            case MAX, MAX_NUMBER -> ordered ? extremum(left, right, Math::max) : ANY;
            case MIN, MIN_NUMBER -> ordered ? extremum(left, right, Math::min) : ANY;
            case AND -> and(left, right);
            case OR -> merged(left, right, left.low() | right.low());
            case XOR -> merged(left, right, left.low() ^ right.low());
            case LESS -> ordered ? less(left, right, false) : ANY;
            case GREATER -> ordered ? less(right, left, false) : ANY;
            case GREATER_EQUAL -> ordered ? less(left, right, true) : ANY;
            case LESS_EQUAL -> ordered ? less(right, left, true) : ANY;
            case EQUAL -> equal(left, right, false);
            case NOT_EQUAL -> equal(left, right, true);
            case SELECT -> left.isConstant() ? operands.get(left.low() == 0 ? 2 : 1) : right.union(operands.get(1));
            case CAST, BITCAST -> result == ElementType.BOOL ? equal(left, Range.constant(0), true) : left;
            default -> ANY;
        };
        return exact.wrappedTo(result);
    }

    /** The bounds of a u64 that may exceed every long say nothing of its order. */
    private static boolean areOrdered(ElementType type, Range left, Range right) {
        return type != ElementType.U64 || (left.low() >= 0 && right.low() >= 0);
    }

    private static Range sum(Range left, Range right) {
        return corners(left, right, LongMath::saturatedAdd, Math.min(left.zeros(), right.zeros()));
    }

    private static Range negated(Range value) {
        return product(value, Range.constant(-1));
    }

    private static Range product(Range left, Range right) {
        return corners(left, right, LongMath::saturatedMultiply, left.zeros() + right.zeros());
    }

    private static Range quotient(Range dividend, Range divisor, LongBinaryOperator divide) {
        int zeros = divisor.exponent() < 0 ? 0 : Math.max(0, dividend.zeros() - divisor.exponent());
        return divisor.low() <= 0 ? ANY : corners(dividend, divisor, divide, zeros);
    }

    private static Range remainder(Range dividend, Range divisor) {
        if (divisor.low() <= 0) {
            return ANY;
        }
        if (dividend.isConstant() && divisor.isConstant()) {
            return Range.constant(dividend.low() % divisor.low());
        }
        if (dividend.isWithin(0, divisor.low() - 1)) {
            return dividend;
        }
        long largest = divisor.high() - 1;
        return new Range(
                Math.clamp(dividend.low(), -largest, 0),
                Math.clamp(dividend.high(), 0, largest),
                Math.min(dividend.zeros(), divisor.zeros()));
    }

    private static Range extremum(Range left, Range right, LongBinaryOperator choose) {
        return left.union(right)
                .between(choose.applyAsLong(left.low(), right.low()), choose.applyAsLong(left.high(), right.high()));
    }

    private static Range and(Range left, Range right) {
        int zeros = Math.max(left.zeros(), right.zeros());
        // A mask of all the high bits rounds down, which keeps the order.
        if (right.isConstant() && (left.isConstant() || Long.bitCount(-right.low()) == 1)) {
            return new Range(left.low() & right.low(), left.high() & right.low(), zeros);
        }
        long high = Math.min(
                left.low() < 0 ? Long.MAX_VALUE : left.high(), right.low() < 0 ? Long.MAX_VALUE : right.high());
        return new Range(left.low() < 0 && right.low() < 0 ? Long.MIN_VALUE : 0, high, zeros);
    }

    private static Range merged(Range left, Range right, long ofConstants) {
        if (left.isConstant() && right.isConstant()) {
            return Range.constant(ofConstants);
        }
        Range bits = left.union(right);
        return bits.low() < 0
                ? bits.unbounded(ElementType.I64)
                : bits.between(0, Math.max(0, 2 * Long.highestOneBit(bits.high()) - 1));
    }

    private static Range less(Range left, Range right, boolean negated) {
        boolean always = left.high() < right.low();
        return always || left.low() >= right.high() ? Range.constant(always != negated ? 1 : 0) : ANY;
    }

    private static Range equal(Range left, Range right, boolean negated) {
        boolean apart = left.high() < right.low() || right.high() < left.low();
        return apart || (left.isConstant() && right.isConstant()) ? Range.constant(apart == negated ? 1 : 0) : ANY;
    }

    /** For an operation that is monotonic in each operand, and saturates where it overflows. */
    private static Range corners(Range left, Range right, LongBinaryOperator operation, int zeros) {
        long[] corners = {
            operation.applyAsLong(left.low(), right.low()),
            operation.applyAsLong(left.low(), right.high()),
            operation.applyAsLong(left.high(), right.low()),
            operation.applyAsLong(left.high(), right.high())
        };
        long low = Longs.min(corners);
        long high = Longs.max(corners);
        return low > Long.MIN_VALUE && high < Long.MAX_VALUE
                ? new Range(low, high, zeros)
                : new Range(Long.MIN_VALUE, Long.MAX_VALUE, zeros);
    }
}
