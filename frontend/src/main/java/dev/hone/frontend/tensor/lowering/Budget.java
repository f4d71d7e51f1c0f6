package dev.hone.frontend.tensor.lowering;

import dev.hone.frontend.source.CompileException;
import dev.hone.frontend.source.Diagnostic;
import dev.hone.frontend.source.Span;
import dev.hone.frontend.tensor.syntax.Identifier;

/** Bounds the time and the stack that one function may take. Passing a limit ends its lowering. */
final class Budget {
    static final int MAXIMUM_OPERATIONS = 100_000;
    /** Work is counted in expressions and literal elements, which are this much cheaper than an operation. */
    static final int OPERATION = 16;
    /** Of expressions, blocks and calls together. It fits a stack of 512 KiB. */
    static final int MAXIMUM_DEPTH = 400;

    private final Identifier function;
    private long spent;
    private int depth;

    Budget(Identifier function) {
        this.function = function;
    }

    long spent() {
        return spent;
    }

    void spend(long work) {
        spent += work;
        if (spent > (long) MAXIMUM_OPERATIONS * OPERATION) {
            throw new CompileException(Diagnostic.error(
                    function.span(),
                    "%s is too large: with its calls inlined, it passes the limit of about %d operations"
                            .formatted(function, MAXIMUM_OPERATIONS),
                    "repeat work with a `for` loop, whose body counts once"));
        }
    }

    /** To be paired with {@link #leave}. */
    void enter(Span span) {
        spend(1);
        if (depth == MAXIMUM_DEPTH) {
            throw new CompileException(Diagnostic.error(
                    span,
                    "with the calls of %s inlined, this is nested more than %d levels deep"
                            .formatted(function, MAXIMUM_DEPTH)));
        }
        depth++;
    }

    void leave() {
        depth--;
    }
}
