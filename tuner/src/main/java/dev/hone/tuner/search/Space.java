package dev.hone.tuner.search;

import com.google.common.math.LongMath;
import dev.hone.codegen.schedule.Knob;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Each of the user's variants with each combination of the schedule's knobs. The first of everything is the default. */
public final class Space {
    /** How many listed variants, evenly spaced, are considered as the stand-in for one that is not allowed. */
    private static final int STAND_INS = 1000;

    private final VariantSet variants;
    private final List<Dimension> dimensions;
    private final int firstKnob;

    public Space(List<Configuration> variants, List<Knob> knobs) {
        this(ListedVariants.of(variants), knobs);
    }

    public Space(VariantSet variants, List<Knob> knobs) {
        this.variants = variants;
        firstKnob = variants.dimensions().size();
        dimensions = Stream.concat(
                        variants.dimensions().stream(),
                        knobs.stream()
                                .filter(knob -> knob.values().size() > 1)
                                .map(knob -> new Dimension(knob.name(), knob.values())))
                .toList();
    }

    /** Saturates at the largest long, which also stands for variants that are too many to list. */
    public long size() {
        return variantCount() == Integer.MAX_VALUE
                ? Long.MAX_VALUE
                : dimensions.stream()
                        .skip(firstKnob)
                        .mapToLong(Dimension::size)
                        .reduce(variantCount(), LongMath::saturatedMultiply);
    }

    /**
     * How many combinations of the user's own values there are, or the largest int if they are too many to list. They
     * are the first of the space, with default knobs.
     */
    public int variantCount() {
        return variants.count();
    }

    public Configuration defaults() {
        return configuration(origin());
    }

    public boolean contains(Configuration configuration) {
        return locate(configuration).isPresent();
    }

    List<Dimension> dimensions() {
        return dimensions;
    }

    int width() {
        return dimensions.size();
    }

    /** The dimensions before this one are the user's own. */
    int firstKnob() {
        return firstKnob;
    }

    Point origin() {
        return variants.listed().getFirst().resized(width());
    }

    Point variant(Point point) {
        return point.resized(firstKnob);
    }

    boolean allows(Point point) {
        return variants.contains(variant(point));
    }

    /** Empty past the end. */
    Optional<Point> at(long index) {
        return variants.at((int) (index % variantCount())).flatMap(variant -> {
            int[] codes = variant.resized(width()).codes();
            long rest = index / variantCount();
            for (int knob = firstKnob; knob < width(); knob++) {
                codes[knob] = (int) (rest % dimensions.get(knob).size());
                rest /= dimensions.get(knob).size();
            }
            return rest == 0 ? Optional.of(new Point(codes)) : Optional.empty();
        });
    }

    /** Any variant, with default knobs. */
    Point drawVariant(RandomGenerator random) {
        return variants.draw(random).resized(width());
    }

    Point draw(RandomGenerator random) {
        int[] codes = drawVariant(random).codes();
        for (int knob = firstKnob; knob < width(); knob++) {
            codes[knob] = random.nextInt(dimensions.get(knob).size());
        }
        return new Point(codes);
    }

    /** The points that differ from the centre in that dimension alone. */
    List<Point> neighbours(Point centre, int dimension) {
        List<Point> neighbours = new ArrayList<>();
        for (int code = 0; code < dimensions.get(dimension).size(); code++) {
            Point neighbour = centre.with(dimension, code);
            if (code != centre.get(dimension) && allows(neighbour)) {
                neighbours.add(neighbour);
            }
        }
        return neighbours;
    }

    Configuration configuration(Point point) {
        SequencedMap<String, String> values = new LinkedHashMap<>();
        for (int index = 0; index < width(); index++) {
            Dimension dimension = dimensions.get(index);
            values.put(dimension.name(), dimension.values().get(point.get(index)));
        }
        return new Configuration(values);
    }

    Optional<Point> locate(Configuration configuration) {
        return configuration.values().size() == width() ? locate(configuration, width()) : Optional.empty();
    }

    /** Whatever its knobs are. */
    Optional<Point> locateVariant(Configuration configuration) {
        return locate(configuration, firstKnob);
    }

    private Optional<Point> locate(Configuration configuration, int width) {
        int[] codes = new int[width];
        for (int index = 0; index < width; index++) {
            Dimension dimension = dimensions.get(index);
            codes[index] = dimension.code(configuration.get(dimension.name()));
            if (codes[index] < 0) {
                return Optional.empty();
            }
        }
        return Optional.of(new Point(codes)).filter(this::allows);
    }

    /** What stands in for another space's configuration: the nearest values, and as few others as the constraints need. */
    Point nearest(Configuration foreign) {
        Point wanted = new Point(dimensions.stream()
                .mapToInt(dimension -> dimension.nearest(foreign.get(dimension.name())))
                .toArray());
        if (allows(wanted)) {
            return wanted;
        }
        List<Point> listed = variants.listed();
        Point variant = Stream.concat(
                        IntStream.range(0, firstKnob).boxed().flatMap(name -> neighbours(wanted, name).stream()),
                        IntStream.iterate(
                                        0,
                                        index -> index < listed.size(),
                                        index -> index + Math.ceilDiv(listed.size(), STAND_INS))
                                .mapToObj(listed::get))
                .min(Comparator.comparingDouble(other -> gap(wanted, other)))
                .orElseThrow();
        int[] codes = wanted.codes();
        System.arraycopy(variant.codes(), 0, codes, 0, firstKnob);
        return new Point(codes);
    }

    /** The number of the user's names that differ, and a little for how far apart their values are listed. */
    private double gap(Point left, Point right) {
        double gap = 0;
        for (int name = 0; name < firstKnob; name++) {
            int steps = Math.abs(left.get(name) - right.get(name));
            gap += steps == 0 ? 0 : 1 + (double) steps / dimensions.get(name).size();
        }
        return gap;
    }
}
