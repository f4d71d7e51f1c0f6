package dev.hone.frontend.ave.lowering;

import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.frontend.simt.Term;
import dev.hone.model.ElementType;

/** Takes operands as the kinds of scalar that their places need. */
record Scalars(LoweringContext context) {
    /** A vector or tensor of one element stands for that element. */
    AveValue.Scalar scalar(Operand operand) {
        return switch (operand.value()) {
            case AveValue.Scalar scalar -> scalar;
            case AveValue.Vector vector
            when vector.elements().size() == 1 ->
                AveValue.Scalar.runtime(vector.element(), vector.elements().getFirst());
            case AveValue.Tensor tensor
            when tensor.layout().isSingle() -> context.tensors().element(tensor, operand.span());
            case AveValue.Vector _, AveValue.Tensor _ ->
                throw operand.mismatch("a scalar", "pick an element, with a subscript for each dimension");
            case AveValue.Pointer _ ->
                throw operand.mismatch("a scalar", "a pointer has no arithmetic; index a tensor from `al.make_tensor`");
            default -> throw operand.mismatch("a scalar");
        };
    }

    /** An integer or an index. */
    AveValue.Scalar integer(Operand operand) {
        AveValue.Scalar scalar = operand.isUnknown() ? AveValue.Scalar.pending(ScalarType.I32) : scalar(operand);
        if (!scalar.type().isInteger()) {
            throw operand.mismatch("an integer", "convert it with `al.convert(value, al.i32)`");
        }
        return scalar;
    }

    /** As an i64. The sign is extended even where the type has none. */
    Term index(AveValue.Scalar integer) {
        ElementType signed = ScalarType.integer(integer.type().bytes(), true).held();
        return context.builder().convert(context.builder().convert(integer.term(), signed), ElementType.I64);
    }

    Term index(Operand operand) {
        return index(integer(operand));
    }

    /** The condition of a branch or loop, as a bool. */
    AveValue.Scalar condition(Operand operand) {
        if (operand.value() instanceof AveValue.Scalar scalar && scalar.type() == ScalarType.INDEX) {
            context.report()
                    .error(operand.span(), "an index cannot be a condition by itself", "compare it, as in `i != 0`");
        }
        return truth(operand);
    }

    /** Whether a bool, an integer or an index is nonzero. After an error, the answer is pending. */
    AveValue.Scalar truth(Operand operand) {
        return context.report()
                .attempt(() -> {
                    AveValue.Scalar scalar = scalar(operand);
                    if (scalar.type().isFloat()) {
                        throw operand.mismatch("a bool or an integer", "compare it, as in `x != 0.0`");
                    }
                    return scalar.type() == ScalarType.BOOL
                            ? scalar
                            : AveValue.Scalar.from(
                                    ScalarType.BOOL,
                                    context.builder().apply(ScalarOp.NOT_EQUAL, scalar.term(), 0),
                                    scalar);
                })
                .orElseGet(() -> AveValue.Scalar.pending(ScalarType.BOOL));
    }
}
