package dev.hone.tuner.search;

import static com.google.common.collect.ImmutableSet.toImmutableSet;

import com.google.common.collect.ImmutableSet;
import java.util.List;
import java.util.Optional;
import java.util.random.RandomGenerator;

/** Variants that are all in memory. */
record ListedVariants(List<Dimension> dimensions, ImmutableSet<Point> members) implements VariantSet {
    /** The configurations are distinct, and all have the same names. */
    static ListedVariants of(List<Configuration> variants) {
        List<Dimension> dimensions = variants.getFirst().values().keySet().stream()
                .map(name -> new Dimension(
                        name,
                        variants.stream()
                                .map(variant -> variant.get(name))
                                .distinct()
                                .toList()))
                .toList();
        ImmutableSet<Point> members = variants.stream()
                .map(variant -> new Point(dimensions.stream()
                        .mapToInt(dimension -> dimension.code(variant.get(dimension.name())))
                        .toArray()))
                .collect(toImmutableSet());
        return new ListedVariants(dimensions, members);
    }

    @Override
    public List<Point> listed() {
        return members.asList();
    }

    @Override
    public int count() {
        return members.size();
    }

    @Override
    public Optional<Point> at(int index) {
        return index < count() ? Optional.of(listed().get(index)) : Optional.empty();
    }

    @Override
    public boolean contains(Point variant) {
        return members.contains(variant);
    }

    @Override
    public Point draw(RandomGenerator random) {
        return listed().get(random.nextInt(count()));
    }
}
