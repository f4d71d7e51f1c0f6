package dev.hone.frontend.tensor.lowering;

import dev.hone.frontend.graph.Operation;
import dev.hone.frontend.source.Rejection;
import dev.hone.frontend.tensor.lowering.Operand.Computed;
import dev.hone.model.ElementType;
import java.util.ArrayList;
import java.util.List;

/** Lowers {@code gather}, which replaces one axis of a tensor by the axes of its indices. */
final class Gathering {
    private Gathering() {}

    static Operand lower(Site site, LocatedOperand source, LocatedOperand indices, int axis) {
        Computed positions = integers(site.graph(), indices);
        ShapeOperations.checkIndices(source, indices, axis);
        List<Size> sizes = new ArrayList<>(source.shape().without(axis).sizes());
        sizes.addAll(axis, indices.shape().sizes());
        PartialShape shape = new PartialShape(sizes);
        shape.checkRank(site.span());
        return ShapeOperations.move(site, source, shape, value -> new Operation.Gather(value, axis, positions.value()));
    }

    /** A tensor keeps its type, so that no wider copy of it is made. */
    private static Computed integers(GraphBuilder graph, LocatedOperand indices) {
        if (indices.shape().isScalar()) {
            return Adaptation.position(graph, indices, "an index");
        }
        if (indices.operand() instanceof Computed computed && computed.element().isInteger()) {
            return computed;
        }
        if (!Adaptation.canBecome(indices.operand(), ElementType.I64)) {
            throw new Rejection(
                    indices.span(),
                    "`indices` must be integers, but this is " + indices,
                    Adaptation.castHint(indices, ElementType.I64));
        }
        return Adaptation.adapt(graph, indices, ElementType.I64);
    }
}
