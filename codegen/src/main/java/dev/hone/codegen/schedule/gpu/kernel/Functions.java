package dev.hone.codegen.schedule.gpu.kernel;

import static dev.hone.frontend.scalar.ScalarOp.AND;
import static dev.hone.frontend.scalar.ScalarOp.CAST;
import static dev.hone.frontend.scalar.ScalarOp.DIVIDE;
import static dev.hone.frontend.scalar.ScalarOp.MAX;
import static dev.hone.frontend.scalar.ScalarOp.MIN;
import static dev.hone.frontend.scalar.ScalarOp.NOT_EQUAL;
import static dev.hone.frontend.scalar.ScalarOp.OR;
import static dev.hone.model.ElementType.BOOL;

import dev.hone.codegen.controlflow.ValueDefinitions;
import dev.hone.codegen.numerics.Arithmetic;
import dev.hone.codegen.numerics.Precision;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.frontend.simt.Term;
import dev.hone.model.ElementType;
import dev.hone.model.Scalar;
import java.util.List;

/** The scalar operations on held values. As on a CPU, f16 and bf16 are held in f32, and nothing is contracted. */
public record Functions(KernelBuilder kernel) {
    public static ElementType held(ElementType type) {
        return Precision.NATIVE.held(type);
    }

    /** From the way that a buffer stores an element to the way that it is held. */
    public static Term decode(Term stored) {
        return stored.to(held(stored.type()));
    }

    /** The reverse, which costs nothing for a value that has only been decoded. */
    public static Term encode(Term value, ElementType stored) {
        boolean decoded = stored.isHalf()
                && value instanceof Term.Apply apply
                && apply.op() == CAST
                && apply.operands().getFirst().type() == stored;
        return decoded ? ((Term.Apply) value).operands().getFirst() : value.to(stored);
    }

    public static Term constant(ElementType type, Scalar value) {
        return Term.of(held(type), Arithmetic.number(value));
    }

    public static Term identity(ScalarOp function, ElementType type) {
        return Term.of(held(type), function.identity(type));
    }

    /** With {@code ADD}, {@code MAX} or {@code MIN}. */
    public static Term combine(ScalarOp function, Term left, Term right) {
        return left.apply(left.type() != BOOL ? function : function == ScalarOp.MAX ? OR : AND, right);
    }

    /** The result is cheap to read again. */
    Term apply(ScalarOp function, ElementType result, List<Term> operands) {
        Term first = operands.getFirst();
        Term last = operands.getLast();
        Term value = switch (function) {
            case MAX, MIN -> combine(function, first, last);
            case DIVIDE, REMAINDER -> divide(function, first, last);
            case SIN -> new Trigonometry(kernel).sin(first);
            case COS -> new Trigonometry(kernel).cos(first);
            case POW -> new Power(kernel).of(first, last);
            case CAST -> first.to(result);
            default -> new Term.Apply(held(result), function, operands);
        };
        return decode(kernel.let(value));
    }

    /** An integer divisor that is not constant belongs to a step of its own, which is where the call then fails. */
    private Term divide(ScalarOp function, Term dividend, Term divisor) {
        if (!divisor.type().isFloat() && !(divisor instanceof Term.Constant)) {
            kernel.require(divisor.apply(NOT_EQUAL, 0), ValueDefinitions.DIVISION_FAULT);
        }
        return dividend.apply(function, divisor);
    }
}
