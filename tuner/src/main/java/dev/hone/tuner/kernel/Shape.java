package dev.hone.tuner.kernel;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import com.google.common.base.Joiner;
import com.google.common.base.Splitter;
import com.google.common.collect.Maps;
import dev.hone.model.Extent;
import dev.hone.model.HoneException;
import dev.hone.model.Scalar;
import dev.hone.model.SizeBounds;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Values for the constexpr parameters on which an exported function dispatches: a size or a range for each. Order does not
 * affect equality.
 *
 * @param typical for some of the ranges, the sizes that matter most
 */
public record Shape(SequencedMap<String, SizeBounds> bounds, Map<String, List<Long>> typical) {
    /** The order in which shapes that overlap serve a call. */
    public static final Comparator<Shape> NARROWEST_FIRST =
            Comparator.comparingDouble(Shape::count).thenComparing(Shape::toString);

    static final Shape EMPTY = exact(Map.of());

    private static final Pattern SIZE = Pattern.compile("([\\p{L}_][\\p{L}\\w]*)\\s*=\\s*(.*)");

    public Shape {
        SequencedMap<String, SizeBounds> own = new LinkedHashMap<>(bounds);
        own.replaceAll((_, size) -> size.min() == size.max() ? SizeBounds.of(size.min()) : size);
        bounds = Collections.unmodifiableSequencedMap(own);
        typical = Map.copyOf(
                Maps.filterEntries(typical, entry -> !entry.getValue().isEmpty() && isRange(own.get(entry.getKey()))));
    }

    private static boolean isRange(@Nullable SizeBounds size) {
        return size != null && size.min() < size.max();
    }

    public static Shape exact(Map<String, Long> sizes) {
        return new Shape(new LinkedHashMap<>(Maps.transformValues(sizes, SizeBounds::of)), Map.of());
    }

    /** Reads the form {@code M=8,T=1-256}. A range may go on with {@code /16} for its multiple, and {@code @32+64} for typical sizes. */
    public static Shape parse(String text) {
        Shape shape = EMPTY;
        for (String part : Splitter.on(',').trimResults().omitEmptyStrings().split(text)) {
            Matcher matcher = SIZE.matcher(part);
            if (!matcher.matches()) {
                throw HoneException.usage("`" + text + "` is not a shape such as M=8,N=64");
            }
            String name = matcher.group(1);
            if (shape.bounds.containsKey(name)) {
                throw HoneException.usage("the shape `%s` gives %s twice".formatted(text, name));
            }
            shape = shape.with(SizeParser.parse(name, matcher.group(2), text));
        }
        return shape.requireFewRanges(message -> HoneException.usage("in the shape `%s`, %s".formatted(text, message)));
    }

    Shape requireFewRanges(Function<String, HoneException> error) {
        if (ranged().size() > SizeParser.MAX_RANGES) {
            throw error.apply("at most %d sizes may be ranges".formatted(SizeParser.MAX_RANGES));
        }
        if (typical.values().stream().mapToLong(List::size).reduce(1, Math::multiplyExact) > SizeParser.MAX_TYPICAL) {
            throw error.apply("the typical sizes may have at most %d combinations".formatted(SizeParser.MAX_TYPICAL));
        }
        return this;
    }

    /** One size or range. */
    public static Shape of(String name, SizeBounds bounds, List<Long> typical) {
        return new Shape(new LinkedHashMap<>(Map.of(name, bounds)), Map.of(name, typical));
    }

    /** With another shape's sizes and ranges, each in the place of this one's of that name. */
    public Shape with(Shape other) {
        SequencedMap<String, SizeBounds> all = new LinkedHashMap<>(bounds);
        all.putAll(other.bounds);
        Map<String, List<Long>> kept = new HashMap<>(Maps.filterKeys(typical, name -> !other.bounds.containsKey(name)));
        kept.putAll(other.typical);
        return new Shape(all, kept);
    }

    /** With some sizes made exact. */
    public Shape at(Map<String, Long> sizes) {
        return with(exact(sizes));
    }

    /** Only the named sizes, in the order of the names. */
    Shape ordered(List<String> names) {
        SequencedMap<String, SizeBounds> ordered = new LinkedHashMap<>();
        names.stream().filter(bounds::containsKey).forEach(name -> ordered.put(name, bounds(name)));
        return new Shape(ordered, typical);
    }

