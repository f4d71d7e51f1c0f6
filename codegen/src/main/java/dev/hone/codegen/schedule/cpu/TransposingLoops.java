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
        Extent parts)
        implements StageLoops {
    static Optional<StageLoops> choose(LoopNest nest, CpuOptions cpu) {
        if (nest.formula().isContiguousAlong(nest.innermost())) {
            return Optional.empty();
        }
        long columns = nest.extents().getLast().max();
        int lanes = Math.min(Transposition.MAX_LANES, cpu.lanes(List.of(nest.formula()), columns));
        return IntStream.range(0, nest.innermost())
                .mapToObj(loop -> Transposition.of(
                        nest.formula(),
                        loop,
                        nest.innermost(),
                        nest.extents().get(loop).typical(),
                        lanes))
                .flatMap(Optional::stream)
                .findFirst()
                .map(transposition -> {
                    long rows = nest.extents().get(transposition.loop()).max();
                    long height = lanes
                            * Math.ceilDiv(
                                    cpu.choices().count(Knobs.TRANSPOSE_ROWS, rows, 1024, 16, 64, 256, 4096), lanes);
                    long width = lanes
                            * Math.ceilDiv(
                                    cpu.choices().count(Knobs.TRANSPOSE_COLUMNS, columns, 64, 16, 32, 128, 256, 1024),
                                    lanes);
                    long blocks = Extent.product(blocks(nest, transposition.loop(), height, width))
                            .typical();
                    return new TransposingLoops(
                            nest,
                            transposition,
                            height,
                            width,
                            streaming(nest, lanes, cpu),
                            cpu.threads(nest, 3 * nest.work() / lanes, blocks));
                });
    }

    /** The nest's loops, of which two count blocks. */
    private static List<Extent> blocks(LoopNest nest, int across, long height, long width) {
        List<Extent> blocks = new ArrayList<>(nest.extents());
        blocks.set(across, blocks.get(across).ceilDiv(height));
        blocks.set(nest.innermost(), blocks.getLast().ceilDiv(width));
        return blocks;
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
        TiledAxis rows = new TiledAxis(nest.extents().get(across), transposition.lanes());
        TiledAxis columns = new TiledAxis(nest.extents().getLast(), transposition.lanes());
        List<Extent> blocks = blocks(nest, across, blockRows, blockColumns);
        WorkShare.Range own = share.of(Extent.product(blocks));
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
                                transposition.forEachRow(
                                        context,
                                        first,
                                        height,
                                        (value, offset) -> store.put(first.moved(ir, across, offset), value));
                            }));
                }));
    }

    private static WorkShare.Range range(Ir ir, Ssa block, long length, TiledAxis axis) {
        return WorkShare.Range.upTo(ir, ir.multiply(block, length), length, ir.evaluate(axis.size()));
    }
}
