package dev.hone.frontend.ave.lowering;

import com.google.common.base.Joiner;
import dev.hone.frontend.ave.form.SimtBuilder;
import dev.hone.frontend.ave.host.Scope;
import dev.hone.frontend.ave.python.Statement;
import dev.hone.frontend.simt.Address;
import dev.hone.frontend.simt.Memory;
import dev.hone.frontend.simt.Register;
import dev.hone.frontend.simt.Term;
import dev.hone.frontend.simt.pass.TermFolding;
import dev.hone.frontend.source.Wording;
import java.math.BigInteger;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** What an expression of a jit function stands for. */
sealed interface AveValue {
    /**
     * When the language takes a scalar to be known. Ranks depend on this, so a runtime value stays one even where a
     * binding makes its term a constant.
     */
    enum Stage {
        /** A bare literal or a named constant. */
        LITERAL,
        STATIC,
        RUNTIME
    }

    /** A number or a truth value. {@code written} is an integer literal's value in the source, if an i32 cannot hold it. */
    record Scalar(ScalarType type, Term term, Stage stage, Optional<BigInteger> written) implements AveValue {
        Scalar(ScalarType type, Term term, Stage stage) {
            this(type, term, stage, Optional.empty());
        }

        static Scalar runtime(ScalarType type, Term term) {
            return new Scalar(type, term, Stage.RUNTIME);
        }

        static Scalar literal(ScalarType type, Number value) {
            return new Scalar(type, Term.of(type.held(), value), Stage.LITERAL);
        }

        /** Stands in for a value that may be static, and is not known. */
        static Scalar pending(ScalarType type) {
            return new Scalar(type, new Register("unknown", type.held()), Stage.STATIC);
        }

        /** A result, which is static if its operands are. */
        static Scalar from(ScalarType type, Term term, Scalar... operands) {
            boolean isStatic = Stream.of(operands).allMatch(Scalar::isStatic)
                    && (term instanceof Term.Constant || Stream.of(operands).anyMatch(Scalar::isPending));
            return new Scalar(type, term, isStatic ? Stage.STATIC : Stage.RUNTIME);
        }

        boolean isStatic() {
            return stage != Stage.RUNTIME;
        }

        boolean isPending() {
            return isStatic() && !(term instanceof Term.Constant);
        }

        /** Whether this condition is known to lead to an arm, at least for some threads or arguments. */
        boolean mayBe(boolean truth) {
            return !isPending() && !TermFolding.is(term, truth ? 0 : 1);
        }
    }

    /** The elements are in row-major order. */
    record Vector(ScalarType element, List<Long> shape, List<Term> elements) implements AveValue {
        static Vector flat(ScalarType element, List<? extends Term> elements) {
            return new Vector(element, List.of((long) elements.size()), List.copyOf(elements));
        }

        boolean matches(Vector other) {
            return element.matches(other.element) && shape.equals(other.shape);
        }

        Vector with(List<? extends Term> others) {
            return new Vector(element, shape, List.copyOf(others));
        }
    }

    /** The address is that of the first element. With no axes, this is the place of one element. */
    record Tensor(Address address, ScalarType element, Layout layout) implements AveValue {}

    record Pointer(Memory memory) implements AveValue {}

    /** No assignment changes the items. */
    record Tuple(List<AveValue> items) implements AveValue {}

    /** What {@code al.make_layout} gives. */
    record LayoutValue(Layout layout) implements AveValue {}

    record Dtype(ScalarType type) implements AveValue {}

    /** The type {@code al.Tensor(...)}, whose layout is static. */
    record TensorOf(ScalarType element, Layout layout) implements AveValue {
        long bytes() {
            return layout.count() * element.bytes();
        }

        Tensor at(Address address) {
            return new Tensor(address, element, layout);
        }
    }

    /** The type {@code al.Pointer(...)}. The element is empty for {@code al.void}. */
    record PointerTo(Optional<ScalarType> element) implements AveValue {}

    /** A module or a builtin. Those of the language are spelled as if it were imported as {@code al}. */
    record Symbol(String path) implements AveValue {}

    /** A jit function, with the variables around it if it is a nested {@code def}. */
    record Helper(Statement.Function definition, Scope host, Optional<Variables> enclosing) implements AveValue {}

    record Text(String text) implements AveValue {}

    record Nothing() implements AveValue {}

    /** Follows from an error that is reported, or from a constant that has no value yet. Any use of it passes. */
    record Unknown() implements AveValue {}

    default String description() {
        return switch (this) {
            case Scalar scalar -> "a value of type " + scalar.type();
            case Vector vector -> "a vector of " + Joiner.on(" x ").join(vector.shape()) + " " + vector.element();
            case Tensor tensor -> "a tensor of " + tensor.layout().shapeText() + tensor.element();
            case Pointer _ -> "a pointer";
            case Tuple tuple -> "a tuple of " + Wording.count(tuple.items().size(), "item");
            case LayoutValue _ -> "a layout";
            case Dtype dtype -> "the type `al." + dtype.type() + "`";
            case TensorOf type -> "the type of a tensor of " + type.layout().shapeText() + type.element();
            case PointerTo _ -> "the type of a pointer";
            case Symbol symbol -> "`" + symbol.path() + "`";
            case Helper helper -> "the function " + helper.definition().name();
            case Text _ -> "a string";
            case Nothing _ -> "no value";
            case Unknown _ -> "an unknown value";
        };
    }

    /** The same value, safe from later assignments. */
    default AveValue kept(SimtBuilder builder, String name) {
        return switch (this) {
            case Scalar scalar ->
                new Scalar(scalar.type(), builder.let(name, scalar.term()), scalar.stage(), scalar.written());
            case Vector vector ->
                vector.with(vector.elements().stream()
                        .map(element -> builder.let(name, element))
                        .toList());
            case Tensor(Address address, ScalarType element, Layout layout) ->
                new Tensor(new Address(address.memory(), builder.let(name, address.offset())), element, layout);
            default -> this;
        };
    }
}
