package dev.hone.frontend.tensor.lowering;

import dev.hone.frontend.source.Rejection;
import dev.hone.frontend.source.Span;
import dev.hone.frontend.tensor.syntax.Atom;
import dev.hone.frontend.tensor.syntax.Expression;
import dev.hone.frontend.tensor.syntax.TypeExpression;
import java.math.BigInteger;
import java.util.Collections;
import java.util.List;
import java.util.Set;

/** Evaluates what must be known at compile time: types, shapes, sizes and axes. */
record StaticValues(Expressions expressions) {
    /** Of a window's stride, padding or dilation, and of a pool's size. */
    private static final long MAX_DISTANCE = 65_536;

    ValueType type(TypeExpression type) {
        PartialShape shape = shape(expressions.terms(type.dimensions()), type.span());
        shape.checkLimits(type.element(), type.span());
        return new ValueType(type.element(), shape);
    }

    PartialShape shape(Expression expression) {
        return shape(list(expression, "`shape`"), expression.span());
    }

    Size size(Expression expression) {
        return size(expressions.term(expression));
    }

    /** One of the first {@code count} axes, which is the rank of the type named unless an axis is being added. */
    int axis(Expression expression, String type, int count) {
        return axis(expressions.term(expression), type, count);
    }

    List<Integer> permutation(Expression expression, LocatedOperand of) {
        int rank = of.shape().rank();
        List<Integer> axes = list(expression, "`perm`").stream()
                .map(term -> axis(term, of.toString(), rank))
                .toList();
        if (axes.size() != rank || Set.copyOf(axes).size() != rank) {
            throw new Rejection(expression.span(), "`perm` must list each axis of " + of + " once, but is " + axes);
        }
        return axes;
    }

    /** One integer for all of an image's spatial axes, or a list of one for each. */
    List<Size> distances(Expression expression, String role, long min, int rank) {
        List<LocatedOperand> terms = expression instanceof Expression.Brackets
                        || !expressions.term(expression).shape().isScalar()
                ? list(expression, role)
                : Collections.nCopies(rank, expressions.term(expression));
        if (terms.size() != rank) {
            String each = String.join(" and one for the ", SlidingWindow.axisNames(rank));
            throw new Rejection(
                    expression.span(), role + " must be one integer" + (rank == 1 ? "" : ", or one for the " + each));
        }
        return terms.stream()
                .map(term -> bounded(term, role, min, MAX_DISTANCE))
                .toList();
    }

    /** A number of elements, which may be as large as a tensor. */
    Size count(Expression expression, String role, long min) {
        return bounded(expressions.term(expression), role, min, PartialShape.MAX_BYTES.longValueExact());
    }

    private static Size bounded(LocatedOperand term, String role, long min, long max) {
        if (term.operand() instanceof Operand.Unbound unbound) {
            return Size.unknown(unbound.symbol());
        }
        long value = integer(term, role);
        if (value < min || value > max) {
            String range = value < min && max > MAX_DISTANCE ? "at least " + min : "from %d to %d".formatted(min, max);
            throw new Rejection(term.span(), "%s must be %s, but this is %d".formatted(role, range, value));
        }
        return Size.of(value);
    }

    static Rejection notConstant(LocatedOperand term, String role) {
        return new Rejection(
                term.span(),
                role + " must be known at compile time",
                "use literals, constexpr parameters and arithmetic on them");
    }

    private static PartialShape shape(List<LocatedOperand> dimensions, Span span) {
        PartialShape shape =
                new PartialShape(dimensions.stream().map(StaticValues::size).toList());
        shape.checkRank(span);
        return shape;
    }

    private static Size size(LocatedOperand term) {
        if (term.operand() instanceof Operand.Unbound unbound) {
            return Size.unknown(unbound.symbol());
        }
        if (term.operand() instanceof Operand.Known known && known.flaw().isPresent()) {
            Operand.Flaw flaw = known.flaw().get();
            throw new Rejection(flaw.span(), flaw.description() + ", so it cannot be a dimension");
        }
        long value = integer(term, "a dimension");
        if (value < 1) {
            throw new Rejection(term.span(), "a dimension must be at least 1, but this is " + value)
                    .withNoteIf(term.text().equals("-1"), "no dimension is inferred: write it out");
        }
        return Size.of(value);
    }

    private static int axis(LocatedOperand term, String type, int count) {
        long axis = integer(term, "an axis");
        if (axis < -count || axis >= count) {
            throw new Rejection(
                    term.span(),
                    "axis " + axis + " is out of range for " + type,
                    count == 0 ? "note: a scalar has no axes" : "note: the axes here are 0 to " + (count - 1));
        }
        return Math.floorMod(axis, count);
    }

    private static long integer(LocatedOperand term, String role) {
        if (!term.shape().isScalar()) {
            throw new Rejection(term.span(), role + " must be one integer, but this is " + term);
        }
        Atom atom = known(term, role).elements().getFirst();
        if (!(atom instanceof Atom.Int(BigInteger value))) {
            throw new Rejection(term.span(), role + " must be an integer, but this is " + atom);
        }
        if (value.bitLength() >= Long.SIZE) {
            throw new Rejection(term.span(), value + " is too large for " + role);
        }
        return value.longValue();
    }

    /** The elements of a list that is written out, or of a variable that holds one. */
    private List<LocatedOperand> list(Expression expression, String role) {
        if (expression instanceof Expression.Brackets brackets) {
            return expressions.terms(brackets.elements());
        }
        LocatedOperand term = expressions.term(expression);
        if (term.shape().rank() != 1) {
            throw new Rejection(
                    term.span(), role + " must be a list of integers, such as `[1, 2]`, but this is " + term);
        }
        Operand.Known known = known(term, role);
        return known.elements().stream()
                .map(atom -> new Operand.Known(PartialShape.SCALAR, List.of(atom), known.flaw()))
                .map(element -> new LocatedOperand(element, term.span()))
                .toList();
    }

    private static Operand.Known known(LocatedOperand term, String role) {
        return switch (term.operand()) {
            case Operand.Unbound _ -> throw Rejection.silent();
            case Operand.Computed _, Operand.Deferred _ -> throw notConstant(term, role);
            case Operand.Known known -> known;
        };
    }
}
