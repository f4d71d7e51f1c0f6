package dev.hone.frontend.ave.python;

import dev.hone.frontend.source.Span;
import java.math.BigInteger;
import java.util.List;

/** The Python expressions that mean something in a jit function or a constant. Operators are as they are spelled. */
public sealed interface Expression {
    Span span();

    /** The names that this binds as the target of an assignment. */
    default List<Name> targets() {
        if (this instanceof Tuple tuple) {
            return tuple.items().stream()
                    .flatMap(item -> item.targets().stream())
                    .toList();
        }
        if (this instanceof Invalid invalid) {
            return invalid.names();
        }
        return this instanceof Name name ? List.of(name) : List.of();
    }

    record Name(Span span, String text) implements Expression {
        @Override
        public String toString() {
            return "`" + text + "`";
        }
    }

    record Int(Span span, BigInteger value) implements Expression {}

    record Real(Span span, double value) implements Expression {}

    record Bool(Span span, boolean value) implements Expression {}

    record Text(Span span, String value) implements Expression {}

    record None(Span span) implements Expression {}

    record Tuple(Span span, List<Expression> items) implements Expression {}

    record Attribute(Span span, Expression base, Name member) implements Expression {}

    record Subscript(Span span, Expression base, List<Expression> indices) implements Expression {}

    record Keyword(Name name, Expression value) {}

    record Call(Span span, Expression callee, List<Expression> arguments, List<Keyword> keywords)
            implements Expression {}

    record Unary(Span span, String operator, Expression operand) implements Expression {}

    record Binary(Span span, String operator, Expression left, Expression right) implements Expression {}

    /** There is one operator between each two operands. */
    record Comparison(Span span, List<String> operators, List<Expression> operands) implements Expression {}

    record Logical(Span span, boolean isAnd, Expression left, Expression right) implements Expression {}

    record Conditional(Span span, Expression condition, Expression whenTrue, Expression whenFalse)
            implements Expression {}

    /** Any other Python, or a syntax error. The span and message are the error that it is in a jit function. */
    record Invalid(Span span, String message, List<Name> names) implements Expression {}
}
