package dev.hone.frontend.tensor.syntax;

import dev.hone.frontend.source.Diagnostic;
import dev.hone.frontend.source.Span;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * A function as it was written.
 *
 * @param signatureIsWhole false if an error cut the parameters or results short
 * @param body absent if there is a syntax error anywhere in the function
 * @param divisors by the span of the expression that each would divide
 */
public record FunctionDefinition(
        Identifier name,
        List<Parameter> parameters,
        List<TypeExpression> results,
        boolean signatureIsWhole,
        Optional<Body> body,
        Map<Span, DivisorComment> divisors,
        List<Diagnostic> errors) {
    /** A constexpr has no type. */
    public record Parameter(Identifier name, Optional<TypeExpression> type) {
        public boolean isConstexpr() {
            return type.isEmpty();
        }
    }

    /** The constexpr parameters that are the whole of some parameter's dimension, and so follow from its shape. */
    public Set<String> inferableConstexprs() {
        Set<String> dimensions = new HashSet<>();
        for (Parameter parameter : parameters) {
            parameter.type().ifPresent(type -> {
                for (int axis = 0; axis < type.dimensions().size(); axis++) {
                    type.nameAt(axis).ifPresent(dimensions::add);
                }
            });
        }
        return parameters.stream()
                .filter(Parameter::isConstexpr)
                .map(parameter -> parameter.name().name())
                .filter(dimensions::contains)
                .collect(Collectors.toUnmodifiableSet());
    }
}
