package dev.hone.frontend.tensor.lowering;

import dev.hone.frontend.range.Counterexample;
import dev.hone.frontend.source.Rejection;
import dev.hone.frontend.source.Span;
import dev.hone.frontend.tensor.syntax.Atom;
import dev.hone.frontend.tensor.syntax.Expression;
import dev.hone.frontend.tensor.syntax.TypeExpression;
import dev.hone.model.Extent;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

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
                .map(term -> bounded(requireFixed(term, role), role, min, MAX_DISTANCE))
                .toList();
    }

    /** A number of elements, which may be as large as a tensor. */
    Size count(Expression expression, String role, long min) {
        return bounded(expressions.term(expression), role, min, PartialShape.MAX_BYTES.longValueExact());
    }

    /** A {@link #count} that is the same in every call. */
    Size step(Expression expression, String role) {
        return bounded(
                requireFixed(expressions.term(expression), role), role, 1, PartialShape.MAX_BYTES.longValueExact());
    }

    private static LocatedOperand requireFixed(LocatedOperand term, String role) {
        if (term.operand() instanceof Operand.Ranged ranged) {
            throw dependsOnRange(term.span(), role, ranged.formulas().stream().flatMap(SizeFormula::symbols));
        }
        return term;
    }

    static Rejection dependsOnRange(Span span, String role, Stream<Extent.Symbol> symbols) {
        String names = symbols.map(Extent.Symbol::name).distinct().collect(Collectors.joining(" and "));
        return new Rejection(
                span,
                "%s must be the same in every call, but depends on the range of %s".formatted(role, names),
                "list exact values of " + names + " in place of a range");
    }

    private static Size bounded(LocatedOperand term, String role, long min, long max) {
        if (term.operand() instanceof Operand.Unbound unbound) {
            return Size.unknown(unbound.symbol());
        }
        Extent value = integer(term, role);
        Optional<Counterexample> below = Counterexample.toAtMost(Extent.of(min), value);
        below.or(() -> Counterexample.toAtMost(value, Extent.of(max))).ifPresent(where -> {
            String range =
                    below.isPresent() && max > MAX_DISTANCE ? "at least " + min : "from %d to %d".formatted(min, max);
            throw new Rejection(term.span(), "%s must be %s, but this is %s".formatted(role, range, value))
                    .withNotes(where.notes());
        });
        return Size.of(value.atLeast(Extent.of(min)));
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
        if (term.operand() instanceof Operand.Valued constant && constant.flaw().isPresent()) {
            throw constant.flaw().get().error("so it cannot be a dimension");
        }
        Extent value = integer(term, "a dimension");
        Counterexample.toAtMost(Extent.ONE, value).ifPresent(where -> {
            throw new Rejection(term.span(), "a dimension must be at least 1, but this is " + value)
                    .withNoteIf(term.text().equals("-1"), "no dimension is inferred: write it out")
                    .withNotes(where.notes());
        });
        return Size.positive(value);
    }

    private static int axis(LocatedOperand term, String type, int count) {
        long axis = integer(requireFixed(term, "an axis"), "an axis").fixed();
        if (axis < -count || axis >= count) {
            throw new Rejection(
                    term.span(),
                    "axis " + axis + " is out of range for " + type,
                    count == 0 ? "note: a scalar has no axes" : "note: the axes here are 0 to " + (count - 1));
        }
        return Math.floorMod(axis, count);
    }

    private static Extent integer(LocatedOperand term, String role) {
        if (!term.shape().isScalar()) {
            throw new Rejection(term.span(), role + " must be one integer, but this is " + term);
        }
        SizeFormula formula = constant(term, role).formulas().getFirst();
        if (formula.family() != Family.INTEGER) {
            Object value = formula instanceof SizeFormula.Fixed(Atom atom) ? atom : term;
            throw new Rejection(term.span(), role + " must be an integer, but this is " + value);
        }
        return formula.extent()
                .orElseThrow(
                        () -> formula instanceof SizeFormula.Fixed(Atom atom)
                                ? new Rejection(term.span(), atom + " is too large for " + role)
                                : new Rejection(
                                        term.span(),
                                        role + " cannot be computed from a ranged size in this way",
                                        "use a short formula of `+`, `-`, `*`, `min`, `max`, `abs`, shifts by a fixed count, and `/` or `%` by what keeps one sign"));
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
        Operand.Valued constant = constant(term, role);
        return constant.formulas().stream()
                .map(formula -> Operand.Valued.of(PartialShape.SCALAR, List.of(formula), constant.flaw()))
                .map(element -> new LocatedOperand(element, term.span()))
                .toList();
    }

    private static Operand.Valued constant(LocatedOperand term, String role) {
        return switch (term.operand()) {
            case Operand.Unbound _ -> throw Rejection.silent();
            case Operand.Computed _, Operand.Deferred _ -> throw notConstant(term, role);
            case Operand.Valued constant -> constant;
        };
    }
}
