package dev.hone.frontend.graph;

import dev.hone.frontend.source.Span;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * One call of a builtin or of the file's own function, whose steps now stand in the caller's graph. It is compared by
 * identity, since a call in a function that is inlined twice has the same span both times.
 */
public final class InlinedCall {
    private final String function;
    private final boolean builtin;
    private final Span span;
    private final Optional<InlinedCall> caller;

    public InlinedCall(String function, boolean builtin, Span span, Optional<InlinedCall> caller) {
        this.function = function;
        this.builtin = builtin;
        this.span = span;
        this.caller = caller;
    }

    public String function() {
        return function;
    }

    public boolean isBuiltin() {
        return builtin;
    }

    public Span span() {
        return span;
    }

    /** The call of the function that this one is written in. Empty in the kernel's own body. */
    public Optional<InlinedCall> caller() {
        return caller;
    }

    /** The calls that lead to this one, the outermost first, and then itself. */
    public List<InlinedCall> chain() {
        return Stream.iterate(Optional.of(this), Optional::isPresent, call -> call.flatMap(InlinedCall::caller))
                .flatMap(Optional::stream)
                .toList()
                .reversed();
    }
}
