package dev.hone.codegen.schedule.gpu;

import com.google.common.math.LongMath;
import dev.hone.codegen.ir.LoopNest;
import dev.hone.codegen.ir.Stage;
import dev.hone.codegen.schedule.Knobs;
import dev.hone.codegen.schedule.gpu.kernel.Formulas;
import dev.hone.codegen.schedule.gpu.kernel.GpuOptions;
import dev.hone.codegen.schedule.gpu.kernel.GpuStageContext;
import dev.hone.codegen.schedule.gpu.kernel.Indices;
import dev.hone.codegen.schedule.gpu.kernel.StageKernels;
import dev.hone.frontend.graph.Value;
import dev.hone.model.Extent;
import dev.hone.model.Gpu;

/**
 * Stages that work row by row, in one launch. A run of threads holds each row in its registers, and so reads it once. A
 * row that is too long for that is read again in each pass, mostly from a cache.
 *
 * <pre>
 * m = max(x, axis=1)           r = this thread's chunks of x[row]
 * e = exp(x - m)         to    m = shuffles(max(r)); r = exp(r - m)
 * y = e / sum(e, axis=1)       y[row] = r / shuffles(sum(r))
 * </pre>
 *
 * @param threads of a block, unless one row needs more
 * @param accesses of 16 bytes, in which a thread takes its share of a row
 */
record RowTileKernel(FusedRow row, int threads, int maxThreads, long accesses) implements StageKernels {
    /** Of a multiprocessor's 65,536 registers, those that may hold a row. */
    private static final int BLOCK_REGISTERS = 1 << 15;

    private static final int THREAD_REGISTERS = 64;

    /** Roughly, in instructions. */
    private static final int MAX_UNROLLED_COST = 8192;

    /** With fewer points for each multiprocessor, more threads are worth more than more work in each. */
    private static final long FULL_MULTIPROCESSOR = 1 << 13;

    static RowTileKernel choose(Stage.RowTiles tiles, GpuOptions options) {
        FusedRow row = new FusedRow(tiles);
        long usual = tiles.rows().fixed() * row.width()
                        >= FULL_MULTIPROCESSOR * options.gpu().multiprocessors()
                ? 4
                : 2;
        int threads = options.threads();
        return new RowTileKernel(
                row,
                threads,
                options.spreads() ? Gpu.MAX_THREADS : threads,
                options.choices().count(Knobs.ROWS_UNROLL, 16, usual, 1, 2, 4, 8));
    }

    @Override
    public void emit(GpuStageContext context) {
        VectorWidths widths = widths(context);
        int lanes = widths.lanes();
        long chunks = row.width() / lanes;
        long points = Math.min(accesses * widths.ideal(), THREAD_REGISTERS / row.registers());
        long wanted = LongMath.ceilingPowerOfTwo(Math.ceilDiv(chunks, Math.max(1, points / lanes)));
        int group = Math.clamp(wanted, (int) Long.highestOneBit(Math.min(chunks, RowKernel.LINE)), maxThreads);
        StridedLoop loop = new StridedLoop(chunks, group, widths.unroll(accesses, row.cost()));
        int blockThreads = Math.max(threads, group);
        long share = loop.steps() * lanes;
        boolean resident = loop.steps() == 1
                || (share * row.registers() <= Math.min(THREAD_REGISTERS, BLOCK_REGISTERS / blockThreads)
                        && share * row.cost() <= MAX_UNROLLED_COST);

        Stage.RowTiles tiles = row.tiles();
        context.launchGroups(tiles.rows(), group, blockThreads, (formulas, own, real) -> {
            Formulas inRow =
                    formulas.within(tiles.counters(), Indices.unflatten(formulas.kernel(), own, tiles.shape()));
            new RowPasses(row, inRow, loop, lanes, blockThreads, resident).emit(context.output(), real);
        });
    }

    private VectorWidths widths(GpuStageContext context) {
        VectorWidths widths = new VectorWidths();
        for (Value member : row.members().keySet()) {
            LoopNest nest = row.nest(member);
            if (nest.points().fixed() > 1) {
                widths.reading(context, row.inputs(member).map(FusedRow.Input::load), nest.innermost())
                        .dividing(Extent.fixed(nest.extents()).getLast());
            }
        }
        Value last = row.last();
        return row.isWide(last)
                ? widths.accessing(
                        context.output(), row.output(), row.nest(last).innermost())
                : widths;
    }
}
