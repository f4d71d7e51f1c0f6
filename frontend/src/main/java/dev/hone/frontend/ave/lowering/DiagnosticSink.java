package dev.hone.frontend.ave.lowering;

import dev.hone.frontend.source.CompileException;
import dev.hone.frontend.source.Diagnostic;
import dev.hone.frontend.source.ErrorList;
import dev.hone.frontend.source.Rejection;
import dev.hone.frontend.source.Span;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/** Takes the errors and warnings of one function's lowering. */
final class DiagnosticSink {
    /** Each error costs a search for names and lines, and only the first hundred are shown. */
    private static final int MAX_ERRORS = 500;

    private final ErrorList errors;
    private final ErrorList warnings;
    private final boolean allowsUnknowns;
    private final Deque<Span> calls = new ArrayDeque<>();

    DiagnosticSink(ErrorList errors, ErrorList warnings, boolean allowsUnknowns) {
        this.errors = errors;
        this.warnings = warnings;
        this.allowsUnknowns = allowsUnknowns;
    }

    void error(Span span, String message, String... notes) {
        error(Diagnostic.error(span, message, notes));
    }

    void error(Diagnostic error) {
        if (errors.has(error.span())) {
            return;
        }
        if (isFull(errors)) {
            throw new CompileException(error);
        }
        errors.add(
                calls.isEmpty()
                        ? error
                        : error.withNotes(List.of("note: this is inlined into the call on line "
                                + calls.getLast().line())));
    }

    static boolean isFull(ErrorList errors) {
        return errors.size() >= MAX_ERRORS;
    }

    void warn(Span span, String message, String... notes) {
        warnings.add(Diagnostic.error(span, message, notes));
    }

    void warnIfUnsigned(Span result, ScalarType type) {
        if (type.isUnsigned()) {
            warn(
                    result,
                    "this result is unsigned here, but upstream Ave treats it as signed",
                    "`al.bitcast` the result where its sign matters");
        }
    }

    /** Empty if the step is rejected. */
    <T> Optional<T> attempt(Supplier<T> step) {
        try {
            return Optional.of(step.get());
        } catch (Rejection rejection) {
            rejection.diagnostic().ifPresent(this::error);
            if (!allowsUnknowns && errors.size() == 0) {
                throw new IllegalStateException("code was skipped with no error", rejection);
            }
            return Optional.empty();
        }
    }

    /** Whether the step is accepted. */
    boolean check(Runnable step) {
        Optional<Boolean> outcome = attempt(() -> {
            step.run();
            return true;
        });
        return outcome.isPresent();
    }

    /** Errors of the step also name the call. */
    <T> T inCall(Span call, Supplier<T> step) {
        calls.addLast(call);
        try {
            return step.get();
        } finally {
            calls.removeLast();
        }
    }
}
