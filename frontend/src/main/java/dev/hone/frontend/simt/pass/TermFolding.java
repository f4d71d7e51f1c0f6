package dev.hone.frontend.simt.pass;

import dev.hone.frontend.ave.form.SimtBuilder;
import dev.hone.frontend.simt.Primitive;
import dev.hone.frontend.simt.Term;
import dev.hone.model.ElementType;
import dev.hone.model.Elements;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.OptionalLong;

/** Computes a primitive whose operands are constants, and drops integer operands that change nothing. */
public final class TermFolding {
    private static final double EXACT_INTEGERS = 0x1p53;

    private TermFolding() {}

    /** The value of a constant integer or bool. A u64 above 2^63 reads as negative. */
    public static OptionalLong integer(Term term) {
        if (!(term instanceof Term.Constant(ElementType type, long bits)) || type.isFloat()) {
            return OptionalLong.empty();
        }
        return OptionalLong.of(cell(type, bits).integer(0));
    }

    public static double real(Term.Constant constant) {
        return cell(constant.type(), constant.bits()).get(0);
    }

    public static boolean is(Term term, long value) {
        return integer(term).equals(OptionalLong.of(value));
    }

    public static Term fold(Term.Apply apply) {
        List<Term> operands = apply.operands();
        if (apply.primitive() == Primitive.SELECT) {
            return is(operands.getFirst(), 1) ? operands.get(1) : is(operands.getFirst(), 0) ? operands.get(2) : apply;
        }
        if (!(operands.getFirst() instanceof Term.Constant left)
                || !(operands.getLast() instanceof Term.Constant right)) {
            return withoutIdentity(apply);
        }
        if (apply.primitive() == Primitive.BITCAST) {
            return wrapped(apply.type(), left.bits());
        }
        return left.type().isFloat()
                ? reals(apply, real(left), real(right))
                : integers(
                        apply,
                        left.type(),
                        integer(left).orElseThrow(),
                        integer(right).orElseThrow());
    }

    private static Term withoutIdentity(Term.Apply apply) {
        Term left = apply.operands().getFirst();
        Term right = apply.operands().getLast();
        long ones = integer(wrapped(apply.type(), -1)).orElse(-1);
        return switch (apply.primitive()) {
            case ADD, XOR -> is(left, 0) ? right : is(right, 0) ? left : apply;
            case SUBTRACT, SHIFT_LEFT, SHIFT_RIGHT -> is(right, 0) ? left : apply;
            case DIVIDE, FLOOR_DIVIDE -> is(right, 1) ? left : apply;
            case MULTIPLY -> is(left, 1) || is(right, 0) ? right : is(right, 1) || is(left, 0) ? left : apply;
            case AND -> is(left, ones) || is(right, 0) ? right : is(right, ones) || is(left, 0) ? left : apply;
            case OR -> is(left, 0) || is(right, ones) ? right : is(right, 0) || is(left, ones) ? left : apply;
            default -> apply;
        };
    }

    /** An undefined result is still a constant, so that a static expression is one in a branch that is not taken. */
    private static Term integers(Term.Apply apply, ElementType type, long left, long right) {
        boolean signed = type.isSigned();
        int order = signed ? Long.compare(left, right) : Long.compareUnsigned(left, right);
        long divisor = right == 0 ? 1 : right;
        int distance = (int) right & (8 * type.bytes() - 1);
        ElementType result = apply.type();
        if (result.isFloat()) {
            boolean isExact = (signed || left >= 0) && Math.abs((double) left) < EXACT_INTEGERS;
            return isExact ? Term.of(result, left) : apply;
        }
        return wrapped(
                result,
                switch (apply.primitive()) {
                    case NEGATE -> -left;
                    case ADD -> left + right;
                    case SUBTRACT -> left - right;
                    case MULTIPLY -> left * right;
                    case DIVIDE -> signed ? left / divisor : Long.divideUnsigned(left, divisor);
                    case FLOOR_DIVIDE -> signed ? Math.floorDiv(left, divisor) : Long.divideUnsigned(left, divisor);
                    case REMAINDER -> signed ? left % divisor : Long.remainderUnsigned(left, divisor);
                    case MAX -> order > 0 ? left : right;
                    case MIN -> order < 0 ? left : right;
                    case AND -> left & right;
                    case OR -> left | right;
                    case XOR -> left ^ right;
                    case SHIFT_LEFT -> left << distance;
                    case SHIFT_RIGHT -> signed ? left >> distance : left >>> distance;
                    case CONVERT -> result == ElementType.BOOL && left != 0 ? 1 : left;
                    default -> holds(apply.primitive(), order) ? 1 : 0;
                });
    }

    /** An f64 has more than twice the precision of the narrower floats, so rounding twice changes none of these. */
    private static Term reals(Term.Apply apply, double left, double right) {
        ElementType result = apply.type();
        if (Double.isNaN(left) || Double.isNaN(right)) {
            return apply;
        }
        return switch (apply.primitive()) {
            case NEGATE -> Term.of(result, -left);
            case ADD -> Term.of(result, left + right);
            case SUBTRACT -> Term.of(result, left - right);
            case MULTIPLY -> Term.of(result, left * right);
            case DIVIDE -> Term.of(result, left / right);
            case EQUAL, NOT_EQUAL, LESS, LESS_EQUAL, GREATER, GREATER_EQUAL ->
                holds(apply.primitive(), left < right ? -1 : left > right ? 1 : 0)
                        ? SimtBuilder.TRUE
                        : SimtBuilder.FALSE;
            case CONVERT ->
                result.isFloat()
                        ? Term.of(result, left)
                        : result.isInteger()
                                        && left >= result.minimum().doubleValue()
                                        && left
                                                < Math.min(
                                                        EXACT_INTEGERS,
                                                        result.maximum().doubleValue())
                                ? wrapped(result, (long) left)
                                : apply;
            default -> apply;
        };
    }

    private static boolean holds(Primitive comparison, int order) {
        return switch (comparison) {
            case EQUAL -> order == 0;
            case NOT_EQUAL -> order != 0;
            case LESS -> order < 0;
            case LESS_EQUAL -> order <= 0;
            case GREATER -> order > 0;
            case GREATER_EQUAL -> order >= 0;
            default -> throw new IllegalArgumentException(comparison + " is no comparison");
        };
    }

    private static Term wrapped(ElementType type, long bits) {
        Elements cell = cell(type, type == ElementType.BOOL ? bits & 1 : bits);
        return new Term.Constant(type, type.isFloat() ? cell.bits(0) : cell.integer(0));
    }

    private static Elements cell(ElementType type, long bits) {
        Elements cell = new Elements(type, MemorySegment.ofArray(new long[1]));
        cell.setBits(0, bits);
        return cell;
    }
}
