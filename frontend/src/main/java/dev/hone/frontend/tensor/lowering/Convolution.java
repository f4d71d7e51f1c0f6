package dev.hone.frontend.tensor.lowering;

import dev.hone.frontend.graph.Operation;
import dev.hone.frontend.graph.Subscript;
import dev.hone.frontend.graph.Value;
import dev.hone.frontend.scalar.AcceptedTypes;
import dev.hone.frontend.source.Span;
import dev.hone.frontend.tensor.lowering.Operand.Computed;
import dev.hone.model.ElementType;
import dev.hone.model.Scalar;
import java.math.BigInteger;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** {@code conv2d}, as the product of an image's patches with the kernel. */
record Convolution(Site site, Convolution.Pair stride, Convolution.Pair padding) {
    /** A stride or a padding: down the image, and across it. */
    record Pair(Size down, Size across) {
        static Pair of(long both) {
            return new Pair(Size.of(both), Size.of(both));
        }
    }

    Operand lower(LocatedOperand image, LocatedOperand kernel) {
        check(image, kernel);
        PartialShape in = image.shape();
        PartialShape weights = kernel.shape();
        PartialShape out = new PartialShape(List.of(
                in.size(0),
                places("height", in.size(1), weights.size(0), stride.down, padding.down),
                places("width", in.size(2), weights.size(1), stride.across, padding.across),
                weights.size(3)));
        Span span = site.span();
        return Unification.unify(site, AcceptedTypes.NUMBERS, List.of(image, kernel), out, operands -> {
            ElementType element = Reductions.productType(operands.getFirst().element());
            out.checkLimits(element, span);
            Size rows = Size.of(out.axes(0, 3).count().longValueExact());
            Size depth = Size.of(weights.axes(0, 3).count().longValueExact());
            Value x = site.graph().convert(operands.getFirst(), element, span).value();
            Value w = site.graph().convert(operands.getLast(), element, span).value();
            Operation product = new Operation.Matmul(
                    matrix(patches(x, weights, out), rows, depth), matrix(w, depth, weights.size(3)));
            Computed flat = site.define(product, element, new PartialShape(List.of(rows, weights.size(3))));
            return site.define(new Operation.Reshape(flat.value()), element, out);
        });
    }

    private Value matrix(Value tensor, Size rows, Size columns) {
        PartialShape shape = new PartialShape(List.of(rows, columns));
        return site.define(new Operation.Reshape(tensor), tensor.type().element(), shape)
                .value();
    }

    /** {@code patches[n, y, x, i, j, c] = image[n, y * stride + i - padding, x * stride + j - padding, c]} */
    private Value patches(Value image, PartialShape weights, PartialShape out) {
        boolean unpadded = padding.equals(Pair.of(0));
        if (unpadded && stride.equals(Pair.of(1)) && weights.axes(0, 2).count().equals(BigInteger.ONE)) {
            return image;
        }
        ElementType element = image.type().element();
        Operation window = new Operation.View(
                image,
                List.of(
                        Subscript.of(0),
                        new Subscript(-padding.down.value(), Map.of(1, stride.down.value(), 3, 1L)),
                        new Subscript(-padding.across.value(), Map.of(2, stride.across.value(), 4, 1L)),
                        Subscript.of(5)),
                unpadded ? Optional.empty() : Optional.of(element.isFloat() ? new Scalar.Real(0) : new Scalar.Int(0)));
        PartialShape shape = new PartialShape(
                List.of(out.size(0), out.size(1), out.size(2), weights.size(0), weights.size(1), weights.size(2)));
        return site.define(window, element, shape).value();
    }

    private void check(LocatedOperand image, LocatedOperand kernel) {
        String refusal = "cannot convolve " + image + " with " + kernel + ": ";
        String layouts =
                "note: the image is [batch, height, width, channels], and the kernel [height, width, channels, outputs]";
        if (image.shape().rank() != 4 || kernel.shape().rank() != 4) {
            throw site.error(refusal + "`conv2d` needs 4 dimensions in each", layouts);
        }
        Size channels = image.shape().size(3);
        Size taken = kernel.shape().size(2);
        if (!channels.matches(taken)) {
            throw site.error(
                    refusal + "the image has %s channels, and the kernel takes %s".formatted(channels, taken), layouts);
        }
    }

    private Size places(String axis, Size extent, Size size, Size stride, Size padding) {
        if (!Stream.of(extent, size, stride, padding).allMatch(Size::isKnown)) {
            return Size.unknown("output " + axis);
        }
        long padded = extent.value() + 2 * padding.value();
        if (size.value() > padded) {
            throw site.error(
                    "the kernel's %s is %s, but the image's is only %d with its padding".formatted(axis, size, padded));
        }
        return Size.of((padded - size.value()) / stride.value() + 1);
    }
}
