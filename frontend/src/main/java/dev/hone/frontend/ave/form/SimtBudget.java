package dev.hone.frontend.ave.form;

import dev.hone.frontend.source.CompileException;
import dev.hone.frontend.source.Diagnostic;
import dev.hone.frontend.source.Span;

/** Bounds the time and memory that lowering takes. Passing a limit ends it, with a {@link CompileException}. */
public final class SimtBudget {
    public static final int MAXIMUM_STEPS = 200_000;
    public static final int MAXIMUM_NESTING = 200;

    private final Span function;
    private long spent;

    /** The span is the function's name. */
    public SimtBudget(Span function) {
        this.function = function;
    }

    public long spent() {
        return spent;
    }

    /** A step is an expression, an operation or an instruction. */
    public void spend(long steps) {
        spent += steps;
        if (spent > MAXIMUM_STEPS) {
            throw new CompileException(Diagnostic.error(
                    function,
                    "`%s` is too large: with its helpers inlined, it exceeds the limit of about %d operations"
                            .formatted(function.text(), MAXIMUM_STEPS),
                    "repeat work with a `for` loop, whose body counts once"));
        }
    }

    public void checkNesting(int depth) {
        if (depth > MAXIMUM_NESTING) {
            throw new CompileException(Diagnostic.error(
                    function,
                    "the blocks of `%s` nest more than %d deep".formatted(function.text(), MAXIMUM_NESTING),
                    "note: each `elif`, inlined call, `break`, `continue` and early `return` adds a level"));
        }
    }
}
