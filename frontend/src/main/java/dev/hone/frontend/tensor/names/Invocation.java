package dev.hone.frontend.tensor.names;

import dev.hone.frontend.tensor.syntax.Expression;
import dev.hone.frontend.tensor.syntax.FunctionDefinition;
import java.util.Map;

/** A call whose function exists and whose arguments fit it. They are keyed by parameter, in the order written. */
public sealed interface Invocation {
    Map<String, Expression> arguments();

    default int resultCount() {
        return switch (this) {
            case OfBuiltin call -> call.builtin == Builtin.PRINT ? 0 : 1;
            case OfFunction call -> call.function.results().size();
        };
    }

    record OfBuiltin(Builtin builtin, Map<String, Expression> arguments) implements Invocation {}

    /** Constexpr parameters that follow from shapes may have no argument. */
    record OfFunction(FunctionDefinition function, Map<String, Expression> arguments) implements Invocation {}
}
