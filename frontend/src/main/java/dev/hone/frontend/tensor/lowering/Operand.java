package dev.hone.frontend.tensor.lowering;

import dev.hone.frontend.graph.Value;
import dev.hone.frontend.source.Span;
import dev.hone.frontend.tensor.syntax.Atom;
import dev.hone.model.ElementType;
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

    /** An operand whose elements are known at specialization time. */
    sealed interface Constant extends Adaptable {}

    /**
     * A literal, a constexpr or arithmetic on them. The elements are of one family, in row-major order.
     *
     * @param flaw why an integer differs from the exact result, which bars it from dimensions and from floats
     */
    record Known(PartialShape shape, List<Atom> elements, Optional<Flaw> flaw) implements Constant {
        static Known of(Atom atom) {
            return new Known(PartialShape.SCALAR, List.of(atom), Optional.empty());
        }

        @Override
        public Family family() {
            return Family.of(elements.getFirst());
        }
    }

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

    record Flaw(Span span, String description) {}
}
