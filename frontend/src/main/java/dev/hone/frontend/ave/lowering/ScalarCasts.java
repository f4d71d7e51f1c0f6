package dev.hone.frontend.ave.lowering;

import dev.hone.frontend.ave.form.SimtBuilder;
import dev.hone.frontend.simt.Term;
import dev.hone.frontend.simt.pass.TermFolding;
import dev.hone.frontend.source.Rejection;
import dev.hone.frontend.source.Span;
import dev.hone.model.ElementType;

/** Changes the types of scalars: on request, on assignment, and to the common type of two operands. */
record ScalarCasts(LoweringContext context) {
    /** {@code al.convert}. */
    AveValue.Scalar explicit(Operand operand, ScalarType to) {
        if (operand.isUnknown()) {
            return AveValue.Scalar.pending(to);
        }
        AveValue.Scalar value = context.scalars().scalar(operand);
        ScalarType from = value.type();
        if (value.written().isPresent() && (to.isFloat() || to.bytes() == Long.BYTES)) {
            context.report()
                    .warn(
                            operand.span(),
                            "upstream Ave cuts this literal to 32 bits before it converts it, and Hone keeps its value");
            value = asWritten(value);
        } else if (from.isInteger()
                && to.isInteger()
                && to.bytes() > from.bytes()
                && to.isSigned() != from.isSigned()) {
            context.report()
                    .warn(
                            operand.span(),
                            "the result is of type %s here, but upstream Ave gives it the signedness of %s"
                                    .formatted(to, from),
                            "convert to %s first, and then to %s"
                                    .formatted(ScalarType.integer(to.bytes(), from.isSigned()), to));
        }
        return promoted(operand.span(), value, to);
    }

    /** A literal with all its bits. */
    static AveValue.Scalar asWritten(AveValue.Scalar value) {
        return value.written()
                .map(written -> AveValue.Scalar.literal(
                        written.bitLength() < Long.SIZE ? ScalarType.I64 : ScalarType.U64, written))
                .orElse(value);
    }

    /** For a variable or an element. A literal float may then narrow, if that is exact. */
    AveValue.Scalar assigned(Operand operand, ScalarType to) {
        if (operand.value() instanceof AveValue.Scalar value
                && value.stage() == AveValue.Stage.LITERAL
                && value.type().isFloat()
                && to.held().isFloat()
                && value.term() instanceof Term.Constant constant) {
            double real = TermFolding.real(constant);
            if (Double.compare(to.held().round(real), real) == 0) {
                return cast(value, to);
            }
        }
        return passed(operand, to);
    }

    /** For an argument or a result. */
    AveValue.Scalar passed(Operand operand, ScalarType to) {
        if (operand.isUnknown()) {
            return AveValue.Scalar.pending(to);
        }
        AveValue.Scalar value = context.scalars().scalar(operand);
        ScalarType from = value.type();
        if (isImplicit(from, to)) {
            return promoted(operand.span(), value, to);
        }
        String hint = to == ScalarType.BOOL
                ? "compare it, as in `x != 0`"
                : "convert it with `al.convert(value, al.%s)`".formatted(to == ScalarType.INDEX ? ScalarType.I64 : to);
        throw new Rejection(operand.span(), "%s does not convert to %s implicitly".formatted(from, to), hint)
                .withNoteIf(
                        from == ScalarType.F64 && to.isFloat(),
                        "note: a float literal or constant is an f64, and so is any result that one takes part in")
                .withNoteIf(from.isFloat() && !to.isFloat(), "note: a variable keeps the type of its first value");
    }

    static boolean isImplicit(ScalarType from, ScalarType to) {
        if (from == to || to == ScalarType.BOOL) {
            return from == to;
        }
        if (from.isFloat()) {
            return to.isFloat() && to.bytes() > from.bytes();
        }
        return to.isFloat() || from == ScalarType.INDEX || to.bytes() >= from.bytes();
    }

    static ScalarType common(Span span, ScalarType left, ScalarType right) {
        if (left == right || right == ScalarType.BOOL) {
            return left;
        }
        if (left == ScalarType.BOOL) {
            return right;
        }
        if (left.isFloat() && right.isFloat()) {
            if (left.bytes() == right.bytes()) {
                throw new Rejection(
                        span,
                        "%s and %s have no common type".formatted(left, right),
                        "convert both with `al.convert(value, al.f32)`");
            }
            return left.bytes() > right.bytes() ? left : right;
        }
        if (left.isFloat() || right.isFloat()) {
            return left.isFloat() ? left : right;
        }
        if (left == ScalarType.INDEX || right == ScalarType.INDEX) {
            return left == ScalarType.INDEX ? right : left;
        }
        return ScalarType.integer(
                Math.max(left.bytes(), right.bytes()),
                left.isSigned() && (right.isSigned() || left.bytes() != right.bytes()));
    }

    /** A cast, with a warning where its result may surprise. */
    AveValue.Scalar promoted(Span span, AveValue.Scalar value, ScalarType to) {
        if (value.type() == ScalarType.BOOL && to != ScalarType.BOOL) {
            context.report()
                    .warn(span, "true counts as 1 here, but as -1 in upstream Ave", "write `1 if condition else 0`");
        }
        value.written()
                .filter(written -> written.bitLength() > Integer.SIZE || to.isFloat() || to.bytes() == Long.BYTES)
                .ifPresent(written -> context.report()
                        .warn(
                                span,
                                "an integer literal is an i32, as in upstream Ave, so this one means "
                                        + written.intValue(),
                                "a module constant keeps all 64 bits"));
        return cast(value, to);
    }

    AveValue.Scalar cast(AveValue.Scalar value, ScalarType to) {
        SimtBuilder builder = context.builder();
        Term term = value.term();
        if (value.type() != to) {
            if (value.type().byteFloat().isPresent()) {
                term = value.type().byteFloat().get().decode(builder, term);
            } else if (term.type().isHalf() && to.held().isHalf()) {
                term = builder.convert(term, ElementType.F32);
            }
            term = to.byteFloat().isPresent()
                    ? to.byteFloat().get().encode(builder, builder.convert(term, ElementType.F64))
                    : builder.convert(term, to.held());
        }
        return AveValue.Scalar.from(to, term, value);
    }
}
