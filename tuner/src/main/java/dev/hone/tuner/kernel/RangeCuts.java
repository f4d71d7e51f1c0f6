package dev.hone.tuner.kernel;

import com.google.common.collect.Lists;
import dev.hone.model.HoneException;
import dev.hone.model.SizeBounds;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.LongPredicate;
import java.util.stream.Stream;

/**
 * Cuts a range that no one program serves into a few that each have one. It is needed where a block or a constant changes
 * with the size, where a branch is valid only for the sizes that take it, or where no combination meets the constraints
 * throughout.
 */
record RangeCuts(Kernel kernel) {
    /** Each is tuned by itself. */
    static final int MAX_PIECES = 32;

    /** After so many single sizes in a row, it changes at every size. */
    private static final int MAX_SINGLES = 3;

    private static final int VARIANTS_TRIED = 100;

    /** The shape itself if it needs no cut, or if no few cuts help. Its errors are then reported where it is used. */
    List<Shape> pieces(Shape shape) {
        if (!shape.isRanged() || !kernel.fits(shape) || isServed(shape)) {
            return List.of(shape);
        }
        List<List<Shape>> axes = new ArrayList<>();
        for (String name : shape.ranged()) {
            SortedSet<Long> ends = new TreeSet<>();
            // The other ranges stay at their least sizes, and then at their greatest.
            for (Shape line : Stream.of(
                            shape.corners().getFirst(), shape.corners().getLast())
                    .map(corner -> corner.with(Shape.of(name, shape.bounds(name), List.of())))
                    .distinct()
                    .toList()) {
                Optional<List<Long>> found = ends(line, name);
                if (found.isEmpty()) {
                    return List.of(shape);
                }
                ends.addAll(found.get());
            }
            axes.add(spans(shape, name, ends));
        }
        List<List<Shape>> combinations = Lists.cartesianProduct(axes);
        if (combinations.size() > MAX_PIECES) {
            return List.of(shape);
        }
        List<Shape> pieces = combinations.stream()
                .map(sides -> sides.stream().reduce(shape, Shape::with))
                .toList();
        return pieces.stream().anyMatch(Shape::isRanged) && pieces.stream().allMatch(this::isServed)
                ? pieces
                : List.of(shape);
    }

    private static List<Shape> spans(Shape shape, String name, SortedSet<Long> ends) {
        List<Shape> spans = new ArrayList<>();
        long step = shape.bounds(name).multipleOf();
        long start = shape.bounds(name).min();
        for (long end : ends) {
            SizeBounds span = new SizeBounds(start, end, step);
            List<Long> typical = shape.typical().getOrDefault(name, List.of());
            spans.add(
                    Shape.of(name, span, typical.stream().filter(span::contains).toList()));
            start = end + step;
        }
        return spans;
    }

    /** The greatest size of each piece of a shape's only range. Each is as long as it can be. */
    private Optional<List<Long>> ends(Shape line, String name) {
        SizeBounds bounds = line.bounds(name);
        long step = bounds.multipleOf();
        List<Long> ends = new ArrayList<>();
        int singles = 0;
        for (long next = bounds.min(); next <= bounds.max(); next = ends.getLast() + step) {
            long start = next;
            long count = longest(
                    (bounds.max() - start) / step + 1,
                    sizes -> isServed(line.with(
                            Shape.of(name, new SizeBounds(start, start + (sizes - 1) * step, step), List.of()))));
            singles = count == 1 ? singles + 1 : 0;
            if (count == 0 || singles > MAX_SINGLES || ends.size() == MAX_PIECES) {
                return Optional.empty();
            }
            ends.add(start + (count - 1) * step);
        }
        return Optional.of(ends);
    }

    /** Doubles a count for as long as it passes, and then bisects. */
    private static long longest(long limit, LongPredicate passes) {
        long passing = 0;
        long failing = limit + 1;
        while (failing - passing > 1) {
            long count = failing > limit ? Math.clamp(2 * passing, 1, limit) : (passing + failing) / 2;
            if (passes.test(count)) {
                passing = count;
            } else {
                failing = count;
            }
        }
        return passing;
    }

    private boolean isServed(Shape shape) {
        return HoneException.unlessThrown(() -> {
                    Instance instance =
                            new Instance(kernel, shape, kernel.space(), kernel.launching(), kernel.checking(), false);
                    instance.variants().stream()
                            .limit(shape.isRanged() ? VARIANTS_TRIED : 0)
                            .forEach(variant -> kernel.launching()
                                    .requireOneProgram(kernel.space().bindings(shape, variant)));
                    return instance;
                })
                .isPresent();
    }
}
