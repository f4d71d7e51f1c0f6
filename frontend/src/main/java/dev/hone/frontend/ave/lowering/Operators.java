package dev.hone.frontend.ave.lowering;

import dev.hone.frontend.ave.form.SimtBuilder;
import dev.hone.frontend.scalar.InfixOperators;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.frontend.simt.pass.TermFolding;
import dev.hone.frontend.source.Rejection;
import dev.hone.frontend.source.Span;
import java.math.BigInteger;
import java.util.Set;

/** Arithmetic, bitwise operators and comparisons, on scalars and vectors. */
record Operators(LoweringContext context) {
    private static final Set<String> BITWISE = Set.of("&", "|", "^", "<<", ">>");

    AveValue unary(Span span, String operator, Operand operand) {
        SimtBuilder builder = context.builder();
        if (operator.equals("~")) {
            throw new Rejection(span, "Ave has no `~`", "write `x ^ -1`");
        }
        if (operator.equals("not")) {
            if (operand.value() instanceof AveValue.Scalar scalar
                    && scalar.type().isInteger()) {
                context.report()
                        .warn(
                                span,
                                "`not` of an integer means `== 0` here, but `!= 0` in upstream Ave",
                                "write the comparison");
            }
            AveValue.Scalar truth = context.scalars().truth(operand);
            return AveValue.Scalar.from(ScalarType.BOOL, builder.not(truth.term()), truth);
        }
        if (operand.value() instanceof AveValue.Vector vector) {
            requireArithmetic(span, vector.element());
            return operator.equals("+") ? vector : context.vectors().map(ScalarOp.NEGATE, vector);
        }
        AveValue.Scalar given = context.scalars().scalar(operand);
        requireArithmetic(span, given.type());
        AveValue.Scalar value =
                given.type() == ScalarType.BOOL ? context.casts().promoted(span, given, ScalarType.I32) : given;
        if (operator.equals("+")) {
            return value;
        }
        AveValue.Scalar negated =
                AveValue.Scalar.from(value.type(), builder.apply(ScalarOp.NEGATE, value.term()), value);
        return new AveValue.Scalar(
                negated.type(),
                negated.term(),
                negated.stage(),
                value.written().map(BigInteger::negate).filter(written -> written.bitLength() >= Integer.SIZE));
    }

    AveValue binary(Span span, String operator, Operand left, Operand right) {
        if (operator.equals("**")) {
            throw new Rejection(span, "Ave has no `**`", "multiply, shift, or use `al.exp2` and `al.log2`");
        }
        if (operator.equals("@")) {
            throw new Rejection(span, "Ave has no `@`", "write the product as loops");
        }
        ScalarOp op = InfixOperators.meaning(operator);
        if (BITWISE.contains(operator)) {
            return bitwise(span, op, left, right);
        }
        if (left.value() instanceof AveValue.Vector first
                && right.value() instanceof AveValue.Vector
                && (!first.element().isFloat() || op == ScalarOp.FLOOR_DIVIDE)) {
            throw new Rejection(
                    span,
                    "vectors of %s have no `%s`".formatted(first.element(), operator),
                    "note: vectors of floats have `+`, `-`, `*`, `/` and `%`");
        }
        AveValue result = promoting(span, op, left, right);
        if (result instanceof AveValue.Scalar scalar && scalar.type().isFloat()) {
            if (op == ScalarOp.FLOOR_DIVIDE) {
                throw new Rejection(
                        span, "floats have no `//`", "divide with `/`, and truncate with `al.convert(value, al.i32)`");
            }
        } else if (operator.matches("//?|%")
                && right.value() instanceof AveValue.Scalar divisor
                && divisor.isStatic()
                && TermFolding.is(divisor.term(), 0)
                && context.builder().isNeeded()) {
            throw new Rejection(right.span(), "this divisor is 0");
        }
        return result;
    }

    /** An operation on two numbers in their common type, or on two vectors of one type. */
    AveValue promoting(Span span, ScalarOp op, Operand left, Operand right) {
        if (context.vectors().areVectors(left, right) && left.value() instanceof AveValue.Vector first) {
            requireArithmetic(span, first.element());
            return context.vectors().map(op, first, context.vectors().like(first, right));
        }
        return onScalars(span, op, left, right);
    }

