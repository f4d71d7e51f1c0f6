package dev.hone.codegen.simt.cpu;

import static dev.hone.codegen.simt.cpu.LaneFacts.uniform;

import com.google.common.collect.Lists;
import dev.hone.codegen.simt.Range;
import dev.hone.codegen.simt.RangeRules;
import dev.hone.frontend.simt.Term;
import dev.hone.model.ElementType;
import java.util.List;

/**
 * How a result varies across a vector of threads, from how its operands do. Where a term is affine and not constant, so
 * are its operands, and its first lane is the operation on their first lanes.
 *
 * @param type that of the last operand
 * @param unknown what holds of the result if no rule applies
 */
record LaneRules(int lanes, ElementType type, LaneFacts unknown) {
    static LaneFacts apply(int lanes, Term.Apply apply, List<LaneFacts> operands) {
        ElementType type = apply.operands().getLast().type();
        Range range = RangeRules.apply(apply.op(), type, apply.type(), Lists.transform(operands, LaneFacts::range));
        LaneFacts unknown =
                operands.stream().allMatch(LaneFacts::isUniform) ? uniform(range) : LaneFacts.varying(range);
        return type.isInteger() && !apply.type().isFloat() && operands.stream().allMatch(LaneFacts::isAffine)
                ? new LaneRules(lanes, type, unknown).ofAffine(apply, operands.getFirst(), operands.getLast())
                : unknown;
    }

    private LaneFacts ofAffine(Term.Apply apply, LaneFacts left, LaneFacts right) {
        return switch (apply.op()) {
            case ADD -> affine(stride(left) + stride(right), Math.min(left.multiple(), right.multiple()));
            case SUBTRACT -> affine(stride(left) - stride(right), Math.min(left.multiple(), right.multiple()));
            case NEGATE -> affine(-stride(left), left.multiple());
            case MULTIPLY ->
                right.isUniform() && !left.range().isConstant() ? product(left, right) : product(right, left);
            case SHIFT_LEFT ->
                right.isUniform() ? product(left, uniform(right.range().shiftFactor(type))) : unknown;
            case SHIFT_RIGHT -> quotient(left, constant(right.range().shiftFactor(type)));
            case DIVIDE, FLOOR_DIVIDE -> quotient(left, constant(right.range()));
            case REMAINDER -> remainder(left, constant(right.range()));
            case AND -> masked(left, constant(right.range()));
            case LESS, GREATER_EQUAL -> less(left, right);
            case GREATER, LESS_EQUAL -> less(right, left);
            case CAST, BITCAST -> cast(left, apply.type());
            default -> unknown;
        };
    }

    private LaneFacts product(LaneFacts value, LaneFacts factor) {
        boolean small = factor.range().isConstant() && factor.range().isWithin(-LaneFacts.LIMIT, LaneFacts.LIMIT);
        return small || (value.isUniform() && factor.isUniform())
                ? affine(stride(value) * constant(factor.range()), value.multiple() * factor.multiple())
                : unknown;
    }

    private LaneFacts quotient(LaneFacts dividend, long divisor) {
        if (divisor <= 0 || dividend.range().low() < 0) {
            return unknown;
        }
        long multiple = Long.bitCount(divisor) == 1 ? Math.max(1, dividend.multiple() / divisor) : 1;
        if (dividend.staysInGroup(Long.lowestOneBit(divisor), lanes)) {
            return affine(0, multiple);
        }
        return stepsBy(dividend, divisor) ? affine(stride(dividend) / divisor, multiple) : unknown;
    }

    private LaneFacts remainder(LaneFacts dividend, long divisor) {
        if (divisor <= 0 || dividend.range().low() < 0) {
            return unknown;
        }
        if (dividend.range().high() < divisor) {
            return affine(stride(dividend), dividend.multiple());
        }
        long group = Long.lowestOneBit(divisor);
        long multiple = Math.min(group, dividend.multiple());
        if (dividend.staysInGroup(group, lanes)) {
            return affine(stride(dividend), multiple);
        }
        return stepsBy(dividend, divisor) ? affine(0, multiple) : unknown;
    }

    private boolean stepsBy(LaneFacts value, long divisor) {
        return value.hasExactStride(type) && stride(value) % divisor == 0;
    }

    /** A mask of low bits gives a remainder, and one of high bits rounds down, as to the first thread of a warp. */
    private LaneFacts masked(LaneFacts value, long mask) {
        if (mask > 0 && Long.bitCount(mask + 1) == 1) {
            return remainder(value, mask + 1);
        }
        return mask < 0 && Long.bitCount(-mask) == 1 && value.staysInGroup(-mask, lanes)
                ? affine(0, Math.max(-mask, value.multiple()))
                : unknown;
    }

    private LaneFacts less(LaneFacts left, LaneFacts right) {
        boolean inStep = left.hasExactStride(type) && right.hasExactStride(type) && stride(left) == stride(right);
        return inStep || (right.isUniform() && left.staysInGroup(Math.min(right.multiple(), half()), lanes))
                ? affine(0, 1)
                : unknown;
    }

    private LaneFacts cast(LaneFacts value, ElementType to) {
        boolean keepsStride =
                to.bytes() <= type.bytes() || value.hasExactStride(type) || value.staysInGroup(half(), lanes);
        return to != ElementType.BOOL && keepsStride ? affine(stride(value), value.multiple()) : unknown;
    }

    /** A power of two at whose multiples alone a value of the type wraps. */
    private long half() {
        return 1L << Math.min(Byte.SIZE * type.bytes() - 1, Integer.SIZE);
    }

    private LaneFacts affine(long stride, long multiple) {
        return LaneFacts.affine(unknown.range(), stride, multiple);
    }

    private static long stride(LaneFacts affine) {
        return affine.stride().getAsLong();
    }

    /** 0 if it is not constant. */
    private static long constant(Range range) {
        return range.isConstant() ? range.low() : 0;
    }
}
