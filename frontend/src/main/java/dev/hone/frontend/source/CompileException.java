package dev.hone.frontend.source;

import static java.util.stream.Collectors.joining;

import dev.hone.model.HoneException;
import java.util.List;

/** One or more errors in the user's sources. */
public class CompileException extends HoneException {
    private final List<Diagnostic> diagnostics;

    public CompileException(Diagnostic diagnostic) {
        this(List.of(diagnostic));
    }

    /** The list holds at least one diagnostic, and the first gives the exception its message. */
    public CompileException(List<Diagnostic> diagnostics) {
        super(
                Fault.INPUT,
                diagnostics.getFirst().span() + ": " + diagnostics.getFirst().message());
        this.diagnostics = List.copyOf(diagnostics);
    }

    public List<Diagnostic> diagnostics() {
        return diagnostics;
    }

    @Override
    public String render() {
        return diagnostics.stream().map(Diagnostic::render).collect(joining("\n\n"));
    }
}
