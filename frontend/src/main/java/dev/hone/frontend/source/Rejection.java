package dev.hone.frontend.source;

import java.util.List;
import java.util.Optional;

/** Abandons the expression, statement or function being read. The next one is checked all the same. */
public final class Rejection extends RuntimeException {
    private final transient Optional<Diagnostic> diagnostic;

    public Rejection(Span span, String message, String... notes) {
        this(Diagnostic.error(span, message, notes));
    }

    public Rejection(Diagnostic error) {
        this(Optional.of(error));
    }

    private Rejection(Optional<Diagnostic> diagnostic) {
        super(null, null, false, false);
        this.diagnostic = diagnostic;
    }

    /** For what follows from an error already reported, or cannot be judged without a value that is not yet known. */
    public static Rejection silent() {
        return new Rejection(Optional.empty());
    }

    public Rejection withNotes(List<String> notes) {
        return new Rejection(diagnostic.map(error -> error.withNotes(notes)));
    }

    public Rejection withNote(Optional<String> note) {
        return withNotes(note.stream().toList());
    }

    public Rejection withNoteIf(boolean applies, String note) {
        return applies ? withNote(Optional.of(note)) : this;
    }

    /** Empty if it is silent. */
    public Optional<Diagnostic> diagnostic() {
        return diagnostic;
    }
}
