package dev.hone.frontend.tensor.lowering;

import dev.hone.frontend.graph.Operation;
import dev.hone.frontend.source.Rejection;
import dev.hone.frontend.source.Span;
import dev.hone.frontend.tensor.lowering.Operand.Computed;
import dev.hone.frontend.tensor.syntax.Atom;
import dev.hone.model.ElementType;
import dev.hone.model.Scalar;
import java.math.BigInteger;
import java.util.List;
import java.util.Optional;

/** Gives operands the element type that their context asks for. */
final class Adaptation {
    private Adaptation() {}

    /** With no context: the operand's own type, or else i64, f64 or bool. */
    static Computed settle(GraphBuilder graph, LocatedOperand term) {
        return switch (term.operand()) {
            case Computed computed -> computed;
            case Operand.Adaptable adaptable ->
                adapt(graph, term, adaptable.family().fallback().orElseThrow(Rejection::silent));
        };
    }

    static Computed adapt(GraphBuilder graph, LocatedOperand term, ElementType element) {
        Computed result = switch (term.operand()) {
            case Computed computed -> computed;
            case Operand.Adaptable adaptable
            when !adaptable.family().canBecome(element) -> throw mismatch(term, element);
            case Operand.Unbound unbound -> graph.zeros(new ValueType(element, unbound.shape()), term.span());
            case Operand.Deferred deferred -> deferred.emit().apply(element);
            case Operand.Known known -> constant(graph, known, element, term.span());
            case Operand.Ranged ranged -> constant(graph, ranged, element, term.span());
        };
        if (result.element() != element) {
            throw mismatch(new LocatedOperand(result, term.span()), element);
        }
        return result;
    }

    /**
     * To a declared type, shape included.
     *
     * @param demand starts the message for a mismatch, as in "`x` is"
     */
    static Computed conform(GraphBuilder graph, LocatedOperand term, ValueType type, String demand) {
        boolean shapeFits = term.shape().matches(type.shape());
        if (shapeFits && canBecome(term.operand(), type.element())) {
            Computed adapted = graph.restate(adapt(graph, term, type.element()), type.shape(), term.span());
            return new Computed(adapted.value(), type.shape());
        }
        throw new Rejection(term.span(), demand + " " + type + ", but this is " + term)
                .withNote(shapeFits ? Optional.of(castHint(term, type.element())) : shapeHint(term, type.shape()))
                .withNotes(term.shape().mismatchNotes(type.shape()));
    }

    /** An index or a loop bound, of any integer type, as an i64. */
    static Computed position(GraphBuilder graph, LocatedOperand term, String role) {
        boolean isInteger = term.operand() instanceof Computed computed
                ? computed.element().isInteger()
                : canBecome(term.operand(), ElementType.I64);
        if (!term.shape().isScalar()) {
            throw new Rejection(term.span(), role + " must be a scalar integer, but this is " + term);
        }
        if (!isInteger) {
            throw new Rejection(
                    term.span(), role + " must be an integer, but this is " + term, castHint(term, ElementType.I64));
        }
        return term.operand() instanceof Computed computed
                ? graph.convert(computed, ElementType.I64, term.span())
                : adapt(graph, term, ElementType.I64);
    }

    /** By family alone: the values may still be out of range. */
    static boolean canBecome(Operand operand, ElementType element) {
        return switch (operand) {
            case Computed computed -> computed.element() == element;
            case Operand.Adaptable adaptable -> adaptable.family().canBecome(element);
        };
    }

    /** The value of a scalar that has been adapted to a type, if it is a constant. */
    static Optional<Scalar> literal(Operand operand, ElementType element) {
        return operand instanceof Operand.Known known ? scalar(known.elements().getFirst(), element) : Optional.empty();
    }

    static boolean fits(Operand.Known known, ElementType element) {
        return known.family().canBecome(element)
                && known.flaw().isEmpty()
                && known.elements().stream()
                        .allMatch(atom -> scalar(atom, element).isPresent());
    }

    static String castHint(LocatedOperand term, ElementType element) {
        if (term.defaulted() && (element.isFloat() || !canBecome(term.operand(), ElementType.F64))) {
            return "`%1$s` has the default type of its initial value; declare it as `var %1$s: %2$s = ...`"
                    .formatted(term.text(), term.shape().describe(element));
        }
        return "convert with `cast(" + term.text() + ", dtype=" + element + ")`";
    }

