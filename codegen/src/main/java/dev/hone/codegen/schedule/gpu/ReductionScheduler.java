package dev.hone.codegen.schedule.gpu;

import dev.hone.codegen.ir.Formula;
import dev.hone.codegen.ir.Index;
import dev.hone.codegen.ir.Load;
import dev.hone.codegen.ir.LoopNest;
import dev.hone.codegen.ir.Reducer;
import dev.hone.codegen.numerics.BlockedSum;
import dev.hone.codegen.schedule.Knobs;
import dev.hone.codegen.schedule.gpu.kernel.Chunk;
import dev.hone.codegen.schedule.gpu.kernel.Formulas;
import dev.hone.codegen.schedule.gpu.kernel.Functions;
import dev.hone.codegen.schedule.gpu.kernel.GlobalBuffer;
import dev.hone.codegen.schedule.gpu.kernel.GpuOptions;
import dev.hone.codegen.schedule.gpu.kernel.GpuStageContext;
import dev.hone.codegen.schedule.gpu.kernel.StageKernels;
import dev.hone.frontend.graph.Value;
import dev.hone.frontend.simt.Term;
import dev.hone.model.ElementType;
import dev.hone.model.Extent;
import dev.hone.model.TensorType;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/**
 * The choices for a reduction or a scan. One with too few results to fill the device, or with very long sums, is cut into parts,
 * whose results a second launch combines. There are no atomics, so every run gives the same bits.
 *
 * @param fields what each point gives each field of the reducer
 * @param accesses of 16 bytes, that a thread issues together for each operand
 * @param blocks how many fill the device
 */
record ReductionScheduler(LoopNest nest, List<Formula> fields, int threads, long accesses, long blocks, boolean vectors)
        implements StageKernels {
    /** A thread takes this many batches in about the time that another launch costs. */
    private static final long LAUNCH_COST = 4;

    static ReductionScheduler choose(LoopNest nest, GpuOptions options) {
        if (options.isPlain()) {
            return new ReductionScheduler(nest, nest.fields(), options.threads(), 1, 1, false);
        }
        if (nest.isWindow()) {
            return new ReductionScheduler(nest, nest.fields(), options.threads(), 1, 1, true);
        }
        long blocks = options.spreads()
                ? options.gpu().multiprocessors() * options.choices().count(Knobs.REDUCE_BLOCKS, 32, 4, 2, 8)
                : 1;
        long accesses = options.choices().count(Knobs.REDUCE_UNROLL, 8, 4, 2, 8);
        return new ReductionScheduler(nest, nest.fields(), options.threads(), accesses, blocks, true);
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

    /**
     * The parts of a call that has work for some number of them. With no room for a second they are a fixed 1, whatever that
     * number's bounds show, since only a fixed 1 ends the launches that combine parts.
     */
    static Extent partsAtMost(Extent wanted, long max) {
        return max == 1 ? Extent.ONE : wanted.atMost(Extent.of(max));
    }

    Reducer reducer() {
        return nest.reducer().orElseThrow();
    }

    /** For each of some chunks, the state of each of its points. */
    List<List<List<Term>>> terms(Formulas formulas, List<Chunk> chunks) {
        List<List<List<Term>>> values = fields.stream()
                .map(field -> formulas.evaluateAll(field, chunks))
                .toList();
        return IntStream.range(0, chunks.size())
                .mapToObj(chunk -> BlockReduction.states(
                        values.stream().map(field -> field.get(chunk)).toList()))
                .toList();
    }

    /** For the stage that combines the parts' states. Its formula is one load, and each field lies in one of some values. */
    ReductionScheduler ofParts(LoopNest second, List<Value> states) {
        LoopNest collapsed = second.collapsed();
        Load first = collapsed.formula().loads().findFirst().orElseThrow();
        List<Formula> loads = states.stream()
                .map(state -> new Formula(List.of(new Load(state, first.axes(), first.outside(), first.position()))))
                .toList();
        return new ReductionScheduler(collapsed, loads, threads, accesses, 1, vectors);
    }

    /**
     * Has a launch fill buffers of some loops, of which one counts the parts. With one part, the only buffer is the context's
     * output, for the results. Otherwise there is a temporary for each field of the states, which a second launch reduces.
     */
    void inParts(GpuStageContext context, List<Extent> extents, int reduced, Consumer<List<GlobalBuffer>> fill) {
        if (extents.get(reduced).is(1)) {
            fill.accept(List.of(context.output()));
            return;
        }
        List<Value> states = new ArrayList<>();
        for (ElementType field : reducer().fields()) {
            states.add(GpuStageContext.unnamed(states.size(), new TensorType(Functions.held(field), extents)));
        }
        withTemporaries(context, states, inner -> {
            fill.accept(states.stream().map(inner::buffer).toList());
            Formula load = new Formula(List.of(Load.at(states.getFirst(), Index.rowMajor(extents))));
            ofParts(
                            LoopNest.reduction(
                                    extents, List.of(reduced), load, reducer().unordered()),
                            states)
                    .emit(inner);
        });
    }

    private static void withTemporaries(GpuStageContext context, List<Value> values, Consumer<GpuStageContext> body) {
        if (values.isEmpty()) {
            body.accept(context);
            return;
        }
        context.withTemporary(
                values.getFirst().type(),
                buffer -> withTemporaries(
                        context.reading(values.getFirst(), buffer), values.subList(1, values.size()), body));
    }
}
