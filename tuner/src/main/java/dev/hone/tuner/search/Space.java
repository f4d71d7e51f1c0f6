package dev.hone.tuner.search;

import static java.util.stream.Collectors.toSet;

import com.google.common.math.LongMath;
import com.google.common.primitives.Ints;
import dev.hone.codegen.schedule.Tunable;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.Set;
import java.util.function.IntPredicate;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Each of the user's variants with each combination of the schedule's knobs. The first of everything is the default.
 * Configurations that differ only in inactive knobs are one point, which has those knobs at their defaults.
 */
public final class Space {
    /** How many listed variants, evenly spaced, are considered as the stand-in for one that is not allowed. */
    private static final int STAND_INS = 1000;

    private final VariantSet variants;
    private final List<Dimension> dimensions;
    private final int firstKnob;

    /** For each dimension, the codes that other dimensions must have for it to be active. */
    private final List<Map<Integer, Integer>> conditions;

    private final long size;

    public Space(List<Configuration> variants, List<Tunable> knobs) {
        this(ListedVariants.of(variants), knobs);
    }

    public Space(VariantSet variants, List<Tunable> knobs) {
        this.variants = variants;
        firstKnob = variants.dimensions().size();
        List<Tunable> varied =
                knobs.stream().filter(knob -> knob.values().size() > 1).toList();
        dimensions = Stream.concat(
                        variants.dimensions().stream(),
                        varied.stream().map(knob -> new Dimension(knob.name(), knob.values())))
                .toList();
        conditions = Stream.concat(
                        Collections.nCopies(firstKnob, Map.<Integer, Integer>of()).stream(),
                        varied.stream().map(this::condition))
                .toList();
        size = count();
    }

    private Map<Integer, Integer> condition(Tunable knob) {
        Map<Integer, Integer> codes = new HashMap<>();
        for (int other = firstKnob; other < width(); other++) {
            String value = knob.activeWhen().get(dimensions.get(other).name());
            if (value != null) {
                codes.put(other, dimensions.get(other).code(value));
            }
        }
        return codes;
    }

    private long count() {
        if (variantCount() == Integer.MAX_VALUE) {
            return Long.MAX_VALUE;
        }
        Set<Integer> flags =
                conditions.stream().flatMap(codes -> codes.keySet().stream()).collect(toSet());
        Set<Point> branches = Set.of(origin());
        for (int flag : flags) {
            branches = branches.stream()
                    .flatMap(point ->
                            IntStream.range(0, dimensions.get(flag).size()).mapToObj(code -> point.with(flag, code)))
                    .collect(toSet());
        }
        return branches.stream()
                .map(this::canonical)
                .distinct()
                .mapToLong(branch -> combinations(knob -> !flags.contains(knob) && isActive(branch, knob)))
                .reduce(
                        LongMath.saturatedMultiply(variantCount() - 1L, combinations(_ -> true)),
                        LongMath::saturatedAdd);
    }

    private long combinations(IntPredicate knobs) {
        return IntStream.range(firstKnob, width())
                .filter(knobs)
                .mapToLong(knob -> dimensions.get(knob).size())
                .reduce(1, LongMath::saturatedMultiply);
    }

    /** Saturates at the largest long, which also stands for variants that are too many to list. */
    public long size() {
        return size;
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

    /** The user's own values alone, for each of the variants that are listed. */
    public List<Configuration> variants() {
        return variants.listed().stream()
                .map(variant -> new Configuration(
                        configuration(variant.resized(width())).variant()))
                .toList();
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

    /** The conditions are the default variant's. Another may have other stages, so all its knobs count as active. */
    boolean isActive(Point point, int dimension) {
        for (Map.Entry<Integer, Integer> needed : conditions.get(dimension).entrySet()) {
            if (point.get(needed.getKey()) != needed.getValue()) {
                return !variant(point).equals(variant(origin()));
            }
        }
        return true;
    }

    /** With its inactive knobs at their defaults. */
    Point canonical(Point point) {
        Point canonical = point;
        for (int knob = firstKnob; knob < width(); knob++) {
            if (point.get(knob) != 0 && !isActive(point, knob)) {
                canonical = canonical.with(knob, 0);
            }
        }
        return canonical;
    }

    /** Empty past the end. Where knobs are inactive, several indices give one point. */
    Optional<Point> at(long index) {
        return variants.at((int) (index % variantCount())).flatMap(variant -> {
            int[] codes = variant.resized(width()).codes();
            long rest = index / variantCount();
            for (int knob = firstKnob; knob < width(); knob++) {
                codes[knob] = (int) (rest % dimensions.get(knob).size());
                rest /= dimensions.get(knob).size();
            }
            return rest == 0 ? Optional.of(canonical(new Point(codes))) : Optional.empty();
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
        return canonical(new Point(codes));
    }

    /** The points that differ from the centre in that dimension, and in the knobs that this makes inactive. */
    List<Point> neighbours(Point centre, int dimension) {
        return IntStream.range(0, dimensions.get(dimension).size())
                .mapToObj(code -> canonical(centre.with(dimension, code)))
                .filter(neighbour -> !neighbour.equals(centre) && allows(neighbour))
                .toList();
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
        return configuration.values().size() == width()
                ? locate(configuration, width()).map(this::canonical)
                : Optional.empty();
    }

    /** Whatever its knobs are. */
    Optional<Point> locateVariant(Configuration configuration) {
        return locate(configuration, firstKnob);
    }

    private Optional<Point> locate(Configuration configuration, int width) {
        int[] codes = dimensions.stream()
                .limit(width)
                .mapToInt(dimension -> dimension.code(configuration.get(dimension.name())))
                .toArray();
        return Ints.contains(codes, -1)
                ? Optional.empty()
                : Optional.of(new Point(codes)).filter(this::allows);
    }

    /** What stands in for another space's configuration: the nearest values, and as few others as the constraints need. */
    Point nearest(Configuration foreign) {
        Point wanted = new Point(dimensions.stream()
                .mapToInt(dimension -> dimension.nearest(foreign.get(dimension.name())))
                .toArray());
        if (allows(wanted)) {
            return canonical(wanted);
        }
        List<Point> listed = variants.listed();
        int stride = Math.ceilDiv(listed.size(), STAND_INS);
        Point variant = Stream.concat(
                        IntStream.range(0, firstKnob).boxed().flatMap(name -> neighbours(wanted, name).stream()),
                        IntStream.iterate(0, index -> index < listed.size(), index -> index + stride)
                                .mapToObj(listed::get))
                .min(Comparator.comparingDouble(other -> gap(wanted, other)))
                .orElseThrow();
        int[] codes = wanted.codes();
        System.arraycopy(variant.codes(), 0, codes, 0, firstKnob);
        return canonical(new Point(codes));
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
