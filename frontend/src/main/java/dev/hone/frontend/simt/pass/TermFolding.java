package dev.hone.frontend.simt.pass;

import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.frontend.simt.Term;
import dev.hone.model.ElementType;
import dev.hone.model.Elements;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.OptionalLong;

/** Computes an operation whose operands are constants, and drops integer operands that change nothing. */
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
        if (apply.op() == ScalarOp.SELECT) {
            return is(operands.getFirst(), 1) ? operands.get(1) : is(operands.getFirst(), 0) ? operands.get(2) : apply;
        }
        if (!(operands.getFirst() instanceof Term.Constant left)
                || !(operands.getLast() instanceof Term.Constant right)) {
            return withoutIdentity(apply);
        }
        if (apply.op() == ScalarOp.BITCAST) {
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
        return switch (apply.op()) {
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
        return switch (apply.op()) {
            case NEGATE -> wrapped(result, -left);
            case ADD -> wrapped(result, left + right);
            case SUBTRACT -> wrapped(result, left - right);
            case MULTIPLY -> wrapped(result, left * right);
            case DIVIDE -> wrapped(result, signed ? left / divisor : Long.divideUnsigned(left, divisor));
            case FLOOR_DIVIDE ->
                wrapped(result, signed ? Math.floorDiv(left, divisor) : Long.divideUnsigned(left, divisor));
            case REMAINDER -> wrapped(result, signed ? left % divisor : Long.remainderUnsigned(left, divisor));
            case MAX, MAX_NUMBER -> wrapped(result, order > 0 ? left : right);
            case MIN, MIN_NUMBER -> wrapped(result, order < 0 ? left : right);
            case AND -> wrapped(result, left & right);
            case OR -> wrapped(result, left | right);
            case XOR -> wrapped(result, left ^ right);
            case SHIFT_LEFT -> wrapped(result, left << distance);
            case SHIFT_RIGHT -> wrapped(result, signed ? left >> distance : left >>> distance);
            case CAST -> wrapped(result, result == ElementType.BOOL && left != 0 ? 1 : left);
            default -> apply.op().isComparison() ? wrapped(result, apply.op().holds(order, 0) ? 1 : 0) : apply;
        };
    }

    /** An f64 has more than twice the precision of the narrower floats, so rounding twice changes none of these. */
    private static Term reals(Term.Apply apply, double left, double right) {
        ElementType result = apply.type();
        if (Double.isNaN(left) || Double.isNaN(right)) {
            return apply;
        }
        if (apply.op() != ScalarOp.CAST) {
            return apply.op()
                    .onDoubles()
                    .map(function -> Term.of(result, function.applyAsDouble(left, right)))
                    .orElse(apply);
        }
        if (result.isFloat()) {
            return Term.of(result, left);
        }
        boolean fits = result.isInteger()
                && left >= result.minimum().doubleValue()
                && left < Math.min(EXACT_INTEGERS, result.maximum().doubleValue());
        return fits ? wrapped(result, (long) left) : apply;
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
