package dev.hone.codegen.schedule.gpu;

import dev.hone.codegen.ir.Formula;
import dev.hone.codegen.ir.Index;
import dev.hone.codegen.ir.Load;
import dev.hone.codegen.ir.LoopNest;
import dev.hone.codegen.numerics.BlockedSum;
import dev.hone.codegen.schedule.Knobs;
import dev.hone.codegen.schedule.gpu.kernel.Functions;
import dev.hone.codegen.schedule.gpu.kernel.GlobalBuffer;
import dev.hone.codegen.schedule.gpu.kernel.GpuOptions;
import dev.hone.codegen.schedule.gpu.kernel.GpuStageContext;
import dev.hone.codegen.schedule.gpu.kernel.StageKernels;
import dev.hone.frontend.graph.Value;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.model.Extent;
import dev.hone.model.TensorType;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * The choices for a reduction or a scan. One with too few results to fill the device, or with very long sums, is cut into parts,
 * whose results a second launch combines. There are no atomics, so every run gives the same bits.
 *
 * @param accesses of 16 bytes, that a thread issues together for each operand
 * @param blocks how many fill the device
 */
record ReductionScheduler(ScalarOp function, LoopNest nest, int threads, long accesses, long blocks, boolean vectors)
        implements StageKernels {
    /** A thread takes this many batches in about the time that another launch costs. */
    private static final long LAUNCH_COST = 4;

    static ReductionScheduler choose(ScalarOp function, LoopNest nest, GpuOptions options) {
        if (options.isPlain()) {
            return new ReductionScheduler(function, nest, options.threads(), 1, 1, false);
        }
        if (nest.isWindow()) {
            return new ReductionScheduler(function, nest, options.threads(), 1, 1, true);
        }
        long blocks = options.spreads()
                ? options.gpu().multiprocessors() * options.choices().count(Knobs.REDUCE_BLOCKS, 32, 4, 2, 8)
                : 1;
        long accesses = options.choices().count(Knobs.REDUCE_UNROLL, 8, 4, 2, 8);
        return new ReductionScheduler(function, nest, options.threads(), accesses, blocks, true);
    }

    @Override
    public void emit(GpuStageContext context) {
        if (nest.scanned().isPresent()) {
            ScanKernel.of(this, nest.scanned().get(), context).emit(context);
            return;
        }
        contiguousResults()
                .ifPresentOrElse(
                        loop -> ColumnKernel.of(this, loop, context).emit(context),
                        () -> RowKernel.of(this, context).emit(context));
    }

    /** The kept loop along which most is contiguous in memory, if more is than along the last reduced loop. */
    private Optional<Integer> contiguousResults() {
        if (nest.isWindow()) {
            return Optional.of(nest.innermost());
        }
        long alongSums = contiguous(nest.loops(true).getLast());
        return nest.loops(false).reversed().stream()
                .filter(loop -> contiguous(loop) > alongSums)
                .max(Comparator.comparingLong(this::contiguous));
    }

    private long contiguous(int loop) {
        return nest.formula()
                .loads()
                .filter(load -> load.stride(loop).is(1))
                .mapToLong(load -> Math.min(
                        load.source().type().elements().typical(), nest.points().typical()))
                .sum();
    }

    /**
     * Into how many parts each result's terms are cut. A call with few terms launches only those that get any.
     *
     * @param uncut the blocks that there would be with one part
     * @param steps those that each thread would then take
     */
    long parts(Extent uncut, Extent steps, int unroll) {
        long needed = Math.ceilDiv(steps.max(), BlockedSum.MAX_UNCUT);
        boolean pays = needed > 1 || steps.typical() > LAUNCH_COST * unroll;
        return Math.max(pays ? Math.min(blocks / uncut.typical(), steps.max() / unroll) : 1, needed);
    }

    /** For the stage that combines the parts' results. */
    ReductionScheduler ofParts(LoopNest second) {
        return new ReductionScheduler(function, second.collapsed(), threads, accesses, 1, vectors);
    }

    /**
     * Has a launch fill a buffer of some loops, of which one counts the parts. With one part, that is the context's output.
     * Otherwise it is a temporary, which a second launch reduces.
     */
    void inParts(GpuStageContext context, List<Extent> extents, int reduced, Consumer<GlobalBuffer> fill) {
        if (extents.get(reduced).is(1)) {
            fill.accept(context.output());
            return;
        }
        TensorType type = new TensorType(Functions.held(nest.formula().type()), extents);
        context.withTemporary(type, partials -> {
            fill.accept(partials);
            Value value = GpuStageContext.unnamed(type);
            Formula load = new Formula(List.of(Load.at(value, Index.rowMajor(extents))));
            ofParts(LoopNest.reduction(extents, List.of(reduced), load, function))
                    .emit(context.reading(value, partials));
        });
    }
}
