package dev.hone.frontend.tensor.lowering;

import dev.hone.frontend.graph.Operation;
import dev.hone.frontend.scalar.AcceptedTypes;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.frontend.tensor.lowering.Operand.Computed;
import dev.hone.model.ElementType;
import dev.hone.model.Scalar;
import java.util.List;
import java.util.OptionalInt;

/** The maximum or the mean of each channel over a sliding window. */
final class Pooling {
    private Pooling() {}

    /** The padding is the type's least value, which changes no maximum. */
    static Operand max(SlidingWindow window, LocatedOperand image) {
        Site site = window.site();
        PartialShape out = shape(window, image);
        for (int axis = 0; axis < window.rank(); axis++) {
            Size size = window.size().get(axis);
            Size padding = window.padding().get(axis);
            if (size.isKnown() && padding.isKnown() && size.value().isAtMost(padding.value())) {
                throw site.error(
                        "a padding of %s leaves a window of %s %s with no element"
                                .formatted(
                                        padding,
                                        SlidingWindow.axisNames(window.rank()).get(axis),
                                        size),
                        "note: the padding of a maximum must be less than its size");
            }
        }
        return Unification.unify(site, AcceptedTypes.ANY, List.of(image), out, operands -> {
            ElementType element = operands.getFirst().element();
            Computed seen = window.byTap(operands.getFirst(), out, least(element));
            return site.define(new Operation.Reduce(ScalarOp.MAX, seen.value(), OptionalInt.of(0)), element, out);
        });
    }

    static Operand mean(SlidingWindow window, LocatedOperand image) {
        Site site = window.site();
        PartialShape out = shape(window, image);
        Operand mean = Unification.unify(site, AcceptedTypes.NUMBERS, List.of(image), out, operands -> {
            Computed x = operands.getFirst();
            Computed seen = window.byTap(x, out, GraphBuilder.zero(x.element()));
            return (Computed) Reductions.mean(site, new LocatedOperand(seen, image.span()), OptionalInt.of(0));
        });
        return Unification.settleUnlessFloat(site, mean);
    }

    private static PartialShape shape(SlidingWindow window, LocatedOperand image) {
        if (image.shape().rank() != window.rank() + 2) {
            throw window.site()
                    .error(
                            "cannot pool %s: %s needs %d dimensions".formatted(image, window.site(), window.rank() + 2),
                            "note: " + SlidingWindow.imageLayout(window.rank()));
        }
        return window.slideOver(image.shape(), "window");
    }

    private static Scalar least(ElementType element) {
        if (element.isFloat()) {
            return new Scalar.Real(Double.NEGATIVE_INFINITY);
        }
        return element.isInteger() ? new Scalar.Int(element.minimum().longValueExact()) : new Scalar.Bool(false);
    }
}
