package dev.hone.tuner.range;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toCollection;
import static java.util.stream.Collectors.toList;

import com.google.common.collect.Iterables;
import com.google.common.collect.Sets;
import dev.hone.model.SizeBounds;
import dev.hone.tuner.kernel.Shape;
import dev.hone.tuner.range.RangeGrid.Cell;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Gives each cell of a range to a variant, by their times there. Noise should add neither a variant nor an edge. */
public final class RangeSplitter {
    /** A variant is dropped if another is within this ratio of the fastest wherever it would serve. An edge must gain as much. */
    private static final double NEGLIGIBLE = 1.04;

    /** A loss at a typical size counts this many times. */
    private static final double TYPICAL_WEIGHT = 3;

    /** Cells that make up a box, and the variant that serves them. */
    public record Served(String variant, Shape box, List<Cell> cells) {}

    private final Shape range;
    private final SequencedMap<Cell, SequencedMap<String, Double>> nanos;
    private final Set<String> kept;

    private RangeSplitter(Shape range, SequencedMap<Cell, SequencedMap<String, Double>> nanos) {
        this.range = range;
        this.nanos = nanos;
        kept = fewest();
    }

    /** Takes for each of the range's cells, in their order, the time of each variant that can serve there. None lacks one. */
    public static List<Served> split(Shape range, SequencedMap<Cell, SequencedMap<String, Double>> nanos) {
        return new RangeSplitter(range, nanos).split();
    }

    private List<Served> split() {
        String along = range.ranged().getLast();
        List<Served> parts = nanos.keySet().stream()
                .collect(groupingBy(cell -> across(cell.box(), along), LinkedHashMap::new, toList()))
                .values()
                .stream()
                .flatMap(row -> assign(row).stream())
                .toList();
        for (String name : range.ranged().reversed()) {
            parts = merge(parts, name);
        }
        return parts;
    }

    /** The logarithm of a variant's time over the fastest. It is infinite where the variant cannot serve. */
    private double loss(String variant, Cell cell) {
        Map<String, Double> times = requireNonNull(nanos.get(cell));
        return (cell.typical() ? TYPICAL_WEIGHT : 1)
                * Math.log(times.getOrDefault(variant, Double.POSITIVE_INFINITY) / Collections.min(times.values()));
    }

    /** The fewest variants that lose next to nothing anywhere, and of such sets the fastest. A range has 16 at most. */
    private Set<String> fewest() {
        Set<String> all = nanos.values().stream()
                .flatMap(times -> times.keySet().stream())
                .collect(toCollection(LinkedHashSet::new));
        List<List<String>> adequate = nanos.keySet().stream()
                .map(cell -> all.stream()
                        .filter(variant -> loss(variant, cell) <= Math.log(NEGLIGIBLE))
                        .toList())
                .toList();
        return IntStream.rangeClosed(1, all.size())
                .mapToObj(count -> Sets.combinations(all, count).stream()
                        .filter(chosen ->
                                adequate.stream().noneMatch(variants -> Collections.disjoint(chosen, variants)))
                        .min(Comparator.comparingDouble(this::totalLoss)))
                .flatMap(Optional::stream)
                .findFirst()
                .orElseThrow();
    }

    private double totalLoss(Set<String> variants) {
        return nanos.keySet().stream()
                .mapToDouble(cell -> variants.stream()
                        .mapToDouble(variant -> loss(variant, cell))
                        .min()
                        .orElseThrow())
                .sum();
    }

    /** A choice for the first cells of a row. */
    private record Prefix(List<Served> cells, double cost) {
        double costWith(String next) {
            return cost + (cells.isEmpty() || cells.getLast().variant.equals(next) ? 0 : Math.log(NEGLIGIBLE));
        }
    }

    /** The choice with the least sum of losses and of the cost of its edges, by dynamic programming. */
    private List<Served> assign(List<Cell> row) {
        List<Prefix> best = List.of(new Prefix(List.of(), 0));
        for (Cell cell : row) {
            List<Prefix> longer = new ArrayList<>();
            for (String variant : kept) {
                Prefix before = Collections.min(best, Comparator.comparingDouble(prefix -> prefix.costWith(variant)));
                longer.add(new Prefix(
                        Stream.concat(before.cells.stream(), Stream.of(new Served(variant, cell.box(), List.of(cell))))
                                .toList(),
                        before.costWith(variant) + loss(variant, cell)));
            }
            best = longer;
        }
        return Collections.min(best, Comparator.comparingDouble(Prefix::cost)).cells;
    }

    /** Joins the boxes of one variant that follow each other along one range, and are equal along the others. */
    private List<Served> merge(List<Served> parts, String name) {
        long step = range.bounds(name).multipleOf();
        List<Served> merged = new ArrayList<>();
        for (Served part : parts) {
            SizeBounds own = part.box.bounds(name);
            int index = Iterables.indexOf(
                    merged,
                    other -> other.variant.equals(part.variant)
                            && across(other.box, name).equals(across(part.box, name))
                            && other.box.bounds(name).max() + step == own.min());
            if (index < 0) {
                merged.add(part);
            } else {
                Served before = merged.get(index);
                merged.set(
                        index,
                        new Served(
                                part.variant,
                                part.box.with(Shape.of(
                                        name,
                                        new SizeBounds(before.box.bounds(name).min(), own.max(), step),
                                        List.of())),
                                Stream.concat(before.cells.stream(), part.cells.stream())
                                        .toList()));
            }
        }
        return merged;
    }

    /** Equal for boxes that differ only along one range. */
    private static Shape across(Shape box, String name) {
        return box.at(Map.of(name, 0L));
    }
}
