package dev.hone.codegen.schedule.cpu;

import com.google.common.collect.Streams;
import dev.hone.codegen.ir.LoopNest;
import dev.hone.codegen.ir.Reducer;
import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.numerics.Accumulation;
import dev.hone.codegen.numerics.Buffer;
import dev.hone.codegen.schedule.Knobs;
import dev.hone.model.Extent;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.stream.Stream;

/**
 * A reduction along the innermost loop. Each result has several vector accumulators, which are folded at the end.
 * Threads take whole results or, when those are too few, a share of each result's terms.
 */
record RowReduction(Reducer reducer, LoopNest nest, VectorLoops vectors, long prefetch, boolean ranked, Extent parts)
        implements StageLoops {
    /** Folding states of several fields costs as much as taking in this many vectors. */
    private static final int VECTORS_PER_STATE = 4;

    static RowReduction choose(Reducer reducer, LoopNest nest, CpuOptions cpu) {
        VectorLoops vectors = VectorLoops.choose(
                        Knobs.REDUCE_UNROLL, nest.extentsOf(nest.loops(true)), nest.fields(), cpu, 4, 1, 2, 8)
                .mayOverlap(cpu);
        Extent parts = cpu.threads(
                nest, nest.work() / vectors.lanes(), Math.max(nest.results().typical(), vectors.pieces()));
        boolean ranked = Accumulation.ranks(cpu.device());
        return new RowReduction(reducer, nest, vectors, cpu.prefetch(nest), ranked, parts);
    }

    private boolean splitsTerms() {
        return nest.results().typical() < parts.max();
    }

    private int accumulators() {
        return reducer instanceof Reducer.Fold
                ? vectors.unroll()
                : Math.clamp(nest.terms().typical() / vectors.lanes() / VECTORS_PER_STATE, 1, vectors.unroll());
    }

    /** Whether one step takes a whole row, whose first terms can stand in for the identity. LLVM sees that only in a fold. */
    private boolean startsFromTerms() {
        return !(reducer instanceof Reducer.Fold)
                && vectors.extents().size() == 1
                && nest.terms().isFixed()
                && nest.terms().max() <= (long) vectors.lanes() * vectors.unroll();
    }

    private PartialResults partials() {
        return new PartialResults(reducer, nest.results(), splitsTerms() ? parts : Extent.ZERO, 0);
    }

    @Override
    public long workspaceBytes() {
        return partials().end();
    }

    @Override
    public void emitPart(CpuStageContext context, WorkShare share) {
        Ir ir = context.ir();
        WorkShare.Range results = (splitsTerms() ? WorkShare.whole(ir) : share).of(nest.results());
        Accumulation accumulation = new Accumulation(context.arithmetic(), reducer, ranked);
        List<Buffer> totals = splitsTerms() ? partials().fields(context, share.part()) : List.of(context.output());
        results.each(ir, 1, result -> {
            List<Ssa> kept = context.unflatten(result, nest.extentsOf(nest.loops(false)));
            List<Ssa> state = reduce(context, accumulation, splitsTerms() ? share : WorkShare.whole(ir), kept);
            Streams.forEachPair(
                    totals.stream(),
                    splitsTerms() ? state.stream() : Stream.of(accumulation.result(state)),
                    (buffer, value) -> context.store(buffer, result, value));
        });
    }

    private List<Ssa> reduce(CpuStageContext context, Accumulation accumulation, WorkShare terms, List<Ssa> kept) {
        List<Ssa> identity = accumulation.identity(vectors.lanes());
        List<Ssa> initial = Accumulation.carried(Collections.nCopies(accumulators(), identity));
        BiFunction<Long, Long, SumLoop> loop = (iterations, steps) -> SumLoop.of(reducer, iterations, steps);
        List<Ssa> accumulators = vectors.run(context, terms, initial, loop, (chunks, before) -> {
            List<List<Ssa>> after = new ArrayList<>(accumulation.states(before));
            for (int index = 0; index < chunks.size(); index++) {
                CpuStageContext.Chunk along = chunks.get(index);
                CpuStageContext.Chunk chunk = along.at(nest.counters(kept, along.counters()));
                context.prefetch(nest.formula(), chunk, prefetch);
                List<Ssa> term = Streams.zip(
                                accumulation.term(context.evaluate(nest.fields(), chunk)).stream(),
                                identity.stream(),
                                (value, neutral) -> context.masked(chunk, value, neutral))
                        .toList();
                int own = index % after.size();
                after.set(own, own == index && startsFromTerms() ? term : accumulation.append(after.get(own), term));
            }
            return Accumulation.carried(after);
        });
        return accumulation.total(accumulation.states(accumulators));
    }

    @Override
    public void emitFinish(CpuStageContext context) {
        if (splitsTerms()) {
            partials().finish(context, List.of(nest.results()), 1, Optional.empty());
        }
    }
}
