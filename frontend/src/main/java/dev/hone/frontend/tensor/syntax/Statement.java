package dev.hone.frontend.tensor.syntax;

import dev.hone.frontend.source.Span;
import java.util.List;
import java.util.Optional;

/** A statement as it was written. Where there are several values, one call may stand for all of them. */
public sealed interface Statement {
    Span span();

    record Declare(List<Variable> variables, List<Expression> values, Span span) implements Statement {}

    record Assign(List<Target> targets, List<Expression> values, Span span) implements Statement {}

    /** A missing {@code else} is an empty body, and an {@code else if} is a body of one statement. */
    record If(Expression condition, Body whenTrue, Body whenFalse, Span span) implements Statement {}

    record For(Identifier index, Expression start, Expression end, Body body, Span span) implements Statement {}

    record Return(List<Expression> values, Span span) implements Statement {}

    /** A call whose results, if any, are dropped. */
    record Perform(Expression.Call call, Span span) implements Statement {}

    record Variable(Identifier name, Optional<TypeExpression> type) {}

    /** A whole variable if there are no indices. */
    record Target(Identifier variable, List<Expression> indices, Span span) {}

    default boolean mayReturn() {
        return switch (this) {
            case Return _ -> true;
            case If branch ->
                branch.whenTrue().mayReturn() || branch.whenFalse().mayReturn();
            case For loop -> loop.body().mayReturn();
            case Declare _, Assign _, Perform _ -> false;
        };
    }

    /** Whatever the conditions and loop bounds turn out to be. */
    default boolean alwaysReturns() {
        return switch (this) {
            case Return _ -> true;
            case If branch ->
                branch.whenTrue().alwaysReturns() && branch.whenFalse().alwaysReturns();
            case For _, Declare _, Assign _, Perform _ -> false;
        };
    }
}
