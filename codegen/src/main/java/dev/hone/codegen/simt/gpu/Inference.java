package dev.hone.codegen.simt.gpu;

import com.google.common.math.LongMath;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.frontend.simt.Term;
import dev.hone.frontend.simt.pass.TermFolding;
import dev.hone.model.ElementType;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.function.LongBinaryOperator;
import java.util.stream.LongStream;

/** What is known of a primitive's result, from what is known of its operands. */
final class Inference {
    private Inference() {}

    static Known of(Term.Constant constant) {
        return constant.type().isFloat()
                ? Known.any(constant.type()).withSpread(0)
                : Known.constant(TermFolding.integer(constant).orElseThrow()).wrappedTo(constant.type());
    }

    /** @param type that of the last operand */
    static Known of(ScalarOp op, ElementType type, ElementType result, List<Known> operands) {
        Known plain = Known.any(result).withSpread(operands.stream().allMatch(Known::isUniform) ? 0 : Known.VARYING);
        if (type.isFloat() || result.isFloat()) {
            return plain;
        }
        Known left = operands.getFirst();
        Known right = operands.getLast();
        // The bounds of such a u64 say nothing of its order.
        boolean ordered = type != ElementType.U64 || (left.low() >= 0 && right.low() >= 0);
        boolean shifts = right.isConstant() && right.isWithin(0, Math.min(Byte.SIZE * type.bytes() - 1, 62));
        Known known = switch (op) {
            case ADD -> sum(left, right);
            case SUBTRACT -> sum(left, product(right, Known.constant(-1)));
            case NEGATE -> product(left, Known.constant(-1));
            case MULTIPLY -> product(left, right);
            case SHIFT_LEFT -> shifts ? product(left, Known.constant(1L << right.low())) : plain;
            case SHIFT_RIGHT ->
                shifts && ordered ? quotient(left, Known.constant(1L << right.low()), Math::floorDiv, plain) : plain;
            case DIVIDE -> ordered ? quotient(left, right, (dividend, divisor) -> dividend / divisor, plain) : plain;
            case FLOOR_DIVIDE -> ordered ? quotient(left, right, Math::floorDiv, plain) : plain;
            case REMAINDER -> ordered ? remainder(left, right, plain) : plain;
            case MAX, MAX_NUMBER -> ordered ? extremum(left, right, Math::max, plain) : plain;
            case MIN, MIN_NUMBER -> ordered ? extremum(left, right, Math::min, plain) : plain;
            case AND -> conjunction(left, right, plain);
            case OR -> merged(left, right, left.low() | right.low(), plain);
            case XOR -> merged(left, right, left.low() ^ right.low(), plain);
            case LESS -> ordered ? less(left, right, false, plain) : plain;
            case GREATER -> ordered ? less(right, left, false, plain) : plain;
            case GREATER_EQUAL -> ordered ? less(left, right, true, plain) : plain;
            case LESS_EQUAL -> ordered ? less(right, left, true, plain) : plain;
            case EQUAL -> equal(left, right, false, plain);
            case NOT_EQUAL -> equal(left, right, true, plain);
            case SELECT -> chosen(left, operands.get(1), right);
            case CAST, BITCAST -> result == ElementType.BOOL ? equal(left, Known.constant(0), true, plain) : left;
            default -> plain;
        };
        return known.wrappedTo(result);
    }

    /** The values that a loop's counter has in its body. */
    static Known counter(Known start, Known stop, Known step) {
        Known stepped = start.or(sum(start, step));
        if (step.low() <= 0 || stop.high() > Long.MAX_VALUE - step.high()) {
            return stepped.unbounded(ElementType.I64);
        }
        // Only values below the stop reach the body, and those have the counter's zeros.
        long last = LongMath.saturatedSubtract(stop.high(), 1) >> stepped.zeros() << stepped.zeros();
        return stepped.between(start.low(), Math.max(start.low(), last)).wrappedTo(ElementType.I64);
    }

    /** The values with which a loop's counter is compared to its stop, which include the one that ends it. */
    static Known tested(Known start, Known stop, Known step) {
        return start.or(sum(counter(start, stop, step), step));
    }

    /** The outcome of that comparison. */
    static Known goesOn(Known start, Known stop, Known step) {
        return of(ScalarOp.LESS, ElementType.I64, ElementType.BOOL, List.of(tested(start, stop, step), stop));
    }

    private static Known sum(Known left, Known right) {
        // With nothing to carry into the bits on which the lanes agree, they still agree on them.
        int spread = right.isUniform() && right.zeros() >= left.spread()
                ? left.spread()
                : left.isUniform() && left.zeros() >= right.spread() ? right.spread() : Known.VARYING;
        return corners(left, right, LongMath::saturatedAdd, Math.min(left.zeros(), right.zeros()), spread);
    }

