package dev.hone.codegen.schedule.cpu;

import dev.hone.codegen.ir.LoopNest;
import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.schedule.Knobs;
import dev.hone.model.Extent;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * An element-wise stage that reads across the order in which it writes. It goes block by block, and in each block by
 * squares that are turned in registers.
 *
 * @param blockRows along the loop in which the source lies in order
 * @param blockColumns along the last loop
 */
record TransposingLoops(
        LoopNest nest,
        Transposition transposition,
        long blockRows,
        long blockColumns,
        NonTemporalStores streaming,
        int parts)
        implements StageLoops {
    static Optional<StageLoops> choose(LoopNest nest, CpuOptions cpu) {
        if (nest.formula().isContiguousAlong(nest.innermost())) {
            return Optional.empty();
        }
        long columns = Extent.fixed(nest.extents()).getLast();
        int lanes = Math.min(Transposition.MAX_LANES, cpu.lanes(List.of(nest.formula()), columns));
        return IntStream.range(0, nest.innermost())
                .mapToObj(loop -> Transposition.of(
                        nest.formula(),
                        loop,
                        nest.innermost(),
                        Extent.fixed(nest.extents()).get(loop),
                        lanes))
                .flatMap(Optional::stream)
                .findFirst()
                .map(transposition -> {
                    long rows = Extent.fixed(nest.extents()).get(transposition.loop());
                    long height = lanes
                            * Math.ceilDiv(
                                    cpu.choices().count(Knobs.TRANSPOSE_ROWS, rows, 1024, 16, 64, 256, 4096), lanes);
                    long width = lanes
                            * Math.ceilDiv(
                                    cpu.choices().count(Knobs.TRANSPOSE_COLUMNS, columns, 64, 16, 32, 128, 256, 1024),
                                    lanes);
                    long blocks = nest.points().fixed()
                            / rows
                            / columns
                            * Math.ceilDiv(rows, height)
                            * Math.ceilDiv(columns, width);
                    return new TransposingLoops(
                            nest,
                            transposition,
                            height,
                            width,
                            streaming(nest, lanes, cpu),
                            cpu.threads(3 * nest.work() / lanes, blocks));
                });
    }

    /** Streaming parts of lines into several rows at once is erratic: the same code may take four times as long. */
    private static NonTemporalStores streaming(LoopNest nest, int lanes, CpuOptions cpu) {
        return lanes * nest.formula().type().bytes() < CpuOptions.CACHE_LINE
                ? NonTemporalStores.NEVER
                : NonTemporalStores.choose(nest, lanes, CpuOptions.CACHE_LINE, cpu);
    }

    @Override
    public void emitPart(CpuStageContext context, WorkShare share) {
        Ir ir = context.ir();
        int across = transposition.loop();
        TiledAxis rows = new TiledAxis(Extent.fixed(nest.extents()).get(across), transposition.lanes());
        TiledAxis columns = new TiledAxis(Extent.fixed(nest.extents()).getLast(), transposition.lanes());
        List<Long> blocks = new ArrayList<>(Extent.fixed(nest.extents()));
        blocks.set(across, Math.ceilDiv(rows.size(), blockRows));
        blocks.set(nest.innermost(), Math.ceilDiv(columns.size(), blockColumns));
        WorkShare.Range own = share.of(Extent.product(Extent.listOf(blocks)).fixed());
        streaming.emit(
                context,
                nest,
                store -> own.each(ir, 1, index -> {
                    List<Ssa> block = context.unflatten(index, blocks);
                    WorkShare.Range blockOfColumns = range(ir, block.getLast(), blockColumns, columns);
                    rows.each(
                            ir,
                            range(ir, block.get(across), blockRows, rows),
                            (row, height) -> columns.each(ir, blockOfColumns, (column, width) -> {
                                List<Ssa> counters = new ArrayList<>(block);
                                counters.set(across, row);
                                counters.set(nest.innermost(), column);
                                CpuStageContext.Chunk first =
                                        new CpuStageContext.Chunk(counters, transposition.lanes(), width);
                                List<Ssa> values = transposition.evaluate(context, first, height);
                                for (int offset = 0; offset < height; offset++) {
                                    store.put(first.moved(ir, across, offset), values.get(offset));
                                }
                            }));
                }));
    }

    private static WorkShare.Range range(Ir ir, Ssa block, long length, TiledAxis axis) {
        return WorkShare.Range.upTo(ir, ir.multiply(block, length), length, ir.constant(axis.size()));
    }
}
