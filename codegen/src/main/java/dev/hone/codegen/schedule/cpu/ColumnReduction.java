package dev.hone.codegen.schedule.cpu;

import dev.hone.codegen.ir.LoopNest;
import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.numerics.Arithmetic;
import dev.hone.codegen.numerics.Buffer;
import dev.hone.codegen.schedule.Knobs;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.model.ElementType;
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
        ScalarOp function,
        LoopNest nest,
        VectorLoops vectors,
        long block,
        long prefetch,
        boolean splitsTerms,
        Extent parts)
        implements StageLoops {
    /** With this many terms for each part, adding up the parts costs little. */
    private static final int AMPLE_TERMS = 64;

    static ColumnReduction choose(ScalarOp function, LoopNest nest, CpuOptions cpu) {
        VectorLoops vectors = VectorLoops.choose(
                Knobs.REDUCE_UNROLL, nest.extentsOf(nest.loops(false)), nest.formula(), cpu, 4, 1, 2, 8);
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
                function,
                nest,
                vectors,
                block,
                cpu.prefetch(nest),
                splits,
                splits ? parts.atMost(nest.terms().ceilDiv(block)) : parts);
    }

    private PartialResults partials() {
        return new PartialResults(
                function, nest.formula().type(), nest.results(), splitsTerms ? parts : Extent.ZERO, 0);
    }

    private SumLoop loop(long iterations) {
        return SumLoop.of(function, nest.formula().type(), iterations, 1);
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
        Buffer buffer = splitsTerms ? partials().copy(context, share.part()) : context.output();
        Consumer<SumLoop.Carry> eachVector = carry -> {
            Buffer totals = totals().copy(context, splitsTerms ? share.part() : ir.constant(0));
            vectors.run(context, results, chunks -> {
                for (CpuStageContext.Chunk chunk : atTerm(context, chunks, own.from())) {
                    carry.emit(
                            context.address(buffer, nest.output(), chunk.counters()),
                            context.address(totals, nest.output(), chunk.counters()),
                            chunk.lanes(),
                            chunk.active());
                }
            });
        };
        Consumer<WorkShare.Range> addBlock = terms -> vectors.run(
                context,
                results,
                chunks -> accumulate(context, buffer, chunks, terms, ir.compare("eq", terms.from(), own.from())));
        blockLoop().inMemory(ir, own, block, eachVector, addBlock);
    }

    @Override
    public void emitFinish(CpuStageContext context) {
        if (splitsTerms) {
            partials().finish(context, List.of(nest.results()), vectors.lanes(), Optional.empty());
        }
    }

    private void accumulate(
            CpuStageContext context,
            Buffer buffer,
            List<CpuStageContext.Chunk> chunks,
            WorkShare.Range terms,
            Ssa isFirst) {
        Ir ir = context.ir();
        Arithmetic arithmetic = context.arithmetic();
        ElementType type = nest.formula().type();
        List<CpuStageContext.Chunk> results = atTerm(context, chunks, terms.from());
        List<Ssa> identities = Collections.nCopies(chunks.size(), arithmetic.identity(function, type, vectors.lanes()));
        List<Ssa> earlier = ir.choose(
                isFirst,
                () -> identities,
                () -> results.stream()
                        .map(chunk -> context.load(buffer, nest.output(), chunk))
                        .toList());
        boolean apart = loop(nest.terms().max()).isCut();
        List<Ssa> totals = loop(block).inRegisters(ir, terms, 1, apart ? identities : earlier, (term, before) -> {
            List<Ssa> after = new ArrayList<>();
            for (CpuStageContext.Chunk chunk : atTerm(context, chunks, term)) {
                context.prefetch(nest.formula(), chunk, prefetch);
                after.add(arithmetic.combine(
                        function, type, before.get(after.size()), context.evaluate(nest.formula(), chunk)));
            }
            return after;
        });
        for (int index = 0; index < totals.size(); index++) {
            Ssa total = apart ? ir.add(earlier.get(index), totals.get(index)) : totals.get(index);
            context.store(buffer, nest.output(), results.get(index), total);
        }
    }

    private List<CpuStageContext.Chunk> atTerm(CpuStageContext context, List<CpuStageContext.Chunk> chunks, Ssa term) {
        List<Ssa> reduced = context.unflatten(term, nest.extentsOf(nest.loops(true)));
        return chunks.stream()
                .map(chunk -> chunk.at(nest.counters(chunk.counters(), reduced)))
                .toList();
    }
}
