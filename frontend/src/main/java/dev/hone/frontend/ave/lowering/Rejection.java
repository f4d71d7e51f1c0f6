package dev.hone.frontend.ave.lowering;

import dev.hone.frontend.source.Diagnostic;
import dev.hone.frontend.source.Span;
import java.util.Optional;

/** Abandons the expression or statement being lowered. The next one is checked all the same. */
final class Rejection extends RuntimeException {
    private final transient Optional<Diagnostic> diagnostic;

    Rejection(Span span, String message, String... notes) {
        this(Optional.of(Diagnostic.error(span, message, notes)));
    }

    private Rejection(Optional<Diagnostic> diagnostic) {
        super(null, null, false, false);
        this.diagnostic = diagnostic;
    }

    /** For what cannot be judged, because it depends on an unknown value. */
    static Rejection silent() {
        return new Rejection(Optional.empty());
    }

    Optional<Diagnostic> diagnostic() {
        return diagnostic;
    }
}