    private static Known product(Known left, Known right) {
        if (left.isConstant() && !right.isConstant()) {
            return product(right, left);
        }
        int spread = left.isUniform() && right.isUniform()
                ? 0
                : right.exponent() < 0 ? Known.VARYING : Math.min(left.spread() + right.exponent(), Known.VARYING);
        int zeros = Math.min(left.zeros() + right.zeros(), Long.SIZE);
        return corners(left, right, LongMath::saturatedMultiply, zeros, spread);
    }

    private static Known quotient(Known dividend, Known divisor, LongBinaryOperator divide, Known plain) {
        if (divisor.low() <= 0) {
            return plain;
        }
        int zeros = divisor.exponent() < 0 ? 0 : Math.max(0, dividend.zeros() - divisor.exponent());
        int spread = plain.spread();
        if (dividend.low() >= 0 && divisor.isConstant() && divisor.zeros() >= dividend.spread()) {
            spread = 0;
        }
        return corners(dividend, divisor, divide, zeros, spread);
    }

    private static Known remainder(Known dividend, Known divisor, Known plain) {
        if (divisor.low() <= 0) {
            return plain;
        }
        if (dividend.isConstant() && divisor.isConstant()) {
            return Known.constant(dividend.low() % divisor.low());
        }
        if (dividend.isWithin(0, divisor.low() - 1)) {
            return dividend;
        }
        long largest = divisor.high() - 1;
        return new Known(
                Math.clamp(dividend.low(), -largest, 0),
                Math.clamp(dividend.high(), 0, largest),
                Math.min(dividend.zeros(), divisor.zeros()),
                dividend.low() >= 0 && divisor.isConstant() && divisor.zeros() >= dividend.spread()
                        ? dividend.spread()
                        : plain.spread());
    }

    private static Known extremum(Known left, Known right, LongBinaryOperator choose, Known plain) {
        return new Known(
                choose.applyAsLong(left.low(), right.low()),
                choose.applyAsLong(left.high(), right.high()),
                Math.min(left.zeros(), right.zeros()),
                plain.spread());
    }

    private static Known conjunction(Known left, Known right, Known plain) {
        if (left.isConstant() && right.isConstant()) {
            return Known.constant(left.low() & right.low());
        }
        int spread = Math.max(differing(left, right), differing(right, left));
        Known bits = new Known(plain.low(), plain.high(), Math.max(left.zeros(), right.zeros()), spread);
        return left.low() < 0 && right.low() < 0
                ? bits
                : bits.between(
                        0,
                        Math.min(
                                left.low() < 0 ? Long.MAX_VALUE : left.high(),
                                right.low() < 0 ? Long.MAX_VALUE : right.high()));
    }

    /** A mask may clear all the bits in which a value's lanes differ. */
    private static int differing(Known value, Known mask) {
        return mask.zeros() >= value.spread() ? 0 : value.spread();
    }

    private static Known merged(Known left, Known right, long ofConstants, Known plain) {
        if (left.isConstant() && right.isConstant()) {
            return Known.constant(ofConstants);
        }
        Known bits = left.or(right);
        return bits.low() < 0
                ? bits.between(plain.low(), plain.high())
                : bits.between(0, Math.max(0, 2 * Long.highestOneBit(bits.high()) - 1));
    }

    private static Known less(Known left, Known right, boolean negated, Known plain) {
        if (left.high() < right.low() || left.low() >= right.high()) {
            return Known.constant((left.high() < right.low()) != negated ? 1 : 0);
        }
        return right.isUniform() && left.spread() < Known.VARYING && right.zeros() >= left.spread()
                ? plain.withSpread(0)
                : plain;
    }

    private static Known equal(Known left, Known right, boolean negated, Known plain) {
        boolean apart = left.high() < right.low() || right.high() < left.low();
        return apart || (left.isConstant() && right.isConstant()) ? Known.constant(apart == negated ? 1 : 0) : plain;
    }

    private static Known chosen(Known condition, Known whenTrue, Known whenFalse) {
        if (condition.isConstant()) {
            return condition.low() == 0 ? whenFalse : whenTrue;
        }
        return condition.isUniform()
                ? whenTrue.or(whenFalse)
                : whenTrue.or(whenFalse).withSpread(Known.VARYING);
    }

    /** For an operation that is monotonic in each operand, and saturates where it overflows. */
    private static Known corners(Known left, Known right, LongBinaryOperator operation, int zeros, int spread) {
        LongSummaryStatistics corners = LongStream.of(
                        operation.applyAsLong(left.low(), right.low()),
                        operation.applyAsLong(left.low(), right.high()),
                        operation.applyAsLong(left.high(), right.low()),
                        operation.applyAsLong(left.high(), right.high()))
                .summaryStatistics();
        Known known = new Known(corners.getMin(), corners.getMax(), zeros, spread);
        return known.isWithin(Long.MIN_VALUE + 1, Long.MAX_VALUE - 1) ? known : known.unbounded(ElementType.I64);
    }
}
