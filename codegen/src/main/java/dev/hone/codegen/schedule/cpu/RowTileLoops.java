package dev.hone.codegen.schedule.cpu;

import com.google.common.collect.Streams;
import dev.hone.codegen.ir.Formula;
import dev.hone.codegen.ir.Index;
import dev.hone.codegen.ir.Load;
import dev.hone.codegen.ir.Stage;
import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Pointer;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.mlir.Type;
import dev.hone.codegen.numerics.Buffer;
import dev.hone.codegen.numerics.Precision;
import dev.hone.codegen.schedule.Knobs;
import dev.hone.frontend.graph.Value;
import dev.hone.model.ElementType;
import dev.hone.model.Extent;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.stream.Stream;

/**
 * Runs fused stages on a tile of a few rows at a time. Each thread takes a run of tiles, and holds the values between the
 * stages in a workspace of its own, which stays in its caches.
 *
 * @param whole the stages of a row tile of the tiling's height
 * @param edge those of the shorter last row tile, if there is one
 * @param prefetches whether the next row tile's rows are fetched while this one's are computed
 */
record RowTileLoops(
        Stage.RowTiles tiles,
        RowTiling rows,
        SequencedMap<Value, StageLoops> whole,
        SequencedMap<Value, StageLoops> edge,
        boolean prefetches,
        Extent parts)
        implements StageLoops {
    static RowTileLoops choose(Stage.RowTiles tiles, CpuOptions cpu, CpuScheduler scheduler) {
        Extent size = tiles.shape().getLast();
        long groups = tiles.rows().typical() / size.typical();
        double work = tiles.work() * 32 / cpu.device().vectorBits();
        int threads = cpu.threads(work, tiles.rows().typical());
        long rowBytes = tiles.members().keySet().stream()
                .mapToLong(value -> rowBytes(tiles, value).typical())
                .sum();
        long fitting = Long.highestOneBit(Math.max(1, cpu.device().level1Bytes() / 4 / rowBytes));
        boolean multiplies = tiles.members().values().stream().anyMatch(Stage.Matmul.class::isInstance);
        long wanted = multiplies
                ? cpu.choices().count(Knobs.MATMUL_ROW_TILE_HEIGHT, size.max(), 48, 6, 12, 16, 24, 32, 64, 96, 128, 256)
                : cpu.choices()
                        .count(Knobs.ROW_TILE_HEIGHT, size.max(), fitting, 1, 2 * fitting, 4 * fitting, 16 * fitting);
        RowTiling rows = RowTiling.of(size, wanted, Math.ceilDiv(threads, groups));
        Extent largest = tiles.members().keySet().stream()
                .map(value -> value.type().elements())
                .max(Comparator.comparingLong(Extent::typical))
                .orElseThrow();
        return new RowTileLoops(
                tiles,
                rows,
                scheduler.choose(tiles.cut(rows.height()), cpu.forRowTile()),
                rows.edge().is(0) ? new LinkedHashMap<>() : scheduler.choose(tiles.cut(rows.edge()), cpu.forRowTile()),
                !multiplies
                        && tiles.rows().typical() * rowBytes > cpu.device().level1Bytes()
                        && cpu.choices().flag(Knobs.ROW_TILE_PREFETCH, true),
                CpuOptions.parts(Math.min(threads, groups * rows.count().typical()), work, largest));
    }

    private static Extent rowBytes(Stage.RowTiles tiles, Value member) {
        return tiles.width(member)
                .times(Precision.NATIVE.held(member.type().element()).bytes());
    }

    private Value last() {
        return tiles.members().lastEntry().getKey();
    }

    private long valueBytes(Value member) {
        return member.equals(last())
                ? 0
                : CpuOptions.wholeLines(
                        rows.height().max() * rowBytes(tiles, member).max());
    }

    /** A member's value comes first, and then its stage's own workspace. */
    private long memberBytes(Value member) {
        return valueBytes(member)
                + CpuOptions.wholeLines(Stream.of(whole, edge)
                        .map(stages -> stages.get(member))
                        .filter(Objects::nonNull)
                        .mapToLong(StageLoops::workspaceBytes)
                        .max()
                        .orElseThrow());
    }

    private long partBytes() {
        return tiles.members().keySet().stream().mapToLong(this::memberBytes).sum();
    }

    @Override
    public long workspaceBytes() {
        return parts.max() * partBytes();
    }

    @Override
    public void emitPart(CpuStageContext context, WorkShare share) {
        Ir ir = context.ir();

        List<Extent> tileCounts = new ArrayList<>(tiles.shape());
        tileCounts.set(tileCounts.size() - 1, rows.count());
        WorkShare.Range own = share.of(Extent.product(tileCounts));
        Pointer workspace = context.workspace(0, ElementType.U8).plus(ir.multiply(share.part(), partBytes()));
        own.each(ir, 1, index -> {
            List<Ssa> counters = new ArrayList<>(context.unflatten(index, tileCounts));
            Ssa row = rows.enter(ir, counters.removeLast());
            counters.add(row);
            Map<Value, CpuStageContext> contexts = contexts(context, workspace, counters);
            Ssa isNew = ir.apply("arith.ori", ir.compare("eq", index, own.from()), ir.compare("eq", row, 0));
            // The shorter row tile may have chosen other tiles, so it prepares for itself.
            rows.tileAt(
                    ir, row, () -> emit(whole, contexts, isNew), () -> emit(edge, contexts, ir.constant(Type.I1, 1)));
        });
    }

    private Map<Value, CpuStageContext> contexts(CpuStageContext outer, Pointer workspace, List<Ssa> counters) {
        Ir ir = outer.ir();
        Map<Value, Buffer> buffers = new HashMap<>(outer.sources());
        Map<Value, CpuStageContext> contexts = new HashMap<>();
        Map<Index.Atom, Ssa> indices = new HashMap<>(outer.outer());
        Streams.forEachPair(tiles.counters().stream(), counters.stream(), indices::put);
        Pointer next = workspace;
        for (Value member : tiles.members().keySet()) {
            Buffer output = member.equals(last())
                    ? outer.output()
                            .at(outer.address(
                                            outer.output(),
                                            Index.rowMajor(tiles.shape()).times(tiles.width(member)),
                                            counters)
                                    .address())
                    : new Buffer(
                            next.address(),
                            member.type(),
                            Precision.NATIVE.held(member.type().element()));
            buffers.put(member, output);
            contexts.put(
                    member,
                    new CpuStageContext(
                            ir,
                            outer.arithmetic(),
                            buffers,
                            output,
                            next.plus(valueBytes(member)).address(),
                            indices));
            next = next.plus(memberBytes(member));
        }
        return contexts;
    }

    private void emit(SequencedMap<Value, StageLoops> stages, Map<Value, CpuStageContext> contexts, Ssa isNew) {
        CpuStageContext lastContext = Objects.requireNonNull(contexts.get(last()));
        Ir ir = lastContext.ir();
        Optional<Value> host = prefetchHost(stages);
        stages.forEach((member, loops) -> {
            CpuStageContext context = Objects.requireNonNull(contexts.get(member));
            ir.when(isNew, () -> loops.emitShared(context));
            if (host.equals(Optional.of(member)) && loops instanceof ElementwiseLoops elementwise) {
                elementwise.emit(context, WorkShare.whole(ir), nextRows(stages, lastContext, tiles.width(member)));
            } else {
                loops.emitPart(context, WorkShare.whole(ir));
            }
            loops.emitFinish(context);
        });
    }

    /** The stage with the most arithmetic has the most time to spare for memory. */
    private Optional<Value> prefetchHost(SequencedMap<Value, StageLoops> stages) {
        return tiles.members().entrySet().stream()
                .filter(member -> prefetches && stages.get(member.getKey()) instanceof ElementwiseLoops)
                .max(Comparator.comparingDouble(member -> member.getValue().work()))
                .map(Map.Entry::getKey);
    }

    /** Where the next row tile begins in the result and in each source, if their rows have this width. */
    private List<Pointer> nextRows(SequencedMap<Value, StageLoops> stages, CpuStageContext lastContext, Extent width) {
        Stream<Pointer> sources = tiles.cut(rows.height()).values().stream()
                .flatMap(stage -> stage.formulas().stream())
                .flatMap(Formula::loads)
                .filter(load -> !stages.containsKey(load.source())
                        && load.position()
                                .terms()
                                .getOrDefault(tiles.counters().getLast(), Extent.ZERO)
                                .equals(width))
                .map(load -> Load.at(load.source(), load.position().substitute(_ -> Index.ZERO)))
                .distinct()
                .map(load -> lastContext.address(load, List.of()));
        Stream<Pointer> result = Stream.of(lastContext.output().start(lastContext.ir()))
                .filter(_ -> tiles.width(last()).equals(width));
        return Stream.concat(sources, result)
                .map(start -> start.plus(rows.height().times(width)))
                .toList();
    }
}
