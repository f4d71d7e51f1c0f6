package dev.hone.frontend.tensor.syntax;

import dev.hone.frontend.source.Span;
import java.util.List;

/** The statements between a pair of braces, which are also a scope. */
public record Body(List<Statement> statements, Span span, boolean mayReturn, boolean alwaysReturns) {
    public static Body of(List<Statement> statements, Span span) {
        return new Body(
                List.copyOf(statements),
                span,
                statements.stream().anyMatch(Statement::mayReturn),
                statements.stream().anyMatch(Statement::alwaysReturns));
    }

    /** The last character, which is the closing brace. */
    public Span end() {
        return new Span(span.source(), span.end() - 1, span.end());
    }
}
