package dev.hone.codegen.schedule.gpu.kernel;

import static dev.hone.frontend.scalar.ScalarOp.FUSED_MULTIPLY_ADD;
import static dev.hone.frontend.scalar.ScalarOp.MULTIPLY;
import static dev.hone.frontend.scalar.ScalarOp.NEGATE;
import static dev.hone.frontend.scalar.ScalarOp.SUBTRACT;
import static dev.hone.model.ElementType.F64;

import dev.hone.frontend.simt.Term;

/** An unevaluated sum of two f64 values, which has twice their digits. */
record DoubleDouble(Term head, Term tail) {
    /** Exact. */
    static DoubleDouble sum(KernelBuilder kernel, Term left, Term right) {
        Term head = kernel.let(left.plus(right));
        Term taken = kernel.let(head.apply(SUBTRACT, left));
        return new DoubleDouble(
                head,
                kernel.let(left.apply(SUBTRACT, head.apply(SUBTRACT, taken)).plus(right.apply(SUBTRACT, taken))));
    }

    /** Exact. */
    static DoubleDouble product(KernelBuilder kernel, Term left, Term right) {
        Term head = kernel.let(left.apply(MULTIPLY, right));
        return new DoubleDouble(head, kernel.let(left.apply(FUSED_MULTIPLY_ADD, right, head.apply(NEGATE))));
    }

    DoubleDouble plus(KernelBuilder kernel, DoubleDouble other) {
        DoubleDouble heads = sum(kernel, head, other.head);
        return sum(kernel, heads.head, kernel.let(heads.tail.plus(tail.plus(other.tail))));
    }

    DoubleDouble times(KernelBuilder kernel, DoubleDouble other) {
        DoubleDouble heads = product(kernel, head, other.head);
        Term cross = tail.apply(FUSED_MULTIPLY_ADD, other.head, head.apply(FUSED_MULTIPLY_ADD, other.tail, heads.tail));
        return new DoubleDouble(heads.head, kernel.let(cross));
    }

    static DoubleDouble of(Term value) {
        return new DoubleDouble(value, Term.of(F64, 0));
    }

    static DoubleDouble of(double head, double tail) {
        return new DoubleDouble(Term.of(F64, head), Term.of(F64, tail));
    }
}
