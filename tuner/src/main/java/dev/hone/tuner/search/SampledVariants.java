package dev.hone.tuner.search;

import java.util.List;
import java.util.Optional;
import java.util.random.RandomGenerator;
import java.util.stream.Stream;

/** Variants that are too many to list, or too hard to find. They are drawn, and tested one by one. */
final class SampledVariants implements VariantSet {
    /** How many of the first are kept, since a run holds the variants of all its shapes. */
    private static final int KEPT = 1000;

    /** How many values a draw may try for each dimension. */
    private static final int EFFORT = 8;

    private final List<Dimension> dimensions;
    private final List<Constraint> constraints;
    private final List<Point> first;

    /** The longest listing that {@link #at} has needed. */
    private List<Point> inOrder;

    SampledVariants(List<Dimension> dimensions, List<Constraint> constraints, List<Point> first) {
        this.dimensions = dimensions;
        this.constraints = constraints;
        this.first = first.stream().limit(KEPT).toList();
        inOrder = this.first;
    }

    @Override
    public List<Dimension> dimensions() {
        return dimensions;
    }

    @Override
    public List<Point> listed() {
        return first;
    }

    @Override
    public int count() {
        return Integer.MAX_VALUE;
    }

    @Override
    public Optional<Point> at(int index) {
        if (index == inOrder.size()) {
            long steps = Combinations.STEPS + 2L * index * EFFORT * dimensions.size();
            List<Point> found = new Enumeration(dimensions, constraints, 2 * index, steps, _ -> 0).found();
            inOrder = Stream.concat(inOrder.stream(), found.stream()).distinct().toList();
        }
        return index < inOrder.size() ? Optional.of(inOrder.get(index)) : Optional.empty();
    }

    @Override
    public boolean contains(Point variant) {
        int[] codes = variant.codes();
        return constraints.stream().allMatch(constraint -> constraint.test().test(codes));
    }

    /** Not quite uniform. Where a descent from a random place finds nothing, it wanders off from a known variant. */
    @Override
    public Point draw(RandomGenerator random) {
        int steps = EFFORT * dimensions.size();
        List<Point> found = new Enumeration(dimensions, constraints, 1, steps, random::nextInt).found();
        if (!found.isEmpty()) {
            return found.getFirst();
        }
        Point variant = first.get(random.nextInt(first.size()));
        for (int step = 0; step < steps; step++) {
            // Two changes at a time can follow an equation, which any one would break.
            Point next = change(random.nextBoolean() ? variant : change(variant, random), random);
            variant = contains(next) ? next : variant;
        }
        return variant;
    }

    private Point change(Point variant, RandomGenerator random) {
        int dimension = random.nextInt(dimensions.size());
        return variant.with(dimension, random.nextInt(dimensions.get(dimension).size()));
    }
}
