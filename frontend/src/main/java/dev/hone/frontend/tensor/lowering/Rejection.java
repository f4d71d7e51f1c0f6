package dev.hone.frontend.tensor.lowering;

import dev.hone.frontend.source.Diagnostic;
import dev.hone.frontend.source.Span;
import java.util.List;
import java.util.Optional;

/** Abandons the statement being lowered. The next statement is checked all the same. */
final class Rejection extends RuntimeException {
    private final Optional<Diagnostic> diagnostic;

    Rejection(Span span, String message, String... notes) {
        this(Diagnostic.error(span, message, notes));
    }

    Rejection(Diagnostic error) {
        this(Optional.of(error));
    }

    private Rejection(Optional<Diagnostic> diagnostic) {
        super(null, null, false, false);
        this.diagnostic = diagnostic;
    }

    /** For what follows from an error already reported, or cannot be judged without a constexpr's value. */
    static Rejection silent() {
        return new Rejection(Optional.empty());
    }

    Rejection withNotes(List<String> notes) {
        return new Rejection(diagnostic.map(error -> error.withNotes(notes)));
    }

    Optional<Diagnostic> diagnostic() {
        return diagnostic;
    }
}
