package dev.hone.frontend.tensor.syntax;

import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.frontend.source.Span;
import java.util.List;
import java.util.Optional;

/** An expression as it was written. */
public sealed interface Expression {
    Span span();

    record Literal(Atom value, Span span) implements Expression {}

    record Name(Identifier identifier, Span span) implements Expression {}

    /** One level of a tensor literal, or a list such as a shape. */
    record Brackets(List<Expression> elements, Span span) implements Expression {}

    record Negation(Expression operand, Span span) implements Expression {}

    /** Operators of one precedence, applied from the left. It is flat so that a long sum is not a deep tree. */
    record Chain(Expression first, List<Link> links, Span span) implements Expression {}

    /** Both {@code t[i, j]} and {@code t[i][j]}, which mean the same. */
    record Index(Expression source, List<Expression> indices, Span span) implements Expression {}

    record Call(Identifier callee, List<Argument> arguments, Span span) implements Expression {}

    /** Its span is the chain up to and including this operand. */
    record Link(ScalarOp function, Span operator, Expression operand, Span span) {}

    record Argument(Optional<Identifier> name, Expression value) {}
}
