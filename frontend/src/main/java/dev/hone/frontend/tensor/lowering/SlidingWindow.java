package dev.hone.frontend.tensor.lowering;

import com.google.common.math.LongMath;
import dev.hone.frontend.graph.Operation;
import dev.hone.frontend.graph.Step;
import dev.hone.frontend.graph.Subscript;
import dev.hone.frontend.tensor.lowering.Operand.Computed;
import dev.hone.model.Scalar;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * How a convolution or a pool walks over images of [batch, spatial axes..., channels]. Along each spatial axis, tap
 * {@code i} of the window at place {@code y} reads {@code y * stride + i * dilation - padding}. Only the image may be
 * ranged.
 */
record SlidingWindow(Site site, List<Size> size, List<Size> stride, List<Size> padding, List<Size> dilation) {
    static List<String> axisNames(int rank) {
        return rank == 1
                ? List.of("length")
                : List.of("depth", "height", "width").subList(3 - rank, 3);
    }

    static String imageLayout(int rank) {
        return "the image is [batch, " + String.join(", ", axisNames(rank)) + ", channels]";
    }

    int rank() {
        return size.size();
    }

    /**
     * The image's shape, with the window's places along each spatial axis.
     *
     * @param noun what messages call the window
     */
    PartialShape slideOver(PartialShape image, String noun) {
        PartialShape result = image;
        for (int axis = 0; axis < rank(); axis++) {
            result = result.replacing(axis + 1, places(axis, image.size(axis + 1), noun));
        }
        return result;
    }

    private Size places(int axis, Size extent, String noun) {
        String name = axisNames(rank()).get(axis);
        if (!Stream.of(size, stride, padding, dilation)
                        .allMatch(each -> each.get(axis).isKnown())
                || !extent.isKnown()) {
            return Size.unknown("output " + name);
        }
        Size padded = extent.plus(padding.get(axis)).plus(padding.get(axis));
        long taps = fixed(size, axis);
        long span = LongMath.saturatedAdd(LongMath.saturatedMultiply(taps - 1, fixed(dilation, axis)), 1);
        Size.of(span).excess(padded).ifPresent(where -> {
            throw site.error("the %s's %s is %d%s, but the image's is only %s with its padding"
                            .formatted(noun, name, span, span > taps ? " with its dilation" : "", padded))
                    .withNotes(where.notes());
        });
        return Size.positive(
                padded.value().minus(span).floorDiv(fixed(stride, axis)).plus(1));
    }

    private static long fixed(List<Size> distances, int axis) {
        return distances.get(axis).value().fixed();
    }

    /** Whether each place sees just the image's element at that place. */
    boolean isPointwise() {
        return !isPadded() && Stream.concat(size.stream(), stride.stream()).allMatch(Size.of(1)::equals);
    }

    private boolean isPadded() {
        return !padding.stream().allMatch(Size.of(0)::equals);
    }

    /**
     * What each tap sees, as [taps, batch, places..., channels]. A reduction of its first axis then runs across the
     * channels.
     */
    Computed byTap(Computed image, PartialShape places, Scalar outside) {
        PartialShape shape = concat(size, places.sizes());
        return read(
                image,
                rank(),
                0,
                Subscript.of(shape.rank() - 1),
                outside,
                shape,
                places.inserting(0, new PartialShape(size).merged()));
    }

    /**
     * What each place sees, as the matrices [groups, batch * places, taps * channels of a group]. One group gives one
     * matrix.
     */
    Computed byPlace(Computed image, PartialShape places, Size groups, Size channels) {
        List<Size> batch = groups.is(1) ? List.of() : List.of(groups);
        PartialShape rows = places.without(rank() + 1);
        PartialShape columns = concat(size, List.of(channels));
        PartialShape shape = concat(concat(batch, rows.sizes()).sizes(), columns.sizes());
        int last = shape.rank() - 1;
        return read(
                image,
                batch.size(),
                batch.size() + rows.rank(),
                batch.isEmpty()
                        ? Subscript.of(last)
                        : new Subscript(0, Map.of(0, channels.value().fixed(), last, 1L)),
                GraphBuilder.zero(image.element()),
                shape,
                concat(batch, List.of(rows.merged(), columns.merged())));
    }

    /** A view whose places follow its batch axis, reshaped. */
    private Computed read(
            Computed image,
            int batchAxis,
            int firstTap,
            Subscript channel,
            Scalar outside,
            PartialShape shape,
            PartialShape reshaped) {
        List<Subscript> subscripts = new ArrayList<>(List.of(Subscript.of(batchAxis), channel));
        subscripts.addAll(
                1,
                IntStream.range(0, rank())
                        .mapToObj(axis -> new Subscript(
                                -fixed(padding, axis),
                                Map.of(
                                        batchAxis + 1 + axis,
                                        fixed(stride, axis),
                                        firstTap + axis,
                                        fixed(dilation, axis))))
                        .toList());
        Operation view = new Operation.View(
                image.value(), List.copyOf(subscripts), Optional.of(outside).filter(_ -> isPadded()));
        // The view may have more axes than a user's tensor, so the limits apply to what it is reshaped to.
        reshaped.checkLimits(image.element(), site.span());
        Computed window = site.graph().fresh(new ValueType(image.element(), shape));
        site.graph().add(new Step.Define(window.value(), view, site.span()));
        return site.define(new Operation.Reshape(window.value()), image.element(), reshaped);
    }

    private static PartialShape concat(List<Size> first, List<Size> second) {
        return new PartialShape(Stream.concat(first.stream(), second.stream()).toList());
    }
}
