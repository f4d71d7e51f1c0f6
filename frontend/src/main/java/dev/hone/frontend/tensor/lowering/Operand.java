package dev.hone.frontend.tensor.lowering;

import com.google.common.collect.Lists;
import dev.hone.frontend.graph.Value;
import dev.hone.frontend.range.Counterexample;
import dev.hone.frontend.source.Rejection;
import dev.hone.frontend.source.Span;
import dev.hone.frontend.tensor.syntax.Atom;
import dev.hone.model.ElementType;
import dev.hone.model.Extent;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** What an expression evaluates to while the graph is built. */
sealed interface Operand {
    PartialShape shape();

    /** Its type, for messages. */
    String describe();

    /** A value of the graph. */
    record Computed(Value value, PartialShape shape) implements Operand {
        ElementType element() {
            return value.type().element();
        }

        ValueType type() {
            return new ValueType(element(), shape);
        }

        @Override
        public String describe() {
            return shape.describe(element());
        }
    }

    /** An operand that takes the element type its context asks for. */
    sealed interface Adaptable extends Operand {
        Family family();

        @Override
        default String describe() {
            return family().fallback().map(shape()::describe).orElse("constexpr" + (shape().isScalar() ? "" : shape()));
        }
    }

    /** An operand whose elements follow from the constexprs. */
    sealed interface Constant extends Adaptable {}

    /** A literal, a constexpr or arithmetic on them. The elements are of one family, in row-major order. */
    sealed interface Valued extends Constant {
        List<SizeFormula> formulas();

        /** Why an integer differs from the exact result, which bars it from dimensions and from floats. */
        Optional<Flaw> flaw();

        static Valued of(PartialShape shape, List<SizeFormula> formulas, Optional<Flaw> flaw) {
            return formulas.stream().allMatch(SizeFormula.Fixed.class::isInstance)
                    ? new Known(
                            shape,
                            formulas.stream()
                                    .map(formula -> ((SizeFormula.Fixed) formula).atom())
                                    .toList(),
                            flaw)
                    : new Ranged(shape, formulas, flaw);
        }

        static Valued of(Extent extent) {
            return of(PartialShape.SCALAR, List.of(SizeFormula.of(extent)), Optional.empty());
        }

        @Override
        default Family family() {
            return formulas().getFirst().family();
        }
    }

    /** A constant that is the same in every call. */
    record Known(PartialShape shape, List<Atom> elements, Optional<Flaw> flaw) implements Valued {
        static Known of(Atom atom) {
            return new Known(PartialShape.SCALAR, List.of(atom), Optional.empty());
        }

        @Override
        public List<SizeFormula> formulas() {
            return Lists.transform(elements, SizeFormula.Fixed::new);
        }
    }

    /** A constant with an element that depends on a ranged size. */
    record Ranged(PartialShape shape, List<SizeFormula> formulas, Optional<Flaw> flaw) implements Valued {}

    /** A constant that depends on a constexpr with no value. */
    record Unbound(PartialShape shape, String symbol) implements Constant {
        @Override
        public Family family() {
            return Family.UNKNOWN;
        }
    }

    /**
     * Operations on adaptable operands, such as {@code where(mask, 0.0, -inf)}, which enter the graph once their type is
     * known. It never outlives its statement.
     *
     * @param depth of the operations that wait
     */
    record Deferred(PartialShape shape, Family family, int depth, Function<ElementType, Computed> emit)
            implements Adaptable {}

    /** An inexact operation, and the sizes at which it is so if it involves ranged ones. */
    record Flaw(Span span, String description, Optional<Counterexample> where) {
        Rejection error(String consequence, String... notes) {
            return new Rejection(span, description + ", " + consequence, notes)
                    .withNotes(where.map(Counterexample::notes).orElse(List.of()));
        }
    }
}
