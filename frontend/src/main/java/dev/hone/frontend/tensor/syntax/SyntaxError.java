package dev.hone.frontend.tensor.syntax;

import dev.hone.frontend.source.Diagnostic;
import dev.hone.frontend.source.Span;

/** Unwinds the parser to the statement or function at which it can go on. */
final class SyntaxError extends RuntimeException {
    private final Diagnostic diagnostic;

    SyntaxError(Diagnostic diagnostic) {
        super(diagnostic.message(), null, false, false);
        this.diagnostic = diagnostic;
    }

    SyntaxError(Span span, String message, String... notes) {
        this(Diagnostic.error(span, message, notes));
    }

    Diagnostic diagnostic() {
        return diagnostic;
    }
}
