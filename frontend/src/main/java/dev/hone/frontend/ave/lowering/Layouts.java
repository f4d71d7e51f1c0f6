package dev.hone.frontend.ave.lowering;

import com.google.common.collect.Streams;
import dev.hone.frontend.ave.form.SimtBuilder;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.frontend.simt.Term;
import dev.hone.frontend.simt.pass.TermFolding;
import dev.hone.frontend.source.Rejection;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

/** Builds layouts from tuples, which may nest. */
record Layouts(LoweringContext context) {
    static final int MAX_RANK = 16;

    /** With strides that may be runtime values, as may the extents. */
    Layout strided(Operand shape, Operand strides) {
        List<Integer> groups = groups(shape);
        List<Operand> extents = leaves(shape);
        List<Operand> steps = leaves(strides);
        requireSameStructure(shape, strides);
        List<Layout.Axis> axes = Streams.zip(
                        extents.stream(), steps.stream(), (extent, step) -> axis(extent, stride(step)))
                .toList();
        return new Layout(axes, groups);
    }

    /** Static, with row-major strides over the leaves. */
    Layout rowMajor(Operand shape) {
        List<Integer> groups = groups(shape);
        requireStatic(shape);
        return contiguous(new Layout(
                leaves(shape).stream()
                        .map(extent -> axis(extent, SimtBuilder.index(1)))
                        .toList(),
                groups));
    }

    /** The same static shape, with row-major strides. */
    Layout contiguous(Layout layout) {
        Deque<Layout.Axis> axes = new ArrayDeque<>();
        Term stride = SimtBuilder.index(1);
        for (Layout.Axis axis : layout.axes().reversed()) {
            axes.addFirst(new Layout.Axis(axis.extent(), true, stride));
            stride = context.builder().apply(ScalarOp.MULTIPLY, stride, axis.extent());
        }
        return new Layout(List.copyOf(axes), layout.groups());
    }

    void requireStatic(Operand tuple) {
        for (Operand leaf : leaves(tuple)) {
            if (leaf.value().equals(Symbols.DYNAMIC)
                    || !context.scalars().integer(leaf).isStatic()) {
                throw new Rejection(
                        tuple.span(),
                        "these sizes must be static, but one is only known at run time",
                        "use literals, constants and `al.constexpr` parameters; a runtime shape needs `al.Pointer` and `al.make_tensor`");
            }
        }
    }

    Layout.Axis axis(Operand extent, Term stride) {
        if (extent.value().equals(Symbols.DYNAMIC)) {
            throw new Rejection(
                    extent.span(), "`al.dynamic` is no extent", "give the size itself, which may be a runtime value");
        }
        AveValue.Scalar size = context.scalars().integer(extent);
        Term term = context.builder().let("extent", context.scalars().index(size));
        long known = TermFolding.integer(term).orElse(1);
        if (size.isStatic() && known < 1) {
            if (context.builder().isReachable()) {
                throw new Rejection(extent.span(), "an extent must be at least 1, and one of these is " + known);
            }
            term = SimtBuilder.index(1);
        }
        return new Layout.Axis(term, size.isStatic(), stride);
    }

    Term stride(Operand stride) {
        AveValue.Scalar step = context.scalars().integer(stride);
        Term term = context.builder().let("stride", context.scalars().index(step));
        long known = TermFolding.integer(term).orElse(0);
        if (step.isStatic() && known < 0 && context.builder().isReachable()) {
            throw new Rejection(stride.span(), "a stride cannot be negative, and one of these is " + known);
        }
        return term;
    }

    private List<Integer> groups(Operand shape) {
        return shape.items().stream().map(item -> leaves(item).size()).toList();
    }

    private List<Operand> leaves(Operand tree) {
        List<Operand> leaves = new ArrayList<>();
        collect(tree, leaves);
        return leaves;
    }

    private void collect(Operand tree, List<Operand> leaves) {
        context.budget().spend(1);
        if (!(tree.value() instanceof AveValue.Tuple)) {
            leaves.add(tree);
        } else if (tree.items().isEmpty()) {
            throw new Rejection(tree.span(), "a shape cannot be empty, and neither can its strides");
        } else {
            tree.items().forEach(item -> collect(item, leaves));
        }
        if (leaves.size() > MAX_RANK) {
            throw new Rejection(tree.span(), "a tensor has at most " + MAX_RANK + " dimensions");
        }
    }

    private static void requireSameStructure(Operand shape, Operand strides) {
        if (!(shape.value() instanceof AveValue.Tuple) && !(strides.value() instanceof AveValue.Tuple)) {
            return;
        }
        if (shape.isUnknown() || strides.isUnknown()) {
            throw Rejection.silent();
        }
        if (!(shape.value() instanceof AveValue.Tuple(List<AveValue> extents)
                && strides.value() instanceof AveValue.Tuple(List<AveValue> steps)
                && extents.size() == steps.size())) {
            throw new Rejection(
                    strides.span(),
                    "the strides must have the structure of the shape, but %s is given for %s"
                            .formatted(
                                    strides.value().description(), shape.value().description()));
        }
        Streams.forEachPair(shape.items().stream(), strides.items().stream(), Layouts::requireSameStructure);
    }
}
