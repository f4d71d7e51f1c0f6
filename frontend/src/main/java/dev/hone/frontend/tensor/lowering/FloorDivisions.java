package dev.hone.frontend.tensor.lowering;

import dev.hone.frontend.source.Rejection;
import dev.hone.frontend.tensor.names.ResolvedFunction;
import dev.hone.frontend.tensor.syntax.Atom;
import dev.hone.frontend.tensor.syntax.DivisorComment;
import dev.hone.frontend.tensor.syntax.Expression;
import dev.hone.frontend.tensor.syntax.FunctionDefinition;
import dev.hone.frontend.tensor.syntax.Identifier;
import dev.hone.model.ElementType;

/** Refuses a {@link DivisorComment} that follows an integer. */
final class FloorDivisions {
    private FloorDivisions() {}

    static void refuse(Frame frame, Expression dividend, Operand value) {
        ResolvedFunction.Divisor divisor = frame.function().divisors().get(dividend.span());
        if (divisor == null) {
            return;
        }
        boolean isInteger = value instanceof Operand.Unbound
                ? isLikelyInteger(frame, dividend, divisor.comment())
                : family(value) == Family.INTEGER;
        // A float's name alone, as in `3 // weights`, says what the integer is for.
        boolean namesFloat = divisor.soleVariable()
                .flatMap(frame::find)
                .filter(named -> family(named) == Family.FLOAT || family(named) == Family.BOOL)
                .isPresent();
        if (isInteger && !namesFloat) {
            throw new Rejection(divisor.comment().error());
        }
    }

    private static Family family(Operand operand) {
        return switch (operand) {
            case Operand.Adaptable adaptable -> adaptable.family();
            case Operand.Computed computed ->
                computed.element().isFloat()
                        ? Family.FLOAT
                        : computed.element() == ElementType.BOOL ? Family.BOOL : Family.INTEGER;
        };
    }

    /**
     * A constexpr with no value counts as an integer if it is a dimension, or if the comment names a variable. Any other
     * is judged once it has a value.
     */
    private static boolean isLikelyInteger(Frame frame, Expression expression, DivisorComment comment) {
        return switch (expression) {
            case Expression.Literal literal -> literal.value() instanceof Atom.Int;
            case Expression.Name name -> {
                FunctionDefinition function = frame.function().definition();
                Identifier declaration = frame.declaration(name.identifier());
                yield function.parameters().stream()
                                .anyMatch(parameter -> parameter.name().equals(declaration))
                        && (function.inferableConstexprs().contains(declaration.name())
                                || !comment.variables().isEmpty());
            }
            case Expression.Negation negation -> isLikelyInteger(frame, negation.operand(), comment);
            case Expression.Chain chain ->
                isLikelyInteger(frame, chain.first(), comment)
                        && chain.links().stream()
                                .allMatch(link -> !link.function().isComparison()
                                        && isLikelyInteger(frame, link.operand(), comment));
            case Expression.Brackets _, Expression.Index _, Expression.Call _ -> false;
        };
    }
}
