package dev.hone.codegen.schedule.cpu;

import dev.hone.codegen.ir.LoopNest;
import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.numerics.Accumulation;
import dev.hone.codegen.numerics.Buffer;
import dev.hone.codegen.schedule.Knobs;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.model.ElementType;
import dev.hone.model.Extent;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;

/**
 * A reduction along the innermost loop. Each result has several vector accumulators, which are folded at the end.
 * Threads take whole results or, when those are too few, a share of each result's terms.
 */
record RowReduction(ScalarOp function, LoopNest nest, VectorLoops vectors, long prefetch, boolean ranked, Extent parts)
        implements StageLoops {
    static RowReduction choose(ScalarOp function, LoopNest nest, CpuOptions cpu) {
        VectorLoops vectors = VectorLoops.choose(
                        Knobs.REDUCE_UNROLL, nest.extentsOf(nest.loops(true)), nest.formula(), cpu, 4, 1, 2, 8)
                .mayOverlap(cpu);
        Extent parts = cpu.threads(
                nest, nest.work() / vectors.lanes(), Math.max(nest.results().typical(), vectors.pieces()));
        boolean ranked = Accumulation.ranks(function, nest.formula().type(), cpu.device());
        return new RowReduction(function, nest, vectors, cpu.prefetch(nest), ranked, parts);
    }

    private boolean splitsTerms() {
        return nest.results().typical() < parts.max();
    }

    private ElementType type() {
        return nest.formula().type();
    }

    private PartialResults partials() {
        return new PartialResults(function, type(), nest.results(), splitsTerms() ? parts : Extent.ZERO, 0);
    }

    @Override
    public long workspaceBytes() {
        return partials().end();
    }

    @Override
    public void emitPart(CpuStageContext context, WorkShare share) {
        Ir ir = context.ir();
        WorkShare.Range results = (splitsTerms() ? WorkShare.whole(ir) : share).of(nest.results());
        Buffer totals = splitsTerms() ? partials().copy(context, share.part()) : context.output();
        results.each(ir, 1, result -> {
            List<Ssa> kept = context.unflatten(result, nest.extentsOf(nest.loops(false)));
            Ssa total = reduce(context, splitsTerms() ? share : WorkShare.whole(ir), kept);
            context.store(totals, result, total);
        });
    }

    private Ssa reduce(CpuStageContext context, WorkShare terms, List<Ssa> kept) {
        Accumulation accumulation = new Accumulation(context.arithmetic(), function, type(), ranked);
        Ssa identity = accumulation.identity(vectors.lanes());
        List<Ssa> accumulators = vectors.reduce(
                context, terms, function, type(), Collections.nCopies(vectors.unroll(), identity), (chunks, before) -> {
                    List<Ssa> after = new ArrayList<>(before);
                    for (int index = 0; index < chunks.size(); index++) {
                        CpuStageContext.Chunk along = chunks.get(index);
                        CpuStageContext.Chunk chunk = along.at(nest.counters(kept, along.counters()));
                        context.prefetch(nest.formula(), chunk, prefetch);
                        Ssa term = accumulation.term(context.evaluate(nest.formula(), chunk));
                        int own = index % after.size();
                        after.set(own, accumulation.combine(after.get(own), context.masked(chunk, term, identity)));
                    }
                    return after;
                });
        return accumulation.result(
                accumulators.stream().reduce(accumulation::combine).orElseThrow());
    }

    @Override
    public void emitFinish(CpuStageContext context) {
        if (splitsTerms()) {
            partials().finish(context, List.of(nest.results()), 1, Optional.empty());
        }
    }
}
