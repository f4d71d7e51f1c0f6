package dev.hone.codegen.schedule.gpu;

import static java.util.Objects.requireNonNull;

import dev.hone.codegen.fusion.Fusion;
import dev.hone.codegen.fusion.RowTileFusion;
import dev.hone.codegen.ir.Formula;
import dev.hone.codegen.ir.Index;
import dev.hone.codegen.ir.Load;
import dev.hone.codegen.ir.LoopNest;
import dev.hone.codegen.ir.Stage;
import dev.hone.codegen.numerics.BlockedSum;
import dev.hone.codegen.schedule.gpu.kernel.PipelineBuilder;
import dev.hone.frontend.graph.Value;
import dev.hone.model.ElementType;
import dev.hone.model.Extent;
import dev.hone.model.Gpu;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * One row of some fused stages, which a run of threads can compute with no memory for the values in between. Each member is either
 * wide, with an element for each of the row's points, or a scalar, and a wide one is read only point for point.
 *
 * @param members in order, for one row
 */
record FusedRow(Stage.RowTiles tiles, SequencedMap<Value, Stage> members) {
    /** A load, with the loops that its layout refers to. */
    record Input(Load load, List<Extent> extents) {}

    /** One block takes about as long over so many points as the launches of separate stages cost. */
    private static final long WIDEST_LONE_ROW = 1 << 15;

    /** No thread's sum may be too long, even in the smallest block that a row can be given. */
    private static final long WIDEST_ROW = BlockedSum.MAX_UNCUT * PipelineBuilder.SINGLE_BLOCK_THREADS;

    FusedRow(Stage.RowTiles tiles) {
        this(tiles, tiles.cut(Extent.ONE));
    }

    /** Joins the stages of such rows, as those of a softmax or a layer norm. A few long rows stay apart. */
    static Fusion fuse(Fusion fusion, Gpu gpu) {
        return RowTileFusion.fuse(
                fusion,
                tiles -> tiles.members().values().stream().noneMatch(Stage.Matmul.class::isInstance)
                        && new FusedRow(tiles).suits(gpu),
                tiles -> tiles.members().values().stream().anyMatch(FusedRow::reduces));
    }

    private boolean suits(Gpu gpu) {
        return width().max() <= WIDEST_ROW
                && (width().typical() <= WIDEST_LONE_ROW || 4 * tiles.rows().typical() >= 3L * gpu.multiprocessors())
                && members.keySet().stream().allMatch(this::suits);
    }

    private boolean suits(Value member) {
        LoopNest nest = nest(member);
        boolean spans = nest.points().equals(width()) && nest.formula().isContiguousAlong(nest.innermost());
        return (spans || nest.points().is(1))
                && (!reduces(member) || !isWide(member))
                && nest.formula()
                        .loads()
                        .filter(load -> isWide(load.source()))
                        .allMatch(load -> spans && load.position().equals(Index.rowMajor(nest.extents())));
    }

    Extent width() {
        return members.keySet().stream()
                .map(member -> nest(member).points())
                .max(Comparator.comparingLong(Extent::max))
                .orElseThrow();
    }

    /** Of all rows, in a typical call. */
    long points() {
        return tiles.rows().times(width()).typical();
    }

    Value last() {
        return members.lastEntry().getKey();
    }

    /** Where the last member goes, for any row. */
    Index output() {
        return tiles.firstRow().times(tiles.width(last())).plus(nest(last()).output());
    }

    boolean isWide(Value value) {
        return members.containsKey(value) && !nest(value).results().is(1);
    }

    boolean reduces(Value member) {
        return reduces(nest(member));
    }

    private static boolean reduces(Stage stage) {
        return stage instanceof LoopNest nest && nest.reducer().isPresent();
    }

    LoopNest nest(Value member) {
        return (LoopNest) requireNonNull(members.get(member));
    }

    /** What a member loads from outside the row tile. */
    Stream<Input> inputs(Value member) {
        LoopNest nest = nest(member);
        return nest.formula()
                .loads()
                .filter(load -> !members.containsKey(load.source()))
                .map(load -> new Input(load, nest.extents()));
    }

    Stream<Value> wideSources(Value member) {
        return nest(member).formula().loads().map(Load::source).filter(this::isWide);
    }

    /** The members that take a pass over the row. Other wide ones are computed where they are first needed. */
    List<Value> passes() {
        return members.keySet().stream()
                .filter(member -> reduces(member) || (member.equals(last()) && isWide(member)))
                .toList();
    }

    int cost() {
        return tiles.formulas().stream().mapToInt(Formula::cost).sum();
    }

    /** The most 32-bit registers for each point that hold values from one pass for a later one. At least 1. */
    int registers() {
        List<Value> passes = passes();
        Map<Object, Lifetime> lifetimes = new HashMap<>();
        for (int pass = 0; pass < passes.size(); pass++) {
            note(passes.get(pass), pass, lifetimes);
        }
        return IntStream.range(0, passes.size())
                .map(pass -> lifetimes.values().stream()
                        .filter(life -> life.first <= pass && pass < life.last)
                        .mapToInt(life -> Math.ceilDiv(life.type.bytes(), Integer.BYTES))
                        .sum())
                .reduce(1, Math::max);
    }

    private record Lifetime(ElementType type, int first, int last) {
        Lifetime until(Lifetime later) {
            return new Lifetime(type, first, later.last);
        }
    }

    private void note(Value member, int pass, Map<Object, Lifetime> lifetimes) {
        inputs(member)
                .filter(input -> input.load.position().atoms().anyMatch(Index.Counter.class::isInstance))
                .forEach(input -> lifetimes.merge(input, new Lifetime(input.load.type(), pass, pass), Lifetime::until));
        wideSources(member).forEach(source -> {
            if (!lifetimes.containsKey(source)) {
                note(source, pass, lifetimes);
            }
            lifetimes.merge(source, new Lifetime(source.type().element(), pass, pass), Lifetime::until);
        });
    }
}
