package dev.hone.frontend.tensor.syntax;

import dev.hone.frontend.source.Span;
import dev.hone.model.ElementType;
import java.util.List;
import java.util.Optional;

/** A type as it was written, with dimensions that may depend on constexpr parameters. */
public record TypeExpression(ElementType element, List<Expression> dimensions, Span span) {
    /** The name that is the whole of a dimension, if one is. */
    public Optional<String> nameAt(int axis) {
        return dimensions.get(axis) instanceof Expression.Name name
                ? Optional.of(name.identifier().name())
                : Optional.empty();
    }
}
