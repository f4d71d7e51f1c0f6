package dev.hone.codegen.fusion;

import com.google.common.collect.Sets;
import dev.hone.codegen.ir.RowCut;
import dev.hone.codegen.ir.Stage;
import dev.hone.frontend.graph.Value;
import dev.hone.model.Extent;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Joins stages in which each row of a result needs only the same row of the results before it. They can then run a few
 * rows at a time, and only the last one's result reaches memory.
 *
 * <pre>
 * s = matmul(q, k)            for each tile of rows:
 * m = max(s, axis=1)    to        s = matmul(q[tile], k); m = max(s, axis=1); ...
 * ...                             y[tile] = matmul(w, v)
 * y = matmul(w, v)
 * </pre>
 */
public final class RowTileFusion {
    /** Bounds compile time. */
    private static final int MAX_MEMBERS = 16;

    /** A row of more elements stays in no cache, so that nothing is gained. */
    private static final long WIDEST_ROW = 1 << 18;

    /** A right operand of at most this many elements stays in a cache from one row tile to the next. */
    private static final long SMALL_OPERAND = 1 << 16;

    /** An order in which a count of points comes before its multiples. */
    private static final Comparator<Extent> BY_SIZE = Comparator.comparingLong(Extent::typical)
            .thenComparingLong(Extent::max)
            .thenComparing(Extent::toString);

    private final Fusion fusion;
    private final Readers readers;
    private final Predicate<Stage.RowTiles> fits;
    private final Predicate<Stage.RowTiles> gains;

    private RowTileFusion(Fusion fusion, Predicate<Stage.RowTiles> fits, Predicate<Stage.RowTiles> gains) {
        this.fusion = fusion;
        this.fits = fits;
        this.gains = gains;
        readers = new Readers(fusion);
    }

    /** Threads divide the rows, so stages with fewer rows than {@code threads} stay apart. */
    public static Fusion fuse(Fusion fusion, int threads) {
        return fuse(fusion, tiles -> tiles.rows().typical() >= Math.max(2, threads), _ -> true);
    }

    /** A group grows by one stage at a time while it {@code fits}. The largest that {@code gains} anything is kept. */
    public static Fusion fuse(Fusion fusion, Predicate<Stage.RowTiles> fits, Predicate<Stage.RowTiles> gains) {
        RowTileFusion pass = new RowTileFusion(fusion, fits, gains);
        Map<Value, Stage> merged = new HashMap<>();
        Set<Value> absorbed = new HashSet<>();
        for (Value last : fusion.stages().sequencedKeySet().reversed()) {
            if (!absorbed.contains(last) && RowCut.admits(pass.stage(last))) {
                pass.endingIn(last).ifPresent(tiles -> {
                    merged.put(last, tiles);
                    tiles.members().keySet().stream()
                            .filter(member -> !member.equals(last))
                            .forEach(absorbed::add);
                });
            }
        }
        return fusion.merging(merged, absorbed);
    }

    private Optional<Stage.RowTiles> endingIn(Value last) {
        Set<Value> group = new HashSet<>(Set.of(last));
        TreeSet<Value> waiting = new TreeSet<>(readers.order());
        waiting.addAll(producers(last));
        Optional<Stage.RowTiles> tiles = Optional.empty();
        while (!waiting.isEmpty() && group.size() < MAX_MEMBERS) {
            Value next = waiting.removeLast();
            Optional<Stage.RowTiles> larger =
                    readers.canJoin(next, group) ? join(Sets.union(group, Set.of(next))) : Optional.empty();
            if (larger.isPresent()) {
                tiles = larger.filter(gains).isPresent() ? larger : tiles;
                group.add(next);
                waiting.addAll(producers(next));
            }
        }
        return tiles;
    }

    private List<Value> producers(Value value) {
        return stage(value).sources().stream()
                .filter(source -> fusion.stages().containsKey(source) && RowCut.admits(stage(source)))
                .toList();
    }

    /** With the most rows that all of the group can be cut into. */
    private Optional<Stage.RowTiles> join(Set<Value> group) {
        SequencedMap<Value, Stage> members = new LinkedHashMap<>();
        group.stream().sorted(readers.order()).forEachOrdered(value -> members.put(value, stage(value)));
        TreeSet<Extent> boundaries = new TreeSet<>(BY_SIZE);
        members.values().forEach(stage -> boundaries.addAll(RowCut.boundaries(stage)));
        long largest = group.stream()
                .mapToLong(value -> value.type().elements().typical())
                .max()
                .orElseThrow();
        return Stream.concat(boundaries.reversed().stream(), Stream.of(Extent.ONE))
                .filter(rows -> largest / rows.typical() <= WIDEST_ROW)
                .flatMap(rows -> shape(boundaries.headSet(rows, true)).stream())
                .map(shape -> new Stage.RowTiles(shape, members))
                .filter(tiles -> tiles.rows().is(1)
                        || members.values().stream()
                                .allMatch(stage -> RowCut.of(tiles, stage)
                                        .filter(RowTileFusion::pays)
                                        .isPresent()))
                .filter(fits)
                .findFirst();
    }

    /** The loops that have a boundary at each of some counts of points, if each count divides the next. */
    private static Optional<List<Extent>> shape(Collection<Extent> boundaries) {
        List<Extent> shape = new ArrayList<>();
        Extent before = Extent.ONE;
        for (Extent boundary : boundaries) {
            if (!boundary.isMultipleOf(before)) {
                return Optional.empty();
            }
            shape.add(boundary.wholeMultiples(before));
            before = boundary;
        }
        return Optional.of(List.copyOf(shape));
    }

    /** Each row tile reads a matmul's whole right operand again, which must be small beside what is saved. */
    private static boolean pays(RowCut cut) {
        return !(cut.stage() instanceof Stage.Matmul matmul)
                || cut.loop() < matmul.batch().size()
                || matmul.k().typical() * matmul.columns().typical() <= SMALL_OPERAND
                || matmul.rows().typical()
                        >= 2 * Math.min(matmul.k().typical(), matmul.columns().typical());
    }

    private Stage stage(Value value) {
        return Objects.requireNonNull(fusion.stages().get(value));
    }
}
