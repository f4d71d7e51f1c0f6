package dev.hone.tuner.search;

import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.random.RandomGenerator;

/** Variants that are all in memory. */
final class ListedVariants implements VariantSet {
    private final List<Dimension> dimensions;
    private final List<Point> variants;
    private final Set<Point> members;

    ListedVariants(List<Dimension> dimensions, List<Point> variants) {
        this.dimensions = dimensions;
        this.variants = List.copyOf(variants);
        members = new HashSet<>(variants);
    }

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
        return new ListedVariants(
                dimensions,
                variants.stream()
                        .map(variant -> new Point(dimensions.stream()
                                .mapToInt(dimension -> dimension.code(variant.get(dimension.name())))
                                .toArray()))
                        .toList());
    }

    @Override
    public List<Dimension> dimensions() {
        return dimensions;
    }

    @Override
    public List<Point> listed() {
        return variants;
    }

    @Override
    public int count() {
        return variants.size();
    }

    @Override
    public Optional<Point> at(int index) {
        return index < count() ? Optional.of(variants.get(index)) : Optional.empty();
    }

    @Override
    public boolean contains(Point variant) {
        return members.contains(variant);
    }

    @Override
    public Point draw(RandomGenerator random) {
        return variants.get(random.nextInt(count()));
    }
}
