package dev.hone.frontend.tensor.syntax;

import dev.hone.frontend.source.Diagnostic;
import dev.hone.frontend.source.Span;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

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

    public List<Identifier> constexprs() {
        return parameters.stream()
                .filter(Parameter::isConstexpr)
                .map(Parameter::name)
                .toList();
    }

    public List<Parameter> runtimeParameters() {
        return parameters.stream().filter(parameter -> !parameter.isConstexpr()).toList();
    }

    /** The constexpr parameters that are the whole of some parameter's dimension, and so follow from its shape. */
    public Set<String> inferableConstexprs() {
        Set<String> names = parameters.stream()
                .flatMap(parameter -> parameter.type().stream())
                .flatMap(type -> IntStream.range(0, type.dimensions().size()).mapToObj(type::nameAt))
                .flatMap(Optional::stream)
                .collect(Collectors.toCollection(HashSet::new));
        names.retainAll(constexprs().stream().map(Identifier::name).collect(Collectors.toSet()));
        return names;
    }
}
