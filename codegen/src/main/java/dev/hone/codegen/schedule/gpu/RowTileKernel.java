package dev.hone.codegen.schedule.gpu;

import com.google.common.math.LongMath;
import dev.hone.codegen.ir.LoopNest;
import dev.hone.codegen.ir.Stage;
import dev.hone.codegen.numerics.BlockedSum;
import dev.hone.codegen.schedule.Knobs;
import dev.hone.codegen.schedule.gpu.kernel.Formulas;
import dev.hone.codegen.schedule.gpu.kernel.GpuOptions;
import dev.hone.codegen.schedule.gpu.kernel.GpuStageContext;
import dev.hone.codegen.schedule.gpu.kernel.Indices;
import dev.hone.codegen.schedule.gpu.kernel.KernelBuilder;
import dev.hone.codegen.schedule.gpu.kernel.StageKernels;
import dev.hone.frontend.graph.Value;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.frontend.simt.Term;
import dev.hone.model.ElementType;
import dev.hone.model.Extent;
import dev.hone.model.Gpu;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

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
 * <p>For rows of a ranged length, the launch has a copy of its passes for each halving of a thread's share, and a call
 * takes the smallest that holds its rows.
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
        long usual = row.points() >= FULL_MULTIPROCESSOR * options.gpu().multiprocessors() ? 4 : 2;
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
        Extent chunks = row.width().floorDiv(lanes);
        long points = Math.min(accesses * widths.ideal(), THREAD_REGISTERS / row.registers());
        long usual = Math.max(1, points / lanes);
        long wanted = LongMath.ceilingPowerOfTwo(
                Math.max(Math.ceilDiv(chunks.typical(), usual), Math.ceilDiv(chunks.max(), BlockedSum.MAX_UNCUT)));
        int group =
                Math.clamp(wanted, (int) Long.highestOneBit(Math.min(chunks.typical(), RowKernel.LINE)), maxThreads);
        StridedLoop loop = new StridedLoop(chunks, group, widths.unroll(accesses, row.cost()));
        int blockThreads = Math.max(threads, group);
        // Registers that only a rare call needs would leave room for fewer blocks in every call.
        long most =
                Math.min(loop.steps().max(), 2 * Math.max(usual, loop.steps().typical()));
        long resident = Math.clamp(residentPoints(blockThreads) / lanes, 1, most);
        Stage.RowTiles tiles = row.tiles();
        context.launchGroups(tiles.rows(), group, blockThreads, (formulas, own, real) -> {
            KernelBuilder kernel = formulas.kernel();
            Formulas inRow = formulas.within(tiles.counters(), Indices.unflatten(kernel, own, tiles.shape()));
            Term member = kernel.let(Indices.remainder(Indices.THREAD, group, blockThreads));
            new Shares(
                            kernel,
                            loop,
                            member,
                            share -> new RowPasses(row, inRow, loop, lanes, blockThreads, member, share)
                                    .emit(context.output(), real))
                    .emit(resident);
        });
    }

    /** The most that one thread can hold. */
    private long residentPoints(int blockThreads) {
        return Math.min(
                Math.min(THREAD_REGISTERS, BLOCK_REGISTERS / blockThreads) / row.registers(),
                MAX_UNROLLED_COST / row.cost());
    }

    /** Gives the passes each share of a row that a thread holds in some call, and an empty one if it cannot hold its share. */
    private record Shares(
            KernelBuilder kernel, StridedLoop loop, Term member, Consumer<Optional<List<StridedLoop.Item>>> passes) {
        void emit(long maxSteps) {
            kernel.branch(exceeds(maxSteps), () -> passes.accept(Optional.empty()), () -> holding(maxSteps));
        }

        private void holding(long steps) {
            long fewer = steps == 1 ? 0 : Math.ceilDiv(steps, 2);
            kernel.branch(
                    exceeds(fewer),
                    () -> passes.accept(Optional.of(loop.items(kernel, member, Extent.ZERO, fewer, steps))),
                    () -> holding(fewer));
        }

        private Term exceeds(long steps) {
            long chunks = steps * loop.team();
            return loop.count().min() > chunks || loop.count().max() <= chunks
                    ? Term.of(ElementType.BOOL, loop.count().min() > chunks ? 1 : 0)
                    : Indices.of(loop.count()).apply(ScalarOp.GREATER, chunks);
        }
    }

    private VectorWidths widths(GpuStageContext context) {
        VectorWidths widths = new VectorWidths();
        for (Value member : row.members().keySet()) {
            LoopNest nest = row.nest(member);
            if (!nest.points().is(1)) {
                widths.reading(context, row.inputs(member).map(FusedRow.Input::load), nest.innermost())
                        .dividing(nest.extents().getLast());
            }
        }
        Value last = row.last();
        return row.isWide(last)
                ? widths.accessing(
                        context.output(), row.output(), row.nest(last).innermost())
                : widths;
    }
}
