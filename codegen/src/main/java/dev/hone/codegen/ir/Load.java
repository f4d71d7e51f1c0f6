package dev.hone.codegen.ir;

import dev.hone.frontend.graph.Value;
import dev.hone.model.ElementType;
import dev.hone.model.Extent;
import dev.hone.model.Scalar;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * An element of a value in memory, by an index for each axis. A convolution reads {@code x[n, 2 y + i - 1, ...] or 0}.
 *
 * @param axes of the source, in which those that one loop runs across are merged
 * @param outside the value where an index leaves its axis. Empty if none can
 * @param position derived from the axes: in elements from the source's start. It means nothing at a point outside
 */
public record Load(Value source, List<Axis> axes, Optional<Scalar> outside, Index position) implements Formula.Term {
    public record Axis(Index index, Extent size) {
        /** Whether aligned runs of points along a loop never cross one of its ends. */
        private boolean isUniform(int loop, int length) {
            return !index.inRuns(loop, length).uses(Index.LANE)
                    || (size.isMultipleOf(length) && index.vectorLength(loop, length) == length);
        }
    }

    /** From the source under some shape of as many elements. */
    public static Load of(Value source, List<Extent> shape, List<Index> indices, Optional<Scalar> outside) {
        return normalized(
                source,
                IntStream.range(0, indices.size())
                        .mapToObj(axis -> new Axis(indices.get(axis), shape.get(axis)))
                        .toList(),
                outside);
    }

    /** By its row-major position. */
    public static Load at(Value source, Index position) {
        List<Index> indices = position.unflatten(source.type().extents());
        return indices.stream().noneMatch(Index::divides)
                ? of(source, source.type().extents(), indices, Optional.empty())
                : new Load(source, List.of(new Axis(position, source.type().elements())), Optional.empty(), position);
    }

    /** Of the integer that an atom stands for, before it is clamped. */
    public static Load of(Index.Loaded atom) {
        return normalized(
                atom.source(),
                List.of(new Axis(atom.position(), atom.source().type().elements())),
                Optional.of(new Scalar.Int(0)));
    }

    /** An axis that its index cannot leave joins the one before, if either index divides. That undoes the division. */
    private static Load normalized(Value source, List<Axis> axes, Optional<Scalar> outside) {
        List<Axis> merged = new ArrayList<>();
        for (Axis outer : axes.reversed()) {
            Axis inner = merged.isEmpty() ? null : merged.getFirst();
            if (inner != null
                    && (outer.index.divides() || inner.index.divides())
                    && (outside.isEmpty() || inner.index.isWithin(inner.size))) {
                merged.set(0, new Axis(outer.index.times(inner.size).plus(inner.index), outer.size.times(inner.size)));
            } else {
                merged.addFirst(outer);
            }
        }
        boolean inside = outside.isEmpty() || merged.stream().allMatch(axis -> axis.index.isWithin(axis.size));
        Index position = Index.flatten(
                merged.stream().map(Axis::index).toList(),
                merged.stream().map(Axis::size).toList());
        return new Load(source, List.copyOf(merged), outside.filter(_ -> !inside), position);
    }

    @Override
    public ElementType type() {
        return source.type().element();
    }

    /** The axes that an index may leave. */
    public List<Axis> paddedAxes() {
        return axes.stream()
                .filter(axis -> outside.isPresent() && !axis.index.isWithin(axis.size))
                .toList();
    }

    @Override
    public Stream<Index> indices() {
        return Stream.concat(Stream.of(position), paddedAxes().stream().map(Axis::index));
    }

    /** Whether it has no padding and a constant stride along every loop, which the fastest emitters rely on. */
    public boolean isStrided() {
        return outside.isEmpty() && position.isAffine();
    }

    /** Whether every value that it gives is the source's or zero. */
    public boolean padsWithZeros() {
        return outside.stream().allMatch(value -> value.equals(new Scalar.Real(0)) || value.equals(new Scalar.Int(0)));
    }

    /** See {@link Index#stride}. */
    public Extent stride(int loop) {
        return position.stride(loop);
    }

    /**
     * The most points along a loop that one aligned access can read, from a counter that is a multiple of that many. They
     * are all inside the source, or all outside.
     *
     * @param max a power of two
     */
    public int vectorLength(int loop, int max) {
        int length = position.vectorLength(loop, max);
        return paddedAxes().stream().allMatch(axis -> axis.isUniform(loop, length))
                ? length
                : vectorLength(loop, length / 2);
    }

    @Override
    public Load substitute(Function<Index.Counter, Index> counters) {
        return normalized(
                source,
                axes.stream()
                        .map(axis -> new Axis(axis.index.substitute(counters), axis.size))
                        .toList(),
                outside);
    }

    /** For points that are known to be inside. */
    Load unpadded() {
        return normalized(source, axes, Optional.empty());
    }
}