    /** How to give a term another shape, if one builtin does it. */
    static Optional<String> shapeHint(LocatedOperand term, PartialShape wanted) {
        PartialShape shape = term.shape();
        if (shape.isScalar()) {
            return Optional.of("repeat it with `full(shape=" + wanted + ", value=" + term.text() + ")`");
        }
        if (wanted.isScalar()) {
            return Optional.of("index it, or reduce it with `sum`, `max` or the like");
        }
        for (int axis = 0; axis < wanted.rank(); axis++) {
            if (wanted.without(axis).equals(shape)) {
                return Optional.of("repeat it with `broadcast(%s, axis=%d, size=%s)`"
                        .formatted(term.text(), axis, wanted.size(axis)));
            }
        }
        if (shape.rank() == 2 && shape.sizes().reversed().equals(wanted.sizes())) {
            return Optional.of("swap its axes with `transpose(" + term.text() + ", perm=[1, 0])`");
        }
        return shape.isKnown()
                        && wanted.isKnown()
                        && shape.maxCount().equals(wanted.maxCount())
                        && shape.merged().equals(wanted.merged())
                ? Optional.of("rearrange it with `reshape(" + term.text() + ", shape=" + wanted + ")`")
                : Optional.empty();
    }

    /** Refuses an integer that would become a float other than the one its arithmetic suggests. */
    static void requireExactForFloat(Operand.Valued constant) {
        constant.flaw().ifPresent(flaw -> {
            throw flaw.error(
                    "where a float is wanted",
                    "integer constants are computed in i64; make one of them a float, as in `1.0 / 2`");
        });
    }

    private static Computed constant(GraphBuilder graph, Operand.Ranged ranged, ElementType element, Span span) {
        if (element.isFloat()) {
            requireExactForFloat(ranged);
        }
        if (!ranged.family().fallback().equals(Optional.of(element))) {
            for (SizeFormula formula : ranged.formulas()) {
                formula.find(atom -> scalar(atom, element).isEmpty()).ifPresent(taken -> {
                    throw outOfRange(taken.value(), element, span)
                            .withNotes(taken.where().notes());
                });
            }
        }
        return new RangedConstants(graph, span).emit(ranged, element);
    }

    private static Computed constant(GraphBuilder graph, Operand.Known known, ElementType element, Span span) {
        if (element.isFloat()) {
            requireExactForFloat(known);
        }
        graph.budget().spend(known.elements().size());
        List<Scalar> elements = known.elements().stream()
                .map(atom -> scalar(atom, element).orElseThrow(() -> outOfRange(atom, element, span)))
                .toList();
        return graph.define(new Operation.Constant(elements), element, known.shape(), span);
    }

    private static Optional<Scalar> scalar(Atom atom, ElementType element) {
        return switch (atom) {
            case Atom.Bool(boolean value) -> Optional.of(new Scalar.Bool(value));
            case Atom.Int(BigInteger value)
            when element.isFloat() -> scalar(new Atom.Real(value.doubleValue()), element);
            case Atom.Int(BigInteger value) ->
                value.compareTo(element.minimum()) >= 0 && value.compareTo(element.maximum()) <= 0
                        ? Optional.of(new Scalar.Int(value.longValue()))
                        : Optional.empty();
            case Atom.Real(double value) -> {
                double rounded = element.round(value);
                yield Double.isFinite(value) && !Double.isFinite(rounded)
                        ? Optional.empty()
                        : Optional.of(new Scalar.Real(rounded));
            }
        };
    }

    private static Rejection outOfRange(Atom atom, ElementType element, Span span) {
        return new Rejection(
                span,
                atom + " does not fit in " + element,
                element.isFloat()
                        ? "it would round to infinity; write `inf` if that is meant, or `cast` to a wider type"
                        : "%s holds %d to %d; `cast` to a type that holds it"
                                .formatted(element, element.minimum(), element.maximum()));
    }

    private static Rejection mismatch(LocatedOperand term, ElementType element) {
        return new Rejection(term.span(), element + " is needed here, but this is " + term, castHint(term, element));
    }
}