    public SizeBounds bounds(String name) {
        return requireNonNull(bounds.get(name));
    }

    /** The names that have ranges. */
    public List<String> ranged() {
        return bounds.keySet().stream()
                .filter(name -> isRange(bounds.get(name)))
                .toList();
    }

    public boolean isRanged() {
        return !ranged().isEmpty();
    }

    /** The same sizes, with none typical. */
    public Shape box() {
        return new Shape(bounds, Map.of());
    }

    /** A value for each name. A range has its first typical size, or else its geometric middle. */
    public SequencedMap<String, Long> sizes() {
        SequencedMap<String, Long> sizes = new LinkedHashMap<>();
        bounds.forEach((name, size) -> sizes.put(
                name, typical.getOrDefault(name, List.of(middle(size))).getFirst()));
        return sizes;
    }

    private static long middle(SizeBounds size) {
        double mean = Math.sqrt((double) Math.max(size.min(), size.multipleOf()) * (double) size.max());
        return isRange(size) ? Math.round(mean / (double) size.multipleOf()) * size.multipleOf() : size.min();
    }

    /** Its ranges as a graph takes them. */
    public List<Extent.Symbol> symbols() {
        return ranged().stream().map(this::symbol).toList();
    }

    Extent.Symbol symbol(String name) {
        SizeBounds size = bounds(name);
        return new Extent.Symbol(name, size.min(), size.max(), requireNonNull(sizes().get(name)), size.multipleOf());
    }

    /** How many exact shapes it stands for. */
    public double count() {
        return bounds.values().stream().mapToDouble(SizeBounds::count).reduce(1, (left, right) -> left * right);
    }

    /** Whether it has all that another shape has of each size that the other names. */
    public boolean contains(Shape other) {
        return other.bounds.entrySet().stream().allMatch(entry -> {
            SizeBounds own = bounds.get(entry.getKey());
            SizeBounds size = entry.getValue();
            return own != null
                    && own.contains(size.min())
                    && own.contains(size.max())
                    && (!isRange(size) || size.multipleOf() % own.multipleOf() == 0);
        });
    }

    /** Whether it stands for an exact shape, among others or alone. */
    public boolean hasSize(Shape size) {
        return !size.isRanged() && size.bounds.size() == bounds.size() && contains(size);
    }

    /** The exact shapes that have each range at one of its ends, from the least to the greatest. */
    public List<Shape> corners() {
        List<Shape> corners = List.of(this);
        for (String name : ranged()) {
            corners = corners.stream()
                    .flatMap(corner ->
                            Stream.of(bounds(name).min(), bounds(name).max()).map(end -> corner.at(Map.of(name, end))))
                    .toList();
        }
        return corners;
    }

    SequencedMap<String, Scalar> scalars() {
        SequencedMap<String, Scalar> scalars = new LinkedHashMap<>();
        sizes().forEach((name, size) -> scalars.put(name, new Scalar.Int(size)));
        return scalars;
    }

    /** As JSON has it: a number for each size, and for each range the table of {@code hone.toml}. */
    public SequencedMap<String, Object> described() {
        SequencedMap<String, Object> described = new LinkedHashMap<>();
        bounds.forEach((name, size) -> {
            Map<String, Object> table = new LinkedHashMap<>();
            table.put("min", size.min());
            table.put("max", size.max());
            table.put("multiple_of", size.multipleOf());
            Optional.ofNullable(typical.get(name)).ifPresent(sizes -> table.put("typical", sizes));
            described.put(name, isRange(size) ? table : size.min());
        });
        return described;
    }

    static String describe(Map<String, ?> values) {
        return values.entrySet().stream().map(Object::toString).collect(joining(","));
    }

    /** As {@link #parse} reads it. */
    @Override
    public String toString() {
        return describe(Maps.toMap(bounds.keySet(), this::text));
    }

    private String text(String name) {
        SizeBounds size = bounds(name);
        return !isRange(size)
                ? Long.toString(size.min())
                : size.min() + "-" + size.max() + (size.multipleOf() == 1 ? "" : "/" + size.multipleOf())
                        + (typical.containsKey(name) ? "@" + Joiner.on('+').join(typical.get(name)) : "");
    }

    /** Only some of its names, as a message has them: {@code T=37}. */
    public String describe(List<String> names) {
        return ordered(names).toString();
    }
}
