package dev.hone.tuner.range;

import com.google.common.base.Verify;
import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import com.google.common.collect.Streams;
import com.google.common.math.LongMath;
import dev.hone.model.Job;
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
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * Where ranged code must pass before it serves a box: at the corners, at seeded sizes, and one below, at and one above a
 * multiple of each of its tiles. Each size costs a reference, so one size stands for as many of those as it can.
 *
 * @param tiles beside the powers of two that vectors, warps and unrolled loops have
 * @param cheap whether a reference costs so little that each tile's first multiple is checked too, where its loop runs once
 * @param allInputs whether the code meets all of a finalist's inputs at a size that leaves its tiles a remainder. An anchor
 *     seldom does, and random inputs can hide a wrong value in the lanes past the end, such as a 0 in a maximum
 */
public record CheckedSizes(List<Long> tiles, boolean cheap, boolean allInputs) {
    private static final List<Long> POWERS_OF_TWO =
            LongStream.rangeClosed(1, 8).map(power -> 1L << power).boxed().toList();

    /** A box of fewer cells gets a second seeded size. */
    private static final int FEW_CELLS = 3;

    /** A size that lies at some distance from a positive multiple of the period, or from the period itself if {@code first}. */
    private record Goal(String name, long period, long distance, boolean first) implements Predicate<Shape> {
        @Override
        public boolean test(Shape size) {
            long multiple = size.bounds(name).min() - distance;
            return first ? multiple == period : multiple >= period && multiple % period == 0;
        }

        /** The least that a box has, as a shape of that one name. */
        Optional<Shape> leastIn(Shape box) {
            SizeBounds bounds = box.bounds(name);
            long size = Math.max(1, Math.ceilDiv(bounds.min() - distance, period)) * period + distance;
            return Optional.of(Shape.exact(Map.of(name, size))).filter(least -> size <= bounds.max() && test(least));
        }
    }

    /** What serves both. */
    public CheckedSizes plus(CheckedSizes other) {
        return new CheckedSizes(
                Stream.concat(tiles.stream(), other.tiles.stream())
                        .distinct()
                        .sorted()
                        .toList(),
                cheap || other.cheap,
                allInputs || other.allInputs);
    }

    /** The sizes of some cells among which {@link #missing} can choose, for any box of those cells and any of these tiles. */
    public List<Shape> pool(Shape range, List<Cell> cells) {
        return cells.stream().flatMap(cell -> pool(range, cell)).distinct().toList();
    }

    /** Several ranges move at once, and out of step, so that one's remainder meets another's whole tile. */
    private Stream<Shape> pool(Shape range, Cell cell) {
        List<List<Shape>> sides = new ArrayList<>();
        for (String name : range.ranged()) {
            List<Goal> goals = goals(range, name, cell.box());
            List<Shape> side = cover(
                    goals,
                    goals.stream()
                            .flatMap(goal -> goal.leastIn(cell.box()).stream())
                            .toList());
            Collections.rotate(side, sides.size());
            sides.add(side);
        }
        Stream<Shape> mixed = IntStream.range(
                        0, sides.stream().mapToInt(List::size).max().orElseThrow())
                .mapToObj(index -> sides.stream()
                        .flatMap(side -> side.stream().skip(index).limit(1))
                        .reduce(cell.timedAt(), Shape::with));
        return Streams.concat(
                cell.box().corners().stream(), Stream.of(cell.timedAt(), RangeGrid.seeded(cell.box(), 1)), mixed);
    }

    /**
     * The sizes at which a variant must still pass, and on which inputs.
     *
     * @param passed where it has, which may be outside the box too
     * @param pool for at least these tiles
     */
    public SequencedMap<Shape, Job.Checks> missing(
            Shape range, RangeSplitter.Served part, Map<Shape, Job.Checks> passed, List<Shape> pool) {
        Map<Shape, Job.Checks> within = Maps.filterKeys(passed, part.box()::contains);
        SequencedMap<Shape, Job.Checks> missing = new LinkedHashMap<>();
        if (allInputs) {
            withRemainders(
                            range,
                            Maps.filterValues(within, Job.Checks.ALL::equals).keySet(),
                            pool)
                    .forEach(size -> missing.put(size, Job.Checks.ALL));
        }
        Set<Shape> needed = new LinkedHashSet<>(part.box().corners());
        for (Cell cell : part.cells()) {
            needed.add(cell.timedAt());
            if (part.cells().size() < FEW_CELLS) {
                needed.add(RangeGrid.seeded(cell.box(), 1));
            }
        }
        Set<Shape> known = Sets.union(needed, Sets.union(within.keySet(), missing.keySet()));
        List<Goal> open = range.ranged().stream()
                .flatMap(name -> goals(range, name, part.box()).stream())
                .filter(goal -> known.stream().noneMatch(goal))
                .toList();
        needed.addAll(cover(open, pool));
        Sets.difference(needed, within.keySet()).forEach(size -> missing.putIfAbsent(size, Job.Checks.BOUNDS));
        return missing;
    }

    /** The greatest sizes of a pool that leave a remainder of each tile, as far as the known ones leave none. One is usually enough. */
    private List<Shape> withRemainders(Shape range, Set<Shape> known, List<Shape> pool) {
        List<Predicate<Shape>> open = range.ranged().stream()
                .flatMap(name -> periods(range, name)
                        .<Predicate<Shape>>map(
                                period -> size -> size.bounds(name).min() % period != 0))
                .filter(goal -> pool.stream().anyMatch(goal) && known.stream().noneMatch(goal))
                .toList();
        return cover(open, pool.reversed());
    }

    /** For a variant that serves a whole range. */
    public SequencedMap<Shape, Job.Checks> throughout(Shape range) {
        List<Cell> cells = RangeGrid.cells(range);
        return missing(range, new RangeSplitter.Served("", range.box(), cells), Map.of(), pool(range, cells));
    }

    /** For each tile that some size of a range leaves a remainder of, how far apart those lie that leave none. */
    private Stream<Long> periods(Shape range, String name) {
        long step = range.bounds(name).multipleOf();
        return Stream.concat(POWERS_OF_TWO.stream(), tiles.stream())
                .filter(tile -> tile > 0 && step % tile != 0)
                .map(tile -> tile / LongMath.gcd(tile, step) * step)
                .distinct();
    }

    /** Those that a box has sizes for. With {@code multiple_of}, the neighbours of a multiple are the nearest sizes of the range. */
    private List<Goal> goals(Shape range, String name, Shape box) {
        long step = range.bounds(name).multipleOf();
        return periods(range, name)
                .flatMap(period -> Stream.of(-step, 0L, step)
                        .flatMap(distance -> Stream.of(
                                new Goal(name, period, distance, false), new Goal(name, period, distance, cheap))))
                .distinct()
                .filter(goal -> goal.leastIn(box).isPresent())
                .toList();
    }

    /** Takes again and again the size that meets the most goals. */
    private static List<Shape> cover(List<? extends Predicate<Shape>> goals, List<Shape> sizes) {
        List<Predicate<Shape>> open = new ArrayList<>(goals);
        List<Shape> chosen = new ArrayList<>();
        while (!open.isEmpty()) {
            Shape best = Collections.max(
                    sizes,
                    Comparator.comparingLong(size ->
                            open.stream().filter(goal -> goal.test(size)).count()));
            Verify.verify(open.removeIf(goal -> goal.test(best)), "no size meets %s", open);
            chosen.add(best);
        }
        return chosen;
    }
}
