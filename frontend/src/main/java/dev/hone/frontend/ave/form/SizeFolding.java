package dev.hone.frontend.ave.form;

import dev.hone.frontend.range.ExtentArithmetic;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.frontend.simt.Term;
import dev.hone.frontend.simt.pass.TermFolding;
import dev.hone.model.ElementType;
import dev.hone.model.Extent;
import java.math.BigInteger;
import java.util.List;
import java.util.Optional;

/**
 * Turns integer arithmetic on ranged sizes into one extent, where no size makes it wrap. A buffer's size can then be read
 * from its layout, as it is where the sizes are constants.
 */
public final class SizeFolding {
    private SizeFolding() {}

    /** The value of an integer constant, or of what this class has folded. */
    public static Optional<Extent> extent(Term term) {
        return switch (term) {
            case Term.Size(Extent extent) -> Optional.of(extent);
            case Term.Constant constant
            when constant.type().isInteger() ->
                Optional.of(Extent.of(TermFolding.integer(constant).orElseThrow()))
                        .filter(value -> fits(value, constant.type()));
            case Term.Apply(ElementType type, ScalarOp op, List<Term> operands)
            when op == ScalarOp.CAST && operands.getFirst() instanceof Term.Size(Extent extent) ->
                Optional.of(extent).filter(value -> fits(value, type));
            default -> Optional.empty();
        };
    }

    /** Whether it is an integer type that holds the value at every size. */
    public static boolean fits(Extent value, ElementType type) {
        return type.isInteger()
                && BigInteger.valueOf(value.min()).compareTo(type.minimum()) >= 0
                && BigInteger.valueOf(value.max()).compareTo(type.maximum()) <= 0;
    }

    static Term fold(Term term) {
        if (!(term instanceof Term.Apply(ElementType type, ScalarOp op, List<Term> operands)) || op.arity() > 2) {
            return term;
        }
        return extent(operands.getFirst())
                .flatMap(left -> extent(operands.getLast()).flatMap(right -> apply(op, type, left, right)))
                .filter(result -> fits(result, type))
                .map(result -> result.isFixed()
                        ? Term.of(type, result.constant())
                        : Term.of(result).to(type))
                .orElse(term);
    }

    private static Optional<Extent> apply(ScalarOp op, ElementType type, Extent left, Extent right) {
        if (op.isShift() && right.max() >= (long) Byte.SIZE * type.bytes()) {
            return Optional.empty();
        }
        return op == ScalarOp.CAST ? Optional.of(left) : ExtentArithmetic.apply(op, left, right);
    }
}
