package dev.hone.codegen.simt.cpu;

import dev.hone.frontend.simt.Geometry;
import dev.hone.frontend.simt.Register;
import dev.hone.frontend.simt.Term;
import dev.hone.model.ElementType;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/**
 * Works out the facts of terms from those of their registers. Where a term is affine and not constant, so are its
 * operands, and its first lane is the primitive of their first lanes.
 *
 * @param addressing whether to take it that no i32 wraps between two lanes, which would put one of them 2^31 elements
 *     before its buffer
 */
record TermFacts(Geometry geometry, int lanes, boolean addressing, Function<Register, Facts> registers) {
    Facts of(Term term) {
        return switch (term) {
            case Register register -> registers.apply(register);
            case Term.Constant(ElementType type, long bits) -> constant(type, bits);
            case Term.ThreadIndex _ ->
                Facts.UNIFORM
                        .withStride(lanes == 1 ? 0 : 1)
                        .withMultiple(lanes)
                        .between(0, Math.ceilDiv(geometry.threads(), lanes) * lanes - 1);
            case Term.BlockIndex(int axis) ->
                Facts.UNIFORM.between(0, geometry.grid().get(axis) - 1);
            case Term.Apply apply -> {
                List<Facts> operands = new ArrayList<>();
                for (Term operand : apply.operands()) {
                    operands.add(of(operand));
                }
                yield apply(apply, operands);
            }
        };
    }

    private static Facts constant(ElementType type, long bits) {
        if (type.isFloat()) {
            return Facts.UNIFORM;
        }
        int unused = type == ElementType.BOOL ? 63 : 64 - 8 * type.bytes();
        return Facts.constant(type.isSigned() ? bits << unused >> unused : bits << unused >>> unused)
                .wrappedTo(type);
    }

    private Facts apply(Term.Apply apply, List<Facts> operands) {
        Facts plain = operands.stream().allMatch(Facts::isUniform) ? Facts.UNIFORM : Facts.VARYING;
        ElementType type = apply.operands().getLast().type();
        if (type.isFloat() || apply.type().isFloat()) {
            return plain;
        }
        Facts left = operands.getFirst();
        Facts right = operands.getLast();
        long power =
                right.isConstant() && right.low() >= 0 && right.low() < 8L * type.bytes() - 1 ? 1L << right.low() : 0;
        long divisor = right.isConstant() ? right.low() : 0;
        Facts facts = switch (apply.op()) {
            case ADD -> left.plus(right);
            case SUBTRACT -> left.plus(right.times(Facts.constant(-1)));
            case NEGATE -> left.times(Facts.constant(-1));
            case MULTIPLY -> left.times(right);
            case SHIFT_LEFT -> power > 0 ? left.times(Facts.constant(power)) : plain;
            case SHIFT_RIGHT -> quotient(left, power, plain);
            case DIVIDE, FLOOR_DIVIDE -> quotient(left, divisor, plain);
            case REMAINDER -> remainder(left, divisor, plain);
            case AND -> masked(left, divisor, plain);

            case MAX, MIN, MAX_NUMBER, MIN_NUMBER ->
                plain.between(Math.min(left.low(), right.low()), Math.max(left.high(), right.high()));
            case LESS -> less(type, left, right, false, plain);
            case GREATER -> less(type, right, left, false, plain);
            case GREATER_EQUAL -> less(type, left, right, true, plain);
            case LESS_EQUAL -> less(type, right, left, true, plain);
            case CAST, BITCAST -> converted(left, type, apply.type(), plain);
            default -> plain;
        };
        return facts.wrappedTo(apply.type());
    }

    private Facts quotient(Facts dividend, long divisor, Facts plain) {
        if (divisor <= 0 || dividend.low() < 0) {
            return plain;
        }
        Facts quotient = dividend.staysInGroup(Long.lowestOneBit(divisor), lanes)
                ? Facts.UNIFORM
                : dividend.isAffine() && dividend.stride().getAsLong() % divisor == 0
                        ? Facts.UNIFORM.withStride(dividend.stride().getAsLong() / divisor)
                        : plain;
        return quotient.withMultiple(Long.bitCount(divisor) == 1 ? Math.max(1, dividend.multiple() / divisor) : 1)
                .between(dividend.low() / divisor, dividend.high() / divisor);
    }

    private Facts remainder(Facts dividend, long divisor, Facts plain) {
        if (divisor <= 0 || dividend.low() < 0) {
            return plain;
        }
        if (dividend.high() < divisor) {
            return dividend;
        }
        long group = Long.lowestOneBit(divisor);
        Facts remainder = dividend.staysInGroup(group, lanes)
                ? dividend
                : dividend.isAffine() && dividend.stride().getAsLong() % divisor == 0 ? Facts.UNIFORM : plain;
        return remainder.withMultiple(Math.min(group, dividend.multiple())).between(0, divisor - 1);
    }

    /** A mask of low bits gives a remainder, and one of high bits rounds down, as to the first thread of a warp. */
    private Facts masked(Facts value, long mask, Facts plain) {
        if (mask > 0 && Long.bitCount(mask + 1) == 1) {
            return remainder(value, mask + 1, plain);
        }
        if (mask >= 0 || Long.bitCount(-mask) != 1 || !value.staysInGroup(-mask, lanes)) {
            return plain;
        }
        Facts rounded = Facts.UNIFORM.withMultiple(Math.max(-mask, value.multiple()));
        return value.isBounded() ? rounded.between(value.low() & mask, value.high() & mask) : rounded;
    }

    private Facts less(ElementType type, Facts left, Facts right, boolean negated, Facts plain) {
        if (left.isBounded() && right.isBounded()) {
            if (left.high() < right.low() || left.low() >= right.high()) {
                return Facts.constant((left.high() < right.low()) != negated ? 1 : 0);
            }
            if (left.isAffine() && left.stride().equals(right.stride())) {
                return Facts.UNIFORM;
            }
        }
        return right.isUniform() && left.staysInGroup(Math.min(right.multiple(), half(type)), lanes)
                ? Facts.UNIFORM
                : plain;
    }

    private Facts converted(Facts value, ElementType from, ElementType to, Facts plain) {
        if (to == ElementType.BOOL || from == ElementType.BOOL) {
            return plain;
        }
        boolean keepsStride = value.isBounded()
                || value.isUniform()
                || to.bytes() <= from.bytes()
                || value.staysInGroup(half(from), lanes)
                || (addressing && from == ElementType.I32);
        return keepsStride ? value : plain;
    }

    /** A power of two at whose multiples alone a value of the type wraps. */
    private static long half(ElementType type) {
        return 1L << Math.min(8 * type.bytes() - 1, 32);
    }
}
