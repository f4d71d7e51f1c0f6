package dev.hone.frontend.tensor;

import dev.hone.frontend.source.Span;
import dev.hone.frontend.tensor.syntax.FunctionDefinition;
import dev.hone.frontend.tensor.syntax.TypeExpression;
import dev.hone.model.ElementType;
import java.util.List;
import java.util.Optional;

/**
 * What can be said of a function before it is specialized. If its signature has a syntax error, the header holds what
 * came before that.
 *
 * @param span of the name
 * @param parameters in source order
 */
public record FunctionHeader(String name, Span span, List<Parameter> parameters, int resultCount) {
    public enum Kind {
        CONSTEXPR,
        SCALAR,
        TENSOR
    }

    /** A constexpr has no element type. */
    public record Parameter(String name, Span span, Kind kind, Optional<ElementType> element) {}

    static FunctionHeader of(FunctionDefinition definition) {
        return new FunctionHeader(
                definition.name().name(),
                definition.name().span(),
                definition.parameters().stream().map(FunctionHeader::parameter).toList(),
                definition.results().size());
    }

    private static Parameter parameter(FunctionDefinition.Parameter parameter) {
        Kind kind = parameter
                .type()
                .map(type -> type.dimensions().isEmpty() ? Kind.SCALAR : Kind.TENSOR)
                .orElse(Kind.CONSTEXPR);
        return new Parameter(
                parameter.name().name(),
                parameter.name().span(),
                kind,
                parameter.type().map(TypeExpression::element));
    }
}
