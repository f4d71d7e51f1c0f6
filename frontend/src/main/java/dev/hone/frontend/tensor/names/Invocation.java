package dev.hone.frontend.tensor.names;

import dev.hone.frontend.tensor.syntax.Expression;
import dev.hone.frontend.tensor.syntax.FunctionDefinition;
import java.util.Map;

/** A call whose function exists and whose arguments fit it. They are keyed by parameter, in the order written. */
public sealed interface Invocation {
    Map<String, Expression> arguments();

    int resultCount();

    record OfBuiltin(Builtin builtin, Map<String, Expression> arguments) implements Invocation {
        @Override
        public int resultCount() {
            return builtin == Builtin.PRINT ? 0 : 1;
        }
    }

    /** Constexpr parameters that follow from shapes may have no argument. */
    record OfFunction(FunctionDefinition function, Map<String, Expression> arguments) implements Invocation {
        @Override
        public int resultCount() {
            return function.results().size();
        }
    }
}
