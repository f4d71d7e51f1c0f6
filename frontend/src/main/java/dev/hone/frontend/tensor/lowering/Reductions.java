package dev.hone.frontend.tensor.lowering;

import dev.hone.frontend.graph.Operation;
import dev.hone.frontend.graph.Value;
import dev.hone.frontend.scalar.AcceptedTypes;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.frontend.source.Span;
import dev.hone.frontend.tensor.lowering.Operand.Computed;
import dev.hone.model.ElementType;
import java.util.EnumSet;
import java.util.List;
import java.util.OptionalInt;

/** The builtins that fold an axis away, matrix multiplication among them. */
final class Reductions {
    private Reductions() {}

    static Operand reduce(Site site, ScalarOp function, AcceptedTypes domain, LocatedOperand term, OptionalInt axis) {
        PartialShape shape = reduced(term.shape(), axis);
        return Unification.unify(
                site, domain, List.of(term), shape, operands -> fold(site, function, operands.getFirst(), axis));
    }

    static Operand mean(Site site, LocatedOperand term, OptionalInt axis) {
        PartialShape shape = reduced(term.shape(), axis);
        GraphBuilder graph = site.graph();
        Span span = site.span();
        Operand mean = Unification.unify(site, AcceptedTypes.NUMBERS, List.of(term), shape, operands -> {
            Computed operand = operands.getFirst();
            ElementType element = operand.element();
            ElementType wide = element.isFloat() ? element : element.isSigned() ? ElementType.I64 : ElementType.U64;
            Computed sum = fold(site, ScalarOp.ADD, graph.convert(operand, wide, span), axis);
            Size count = axis.isPresent()
                    ? operand.shape().size(axis.getAsInt())
                    : operand.shape().merged();
            List<Computed> division = List.of(sum, new RangedConstants(graph, span).count(count.value(), wide));
            return graph.convert(graph.apply(ScalarOp.DIVIDE, division, shape, span), element, span);
        });
        return Unification.settleUnlessFloat(site, mean);
    }

    static Operand matmul(Site site, LocatedOperand left, LocatedOperand right) {
        PartialShape shape = productShape(site, left, right);
        if (left.operand() instanceof Computed a
                && right.operand() instanceof Computed b
                && EnumSet.of(a.element(), b.element()).equals(EnumSet.of(ElementType.U8, ElementType.I8))) {
            return product(site, a, b, ElementType.I32, shape);
        }
        return Unification.unify(
                site,
                AcceptedTypes.NUMBERS,
                List.of(left, right),
                shape,
                operands -> product(
                        site,
                        operands.getFirst(),
                        operands.getLast(),
                        productType(operands.getFirst().element()),
                        shape));
    }

    /** A batch of matrices that all meet the same one is one tall matrix. */
    private static Computed product(Site site, Computed left, Computed right, ElementType element, PartialShape shape) {
        Value a = site.graph().convert(left, element, site.span()).value();
        int batchAxes = right.shape().rank() - 2;
        PartialShape matching = (batchAxes == 0 ? right.shape() : shape)
                .replacing(batchAxes, left.shape().sizes().getLast());
        Value b = site.graph()
                .convert(site.graph().restate(right, matching, site.span()), element, site.span())
                .value();
        if (shape.rank() == right.shape().rank()) {
            return site.define(new Operation.Matmul(a, b), element, shape);
        }
        shape.checkLimits(element, site.span());
        Size rows = shape.without(shape.rank() - 1).merged();
        Computed tall = site.define(
                new Operation.Reshape(a),
                element,
                new PartialShape(List.of(rows, left.shape().size(shape.rank() - 1))));
        Computed flat = site.define(
                new Operation.Matmul(tall.value(), b), element, right.shape().replacing(0, rows));
        return site.define(new Operation.Reshape(flat.value()), element, shape);
    }

    static ElementType productType(ElementType operands) {
        return operands == ElementType.I8 ? ElementType.I32 : operands;
    }

    private static PartialShape productShape(Site site, LocatedOperand left, LocatedOperand right) {
        String refusal = "cannot multiply " + left + " by " + right + ": ";
        int rank = left.shape().rank();
        if (rank < 2 || right.shape().rank() < 2) {
            throw site.error(
                    refusal + "`matmul` needs at least 2 dimensions", "make a vector a row or a column with `reshape`");
        }
        int batchAxes = right.shape().rank() - 2;
        if (batchAxes > 0
                && !left.shape().axes(0, rank - 2).matches(right.shape().axes(0, batchAxes))) {
            throw site.error(
                            refusal + "their batch dimensions differ",
                            "all but the last two must be equal, unless the second has only two; `broadcast` adds one")
                    .withNotes(left.shape()
                            .axes(0, rank - 2)
                            .mismatchNotes(right.shape().axes(0, batchAxes)));
        }
        Size columns = left.shape().size(rank - 1);
        Size rows = right.shape().size(batchAxes);
        columns.mismatch(rows).ifPresent(where -> {
            throw site.error(refusal + "the inner dimensions " + columns + " and " + rows + " differ")
                    .withNoteIf(
                            columns.matches(right.shape().size(batchAxes + 1)),
                            "they would agree after a `transpose` of the second's last two axes")
                    .withNotes(where.notes());
        });
        return left.shape().replacing(rank - 1, right.shape().size(batchAxes + 1));
    }

    private static Computed fold(Site site, ScalarOp function, Computed operand, OptionalInt axis) {
        if (operand.shape().isScalar()) {
            return operand;
        }
        Operation reduction = new Operation.Reduce(function, operand.value(), axis);
        return site.define(reduction, operand.element(), reduced(operand.shape(), axis));
    }

    private static PartialShape reduced(PartialShape shape, OptionalInt axis) {
        return axis.isPresent() ? shape.without(axis.getAsInt()) : PartialShape.SCALAR;
    }
}
