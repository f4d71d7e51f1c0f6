package dev.hone.tuner.config;

import dev.hone.frontend.source.CompileException;
import dev.hone.frontend.source.Diagnostic;
import dev.hone.frontend.source.Span;
import dev.hone.frontend.source.Suggestions;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/** Gathers the errors of independent steps, so that one run reports them all. */
public final class ErrorCollector {
    private final List<Diagnostic> diagnostics = new ArrayList<>();

    public static CompileException error(Span span, String message, String... notes) {
        return new CompileException(Diagnostic.error(span, message, notes));
    }

    public static CompileException withNote(CompileException failure, String note) {
        return new CompileException(failure.diagnostics().stream()
                .map(diagnostic -> diagnostic.withNotes(List.of("note: " + note)))
                .toList());
    }

    /** The nearest of the known names, or else all of them. */
    public static String suggest(String name, Collection<String> known) {
        return Suggestions.nearest(name, known)
                .map(nearest -> "did you mean `" + nearest + "`?")
                .orElseGet(() -> known.isEmpty() ? "there are none" : "the choices are " + String.join(", ", known));
    }

    public void add(CompileException failure) {
        diagnostics.addAll(failure.diagnostics());
    }

    public void run(Runnable step) {
        try {
            step.run();
        } catch (CompileException failure) {
            add(failure);
        }
    }

    public <T> Optional<T> attempt(Supplier<T> step) {
        try {
            return Optional.of(step.get());
        } catch (CompileException failure) {
            add(failure);
            return Optional.empty();
        }
    }

    public void throwIfAny() {
        if (!diagnostics.isEmpty()) {
            throw new CompileException(diagnostics.stream()
                    .sorted(Comparator.comparing(
                                    (Diagnostic each) -> each.span().source().name())
                            .thenComparingInt(each -> each.span().start()))
                    .toList());
        }
    }
}
