package dev.hone.frontend.tensor.lowering;

import dev.hone.frontend.graph.Operation;
import dev.hone.frontend.graph.Subscript;
import dev.hone.frontend.range.Counterexample;
import dev.hone.frontend.scalar.AcceptedTypes;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.frontend.tensor.lowering.Operand.Computed;
import dev.hone.model.ElementType;
import dev.hone.model.Extent;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.IntStream;

/**
 * A convolution with a stride, a padding and a dilation for each spatial axis. It is the product of the image's patches
 * with the kernel, once for each group. If each group has one channel, it is a sum over the taps.
 */
record Convolution(Site site, List<Size> stride, List<Size> padding, List<Size> dilation, Size groups) {
    Operand lower(LocatedOperand image, LocatedOperand kernel) {
        check(image, kernel);
        int rank = stride.size();
        PartialShape weights = kernel.shape();
        SlidingWindow window = new SlidingWindow(site, weights.axes(0, rank).sizes(), stride, padding, dilation);
        PartialShape out = window.slideOver(image.shape(), "kernel").replacing(rank + 1, weights.size(rank + 1));
        return Unification.unify(site, AcceptedTypes.NUMBERS, List.of(image, kernel), out, operands -> {
            ElementType element = Reductions.productType(operands.getFirst().element());
            out.checkLimits(element, site.span());
            Computed x = operands.getFirst();
            Computed w = site.graph().convert(operands.getLast(), element, site.span());
            return !groups.is(1) && weights.size(rank).is(1)
                    ? depthwise(window, x, w, out)
                    : reshape(product(window, site.graph().convert(x, element, site.span()), w, out), out.sizes());
        });
    }

    /** The result is [batch * places, outputs], or [batch * places, groups, outputs of a group]. */
    private Computed product(SlidingWindow window, Computed x, Computed w, PartialShape out) {
        int last = out.rank() - 1;
        Size rows = out.without(last).merged();
        Size k = w.shape().without(last).merged();
        Size columns = outputsOfGroup(out);
        Size channels = w.shape().size(last - 1);
        if (groups.is(1)) {
            Computed patches =
                    window.isPointwise() ? reshape(x, List.of(rows, k)) : window.byPlace(x, out, groups, channels);
            return matmul(patches, reshape(w, List.of(k, columns)));
        }
        Computed patches = window.byPlace(x, out, groups, channels);
        Computed kernels = view(reshape(w, List.of(k, groups, columns)), List.of(groups, k, columns), List.of(1, 0, 2));
        return view(matmul(patches, kernels), List.of(rows, groups, columns), List.of(1, 0, 2));
    }

    /** A channel that feeds several outputs is first repeated, so that a vector of outputs reads a vector of channels. */
    private Computed depthwise(SlidingWindow window, Computed x, Computed w, PartialShape out) {
        int last = out.rank() - 1;
        Computed image = x;
        if (!outputsOfGroup(out).is(1)) {
            Computed repeated = view(
                    x,
                    x.shape().inserting(last + 1, outputsOfGroup(out)).sizes(),
                    IntStream.rangeClosed(0, last).boxed().toList());
            image = reshape(repeated, x.shape().replacing(last, out.size(last)).sizes());
        }
        Computed seen = window.byTap(image, out, GraphBuilder.zero(x.element()));
        PartialShape terms = seen.shape();
        Computed weights =
                view(reshape(w, List.of(terms.size(0), out.size(last))), terms.sizes(), List.of(0, last + 1));
        List<Computed> factors = List.of(site.graph().convert(seen, w.element(), site.span()), weights);
        Computed products = site.graph().apply(ScalarOp.MULTIPLY, factors, terms, site.span());
        return site.define(new Operation.Reduce(ScalarOp.ADD, products.value(), OptionalInt.of(0)), w.element(), out);
    }

    private Size outputsOfGroup(PartialShape out) {
        return perGroup(out.sizes().getLast());
    }

    private Size perGroup(Size all) {
        return Size.positive(all.value().floorDiv(groups.value()));
    }

    private Computed matmul(Computed left, Computed right) {
        int last = left.shape().rank() - 1;
        return site.define(
                new Operation.Matmul(left.value(), right.value()),
                left.element(),
                left.shape().replacing(last, right.shape().size(last)));
    }

    private Computed reshape(Computed tensor, List<Size> shape) {
        return site.graph().reshape(tensor, new PartialShape(shape), site.span());
    }

    /** @param axes for each of the tensor's axes, the result's that it becomes */
    private Computed view(Computed tensor, List<Size> shape, List<Integer> axes) {
        List<Subscript> subscripts = axes.stream().map(Subscript::of).toList();
        return site.define(
                new Operation.View(tensor.value(), subscripts, Optional.empty()),
                tensor.element(),
                new PartialShape(shape));
    }

    private void check(LocatedOperand image, LocatedOperand kernel) {
        int rank = stride.size();
        String refusal = "cannot convolve " + image + " with " + kernel + ": ";
        String layouts = "note: %s, and the kernel [%s, channels / groups, outputs]"
                .formatted(SlidingWindow.imageLayout(rank), String.join(", ", SlidingWindow.axisNames(rank)));
        if (image.shape().rank() != rank + 2 || kernel.shape().rank() != rank + 2) {
            throw site.error(refusal + "%s needs %d dimensions in each".formatted(site, rank + 2), layouts);
        }
        Size channels = image.shape().size(rank + 1);
        Size taken = kernel.shape().size(rank);
        Size outputs = kernel.shape().size(rank + 1);

        requireWholeGroups(
                channels, refusal + "%s groups do not divide the image's %s channels".formatted(groups, channels));
        requireWholeGroups(
                outputs, refusal + "%s groups do not divide the kernel's %s outputs".formatted(groups, outputs));
        Size each = perGroup(channels);
        each.mismatch(taken).filter(_ -> channels.isKnown() && groups.isKnown()).ifPresent(where -> {
            throw site.error(
                            refusal
                                    + "the image has %s channels%s, and the kernel takes %s"
                                            .formatted(each, groups.is(1) ? "" : " in each group", taken),
                            layouts)
                    .withNotes(where.notes());
        });
        PartialShape taps = kernel.shape().axes(0, rank);
        if (!taps.isFixed()) {
            throw StaticValues.dependsOnRange(
                    kernel.span(),
                    "the size of a kernel",
                    taps.sizes().stream().flatMap(size -> size.value().symbols()));
        }
        if (!groups.is(1) && !taken.value().isFixed()) {
            throw StaticValues.dependsOnRange(
                    kernel.span(),
                    "the number of channels in a group",
                    taken.value().symbols());
        }
    }

    private void requireWholeGroups(Size size, String message) {
        if (size.isKnown()) {
            Counterexample.toEqual(size.value().floorMod(groups.value()), Extent.ZERO)
                    .ifPresent(where -> {
                        throw site.error(message).withNotes(where.notes());
                    });
        }
    }
}
