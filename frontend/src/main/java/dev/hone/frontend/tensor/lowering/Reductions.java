package dev.hone.frontend.tensor.lowering;

import dev.hone.frontend.graph.Operation;
import dev.hone.frontend.scalar.AcceptedTypes;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.frontend.source.Span;
import dev.hone.frontend.tensor.lowering.Operand.Computed;
import dev.hone.model.ElementType;
import dev.hone.model.Scalar;
import java.util.List;
import java.util.OptionalInt;

/** The builtins that fold an axis away, matrix multiplication among them. */
final class Reductions {
    private Reductions() {}

    static Operand reduce(
            GraphBuilder graph,
            Site site,
            ScalarOp function,
            AcceptedTypes domain,
            LocatedOperand term,
            OptionalInt axis) {
        return Unification.unify(
                graph,
                site,
                domain,
                List.of(term),
                reduced(term.shape(), axis),
                operands -> fold(graph, function, operands.getFirst(), axis, site.span()));
    }

    static Operand mean(GraphBuilder graph, Site site, LocatedOperand term, OptionalInt axis) {
        PartialShape shape = reduced(term.shape(), axis);
        Span span = site.span();
        Operand mean = Unification.unify(graph, site, AcceptedTypes.NUMBERS, List.of(term), shape, operands -> {
            Computed operand = operands.getFirst();
            ElementType element = operand.element();
            ElementType wide = element.isFloat() ? element : element.isSigned() ? ElementType.I64 : ElementType.U64;
            Computed sum = fold(graph, ScalarOp.ADD, graph.convert(operand, wide, span), axis, span);
            long count = operand.value().type().count() / sum.value().type().count();
            // Not rounded to the type: bf16 holds few counts, and f16 none past 65504.
            Scalar divisor = element.isFloat() ? new Scalar.Real((double) count) : new Scalar.Int(count);
            List<Computed> division = List.of(sum, graph.constant(divisor, wide, span));
            return graph.convert(graph.apply(ScalarOp.DIVIDE, division, wide, shape, span), element, span);
        });
        return Unification.settleUnlessFloat(graph, mean, span);
    }

    static Operand matmul(GraphBuilder graph, Site site, LocatedOperand left, LocatedOperand right) {
        PartialShape shape = productShape(site, left, right);
        Span span = site.span();
        return Unification.unify(graph, site, AcceptedTypes.NUMBERS, List.of(left, right), shape, operands -> {
            ElementType element = productType(operands.getFirst().element());
            Operation product = new Operation.Matmul(
                    graph.convert(operands.getFirst(), element, span).value(),
                    graph.convert(operands.getLast(), element, span).value());
            return graph.define(product, element, shape, span);
        });
    }

    static ElementType productType(ElementType operands) {
        return operands == ElementType.I8 ? ElementType.I32 : operands;
    }

    private static PartialShape productShape(Site site, LocatedOperand left, LocatedOperand right) {
        String refusal = "cannot multiply " + left + " by " + right + ": ";
        int rank = left.shape().rank();
        if (rank < 2 || right.shape().rank() < 2) {
            throw new Rejection(
                    site.span(),
                    refusal + "`matmul` needs at least 2 dimensions",
                    "make a vector a row or a column with `reshape`");
        }
        if (rank != right.shape().rank()
                || !left.shape().axes(0, rank - 2).matches(right.shape().axes(0, rank - 2))) {
            throw new Rejection(
                    site.span(),
                    refusal + "their batch dimensions differ",
                    "all but the last two must be equal; `broadcast` adds one");
        }
        Size columns = left.shape().size(rank - 1);
        Size rows = right.shape().size(rank - 2);
        if (!columns.matches(rows)) {
            throw new Rejection(site.span(), refusal + "the inner dimensions " + columns + " and " + rows + " differ")
                    .withNotes(
                            columns.matches(right.shape().size(rank - 1))
                                    ? List.of("they would agree after a `transpose` of the second's last two axes")
                                    : List.of());
        }
        return left.shape().replacing(rank - 1, right.shape().size(rank - 1));
    }

    private static Computed fold(GraphBuilder graph, ScalarOp function, Computed operand, OptionalInt axis, Span span) {
        if (operand.shape().isScalar()) {
            return operand;
        }
        Operation reduction = new Operation.Reduce(function, operand.value(), axis);
        return graph.define(reduction, operand.element(), reduced(operand.shape(), axis), span);
    }

    private static PartialShape reduced(PartialShape shape, OptionalInt axis) {
        return axis.isPresent() ? shape.without(axis.getAsInt()) : PartialShape.SCALAR;
    }
}
