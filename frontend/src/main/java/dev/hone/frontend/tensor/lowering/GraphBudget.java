package dev.hone.frontend.tensor.lowering;

import dev.hone.frontend.source.CompileException;
import dev.hone.frontend.source.Diagnostic;
import dev.hone.frontend.tensor.syntax.Identifier;

/** Bounds the time and memory that one function may take. Passing the limit ends its lowering. */
final class GraphBudget {
    static final int MAX_OPERATIONS = 100_000;
    /** Work is counted in expressions and literal elements, which are this much cheaper than an operation. */
    static final int OPERATION = 16;

    private final Identifier function;
    private long spent;

    GraphBudget(Identifier function) {
        this.function = function;
    }

    long spent() {
        return spent;
    }

    void spend(long work) {
        spent += work;
        if (spent > (long) MAX_OPERATIONS * OPERATION) {
            throw new CompileException(Diagnostic.error(
                    function.span(),
                    "%s is too large: with its calls inlined, it exceeds the limit of about %d operations"
                            .formatted(function, MAX_OPERATIONS),
                    "repeat work with a `for` loop, whose body counts once"));
        }
    }
}
