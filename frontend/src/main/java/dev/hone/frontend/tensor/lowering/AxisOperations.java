package dev.hone.frontend.tensor.lowering;

import dev.hone.frontend.graph.Operation;
import dev.hone.frontend.scalar.AcceptedTypes;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.frontend.tensor.lowering.Operand.Computed;
import dev.hone.model.ElementType;
import dev.hone.model.Scalar;
import java.util.List;
import java.util.OptionalInt;

/** The builtins that work on each line of a tensor along one axis. */
final class AxisOperations {
    private AxisOperations() {}

    /** The context of a position says nothing of the operand's type. */
    static Operand argReduce(Site site, ScalarOp function, LocatedOperand term, int axis) {
        Operation search = new Operation.ArgReduce(
                function, Adaptation.settle(site.graph(), term).value(), axis);
        return site.define(search, ElementType.I64, term.shape().without(axis));
    }

    static Operand cumsum(Site site, LocatedOperand term, int axis) {
        return Unification.unify(site, AcceptedTypes.NUMBERS, List.of(term), term.shape(), operands -> {
            Computed x = operands.getFirst();
            return site.define(new Operation.Cumsum(x.value(), axis), x.element(), x.shape());
        });
    }

    /** {@code e = exp(x - max(x)); e * (1 / sum(e))}. The sum is at least 1, so its reciprocal loses no digits. */
    static Operand softmax(Site site, LocatedOperand term, int axis) {
        return Unification.unify(site, AcceptedTypes.FLOATS, List.of(term), term.shape(), operands -> {
            Computed x = operands.getFirst();
            Computed greatest = repeat(site, reduce(site, ScalarOp.MAX, x, axis), x, axis);
            Computed powers = apply(site, ScalarOp.EXP, apply(site, ScalarOp.SUBTRACT, x, greatest));
            Computed one = site.graph().constant(new Scalar.Real(1), x.element(), site.span());
            Computed scale = apply(site, ScalarOp.DIVIDE, one, reduce(site, ScalarOp.ADD, powers, axis));
            return apply(site, ScalarOp.MULTIPLY, powers, repeat(site, scale, x, axis));
        });
    }

    private static Computed reduce(Site site, ScalarOp function, Computed x, int axis) {
        Operation reduction = new Operation.Reduce(function, x.value(), OptionalInt.of(axis));
        return site.define(reduction, x.element(), x.shape().without(axis));
    }

    private static Computed repeat(Site site, Computed reduced, Computed like, int axis) {
        return (Computed) ShapeOperations.broadcast(
                site,
                new LocatedOperand(reduced, site.span()),
                axis,
                like.shape().size(axis));
    }

    private static Computed apply(Site site, ScalarOp function, Computed... operands) {
        return site.graph().apply(function, List.of(operands), operands[operands.length - 1].shape(), site.span());
    }
}
