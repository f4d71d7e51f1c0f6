package dev.hone.frontend.ave.host;

import dev.hone.frontend.ave.python.Statement;
import dev.hone.model.Scalar;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * A function that is decorated with {@code avelang.jit}, or passed to it.
 *
 * @param name as in {@code factory.kernel} if another scope has a jit function of the same name
 * @param scope its own
 */
public record JitFunction(String name, Statement.Function definition, Scope scope) {
    /** Those that can be evaluated. */
    public Map<String, Scalar> defaults(Evaluator evaluator) {
        Map<String, Scalar> defaults = new LinkedHashMap<>();
        for (Statement.Parameter parameter : definition.parameters()) {
            parameter
                    .defaultValue()
                    .flatMap(
                            value -> evaluator.tryEvaluate(value, scope.parent().orElseThrow()))
                    .flatMap(HostValue::scalar)
                    .ifPresent(value -> defaults.put(parameter.name().text(), value));
        }
        return Collections.unmodifiableMap(defaults);
    }
}
