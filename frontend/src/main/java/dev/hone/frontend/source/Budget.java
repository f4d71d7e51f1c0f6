package dev.hone.frontend.source;

/** Bounds the time and memory that lowering one function takes. Passing the limit ends it, with a {@link CompileException}. */
public final class Budget {
    private final Span function;
    private final int maxOperations;
    private final int workPerOperation;
    private long spent;

    /** The span is the function's name. */
    public Budget(Span function, int maxOperations, int workPerOperation) {
        this.function = function;
        this.maxOperations = maxOperations;
        this.workPerOperation = workPerOperation;
    }

    public Span function() {
        return function;
    }

    public long spent() {
        return spent;
    }

    public void spend(long work) {
        spent += work;
        if (spent > (long) maxOperations * workPerOperation) {
            throw new CompileException(Diagnostic.error(
                    function,
                    "`%s` is too large: with its calls inlined, it exceeds the limit of about %d operations"
                            .formatted(function.text(), maxOperations),
                    "repeat work with a `for` loop, whose body counts once"));
        }
    }
}