    /** Arithmetic or a comparison, in the common type. Bools count as integers, except in a test of equality. */
    AveValue.Scalar onScalars(Span span, ScalarOp op, Operand left, Operand right) {
        AveValue.Scalar first = context.scalars().scalar(left);
        AveValue.Scalar second = context.scalars().scalar(right);
        ScalarType type = ScalarCasts.common(span, first.type(), second.type());
        if (type.isFloat() && op == ScalarOp.NOT_EQUAL) {
            context.report()
                    .warn(
                            span,
                            "`!=` is true for a NaN here, but false in upstream Ave",
                            "`not (x == y)` is true for a NaN in both");
        }
        if (type == ScalarType.BOOL && op != ScalarOp.EQUAL && op != ScalarOp.NOT_EQUAL) {
            type = ScalarType.I32;
        }
        requireArithmetic(span, type);
        first = context.casts().promoted(left.span(), first, type);
        second = context.casts().promoted(right.span(), second, type);
        return AveValue.Scalar.from(
                op.isComparison() ? ScalarType.BOOL : type,
                context.builder().apply(op, first.term(), second.term()),
                first,
                second);
    }

    private AveValue bitwise(Span span, ScalarOp op, Operand left, Operand right) {
        AveValue.Scalar first = bits(left);
        AveValue.Scalar second = bits(right);
        boolean shifts = op == ScalarOp.SHIFT_LEFT || op == ScalarOp.SHIFT_RIGHT;
        ScalarType type = ScalarCasts.common(span, first.type(), second.type());
        if (shifts && type != ScalarType.INDEX) {
            type = type == ScalarType.BOOL
                    ? ScalarType.I32
                    : ScalarType.integer(type.bytes(), !first.type().isUnsigned());
        }
        if (shifts) {
            requireShiftInRange(right.span(), second, type);
        }
        first = widened(left.span(), first, type);
        second = shifts ? context.casts().cast(second, type) : widened(right.span(), second, type);
        return AveValue.Scalar.from(type, context.builder().apply(op, first.term(), second.term()), first, second);
    }

    private void requireShiftInRange(Span span, AveValue.Scalar count, ScalarType type) {
        long known = TermFolding.integer(count.term()).orElse(0);
        if (count.isStatic()
                && (known < 0 || known >= (long) Byte.SIZE * type.bytes())
                && context.builder().isNeeded()) {
            throw new Rejection(span, "a shift of a value of type %s by %d is undefined".formatted(type, known))
                    .withNoteIf(
                            known >= 0 && type.bytes() != Long.BYTES,
                            "widen the value first, as with `al.convert(value, al.i64)`");
        }
    }

    private AveValue.Scalar bits(Operand operand) {
        AveValue.Scalar value = context.scalars().scalar(operand);
        if (value.type().isFloat()) {
            throw operand.mismatch("an integer", "take a float's bits with `al.bitcast`");
        }
        return value;
    }

    /** A mask such as 0xffffffff keeps its value, as it does upstream, where every operand is extended with zeros. */
    private AveValue.Scalar widened(Span span, AveValue.Scalar value, ScalarType to) {
        if (to.bytes() <= value.type().bytes() || !value.type().isSigned()) {
            return context.casts().cast(value, to);
        }
        AveValue.Scalar whole = ScalarCasts.asWritten(value);
        long known = TermFolding.integer(whole.term()).orElse(value.isPending() ? 0 : -1);
        if (known >>> Integer.SIZE != 0) {
            context.report()
                    .warn(
                            span,
                            value.written().isPresent()
                                    ? "upstream Ave cuts this literal to 32 bits, and Hone keeps its value"
                                    : "this %s keeps its sign as it widens to %s here, but upstream Ave fills it with zeros"
                                            .formatted(value.type(), to));
        }
        return context.casts().cast(whole, to);
    }

    static void requireArithmetic(Span span, ScalarType type) {
        if (type.byteFloat().isPresent()) {
            throw new Rejection(span, type + " has no arithmetic", "convert it with `al.convert(value, al.f32)`");
        }
    }
}
