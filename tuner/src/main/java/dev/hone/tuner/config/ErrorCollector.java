package dev.hone.tuner.config;

import dev.hone.frontend.source.CompileException;
import dev.hone.frontend.source.Diagnostic;
import dev.hone.frontend.source.Span;
import dev.hone.model.HoneException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;

/** Gathers the errors of independent steps, so that one run reports them all. */
public final class ErrorCollector {
    private final List<HoneException> failures = new ArrayList<>();
    private final Set<Span> reported = new HashSet<>();

    public static CompileException error(Span span, String message, String... notes) {
        return new CompileException(Diagnostic.error(span, message, notes));
    }

    public static CompileException withNote(CompileException failure, String note) {
        return new CompileException(failure.diagnostics().stream()
                .map(diagnostic -> diagnostic.withNotes(List.of("note: " + note)))
                .toList());
    }

    /** Maps every item, or throws the errors of all that fail. */
    public static <T, R> List<R> mapAll(List<T> items, Function<T, R> step) {
        ErrorCollector errors = new ErrorCollector();
        List<R> results = new ArrayList<>();
        items.forEach(item -> errors.run(() -> results.add(step.apply(item))));
        errors.throwIfAny();
        return List.copyOf(results);
    }

    public void add(HoneException failure) {
        failures.add(failure);
        if (failure instanceof CompileException located) {
            located.diagnostics().forEach(diagnostic -> reported.add(diagnostic.span()));
        }
    }

    public void run(Runnable step) {
        attempt(() -> {
            step.run();
            return true;
        });
    }

    /** A step's error is dropped if its place has one already, since one mistake shows at every shape with other numbers. */
    public <T> Optional<T> attempt(Supplier<T> step) {
        try {
            return Optional.of(step.get());
        } catch (CompileException failure) {
            List<Diagnostic> fresh = failure.diagnostics().stream()
                    .filter(diagnostic -> !reported.contains(diagnostic.span()))
                    .toList();
            if (!fresh.isEmpty()) {
                add(new CompileException(fresh));
            }
        } catch (HoneException failure) {
            if (failures.stream().map(HoneException::render).noneMatch(failure.render()::equals)) {
                add(failure);
            }
        }
        return Optional.empty();
    }

    public List<HoneException> errors() {
        return List.copyOf(failures);
    }

    /** Throws all the errors as one, in source order. An error that has no place cannot be joined, and is thrown alone. */
    public void throwIfAny() {
        List<Diagnostic> diagnostics = new ArrayList<>();
        for (HoneException failure : failures) {
            if (!(failure instanceof CompileException located)) {
                throw failure;
            }
            diagnostics.addAll(located.diagnostics());
        }
        if (!diagnostics.isEmpty()) {
            diagnostics.sort(Comparator.comparing(
                            (Diagnostic each) -> each.span().source().name())
                    .thenComparingInt(each -> each.span().start()));
            throw new CompileException(diagnostics);
        }
    }
}
