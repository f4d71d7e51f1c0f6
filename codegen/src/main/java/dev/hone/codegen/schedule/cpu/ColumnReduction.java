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
import java.util.function.Consumer;

/**
 * A reduction across the innermost loop, so that each lane is a result. Terms are taken a block at a time: a short
 * block reads memory nearly in order, and a long one visits the results less often. Threads take a share of the results
 * or, so that each reads whole rows, of the terms.
 */
record ColumnReduction(
        Reducer reducer,
        LoopNest nest,
        VectorLoops vectors,
        long block,
        long prefetch,
        boolean splitsTerms,
        Extent parts)
        implements StageLoops {
    /** With this many terms for each part, adding up the parts costs little. */
    private static final int AMPLE_TERMS = 64;

    static ColumnReduction choose(Reducer reducer, LoopNest nest, CpuOptions cpu) {
        VectorLoops vectors = VectorLoops.choose(
                Knobs.REDUCE_UNROLL, nest.extentsOf(nest.loops(false)), nest.fields(), cpu, 4, 1, 2, 8);
        long terms = nest.terms().typical();
        long block = cpu.choices().count(Knobs.REDUCE_BLOCK, nest.terms().max(), 8, 1, 2, 4, 16, 64, 1024);
        long blocks = Math.ceilDiv(terms, block);
        double work = nest.work() / vectors.lanes();
        int threads = cpu.threads(work, Math.max(vectors.pieces(), blocks));
        boolean splits = threads > 1
                && cpu.choices()
                        .flag(Knobs.REDUCE_SPLIT, terms >= (long) AMPLE_TERMS * threads || vectors.pieces() < threads);
        Extent parts = CpuOptions.parts(Math.min(threads, splits ? blocks : vectors.pieces()), work, nest.points());
        // A part with no terms would leave its copy of the result unset.
        return new ColumnReduction(
                reducer,
                nest,
                vectors,
                block,
                cpu.prefetch(nest),
                splits,
                splits ? parts.atMost(nest.terms().ceilDiv(block)) : parts);
    }

    /** Whether the states wait in the output from one block to the next. */
    private boolean waitsInOutput() {
        return !splitsTerms && reducer instanceof Reducer.Fold;
    }

    private PartialResults partials() {
        return new PartialResults(reducer, nest.results(), splitsTerms ? parts : Extent.of(waitsInOutput() ? 0 : 1), 0);
    }

    private SumLoop loop(long iterations) {
        return SumLoop.of(reducer, iterations, 1);
    }

    /** In a long sum, each block is added up apart, and is then one term of the sums in memory. */
    private SumLoop blockLoop() {
        return loop(Math.ceilDiv(nest.terms().max(), block * (splitsTerms ? Math.max(1, parts.min()) : 1)));
    }

    /** The totals of a long sum's runs. */
    private PartialResults totals() {
        return partials().followedBy(!blockLoop().isCut() ? 0 : splitsTerms ? parts.max() : 1);
    }

    @Override
    public long workspaceBytes() {
        return totals().end();
    }

    @Override
    public void emitPart(CpuStageContext context, WorkShare share) {
        Ir ir = context.ir();
        WorkShare.Range own = (splitsTerms ? share : WorkShare.whole(ir)).of(nest.terms(), block);
        WorkShare results = splitsTerms ? WorkShare.whole(ir) : share;
        List<Buffer> states = waitsInOutput()
                ? List.of(context.output())
                : partials().fields(context, splitsTerms ? share.part() : ir.constant(0));
        Consumer<SumLoop.Carry> eachVector = carry -> {
            Buffer totals = totals().copy(context, splitsTerms ? share.part() : ir.constant(0));
            vectors.run(context, results, chunks -> {
                for (CpuStageContext.Chunk chunk : atTerm(context, chunks, own.from())) {
                    carry.emit(
                            context.address(states.getFirst(), nest.output(), chunk.counters()),
                            context.address(totals, nest.output(), chunk.counters()),
                            chunk.lanes(),
                            chunk.active());
                }
            });
        };
        Consumer<WorkShare.Range> addBlock =
                terms -> vectors.run(context, results, chunks -> accumulate(context, states, chunks, terms, own));
        blockLoop().inMemory(ir, own, block, eachVector, addBlock);
    }

    @Override
    public void emitFinish(CpuStageContext context) {
        if (splitsTerms) {
            partials().finish(context, List.of(nest.results()), vectors.lanes(), Optional.empty());
        }
    }

    /** Takes in one block of a part's own terms. */
    private void accumulate(
            CpuStageContext context,
            List<Buffer> states,
            List<CpuStageContext.Chunk> chunks,
            WorkShare.Range terms,
            WorkShare.Range own) {
        Ir ir = context.ir();
        Ssa isFirst = ir.compare("eq", terms.from(), own.from());
        Accumulation accumulation = new Accumulation(context.arithmetic(), reducer, false);
        List<CpuStageContext.Chunk> results = atTerm(context, chunks, terms.from());
        List<Ssa> identities =
                Accumulation.carried(Collections.nCopies(chunks.size(), accumulation.identity(vectors.lanes())));
        List<Ssa> earlier = ir.choose(
                isFirst,
                () -> identities,
                () -> Accumulation.carried(results.stream()
                        .map(chunk -> context.load(states, nest.output(), chunk))
                        .toList()));
        boolean apart = loop(nest.terms().max()).isCut();
        List<List<Ssa>> totals = accumulation.states(loop(block)
                .inRegisters(ir, terms, 1, apart ? identities : earlier, (term, before) -> {
                    List<List<Ssa>> after = new ArrayList<>();
                    for (CpuStageContext.Chunk chunk : atTerm(context, chunks, term)) {
                        context.prefetch(nest.formula(), chunk, prefetch);
                        after.add(accumulation.append(
                                accumulation.states(before).get(after.size()), context.evaluate(nest.fields(), chunk)));
                    }
                    return Accumulation.carried(after);
                }));
        Runnable save = () -> {
            for (int index = 0; index < totals.size(); index++) {
                List<Ssa> total = apart
                        ? accumulation.append(accumulation.states(earlier).get(index), totals.get(index))
                        : totals.get(index);
                context.store(states, nest.output(), results.get(index), total);
            }
        };
        if (splitsTerms || waitsInOutput()) {
            save.run();
            return;
        }
        ir.branch(
                ir.compare("eq", terms.to(), own.to()),
                () -> Streams.forEachPair(
                        results.stream(),
                        totals.stream(),
                        (chunk, total) ->
                                context.store(context.output(), nest.output(), chunk, accumulation.result(total))),
                save);
    }

    private List<CpuStageContext.Chunk> atTerm(CpuStageContext context, List<CpuStageContext.Chunk> chunks, Ssa term) {
        List<Ssa> reduced = context.unflatten(term, nest.extentsOf(nest.loops(true)));
        return chunks.stream()
                .map(chunk -> chunk.at(nest.counters(chunk.counters(), reduced)))
                .toList();
    }
}
