package dev.hone.codegen.cpu;

import dev.hone.codegen.fusion.Nest;
import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.numerics.Arithmetic;
import dev.hone.codegen.numerics.Buffer;
import dev.hone.frontend.graph.Pointwise;
import dev.hone.model.ElementType;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;

/**
 * A reduction across the innermost loop, so that each lane is a result. Terms are taken a block at a time: a short
 * block reads memory nearly in order, and a long one visits the results less often. Threads take a share of the results
 * or, so that each reads whole rows, of the terms.
 */
record ColumnReduction(
        Pointwise function, Nest nest, Sweep sweep, long block, long prefetch, boolean splitsTerms, int parts)
        implements StageLoops {
    /** With this many terms for each part, adding up the parts costs little. */
    private static final int AMPLE_TERMS = 64;

    static ColumnReduction choose(Pointwise function, Nest nest, Cpu cpu) {
        Sweep sweep = Sweep.choose("reduce.unroll", nest.extentsOf(nest.loops(false)), nest.formula(), cpu, 4, 1, 2, 8);
        long terms = nest.points() / nest.results();
        long block = cpu.choices().number("reduce.block", terms, 8, 1, 2, 4, 16, 64, 1024);
        long blocks = Math.ceilDiv(terms, block);
        int parts = cpu.threads(nest.work() / sweep.lanes(), Math.max(sweep.pieces(), blocks));
        boolean splits = parts > 1
                && cpu.choices().flag("reduce.split", terms >= (long) AMPLE_TERMS * parts || sweep.pieces() < parts);
        return new ColumnReduction(function, nest, sweep, block, cpu.prefetch(nest), splits, (int)
                Math.min(parts, splits ? blocks : sweep.pieces()));
    }

    private Partials partials() {
        return new Partials(function, nest.formula().type(), nest.results(), splitsTerms ? parts : 0, 0);
    }

    @Override
    public long workspaceBytes() {
        return partials().end();
    }

    @Override
    public void emitPart(StageFrame frame, Share share) {
        Ir ir = frame.ir();
        Share.Range own = (splitsTerms ? share : Share.whole(ir)).of(nest.points() / nest.results(), block);
        Buffer totals = splitsTerms ? partials().copy(frame, share.part()) : frame.output();
        own.blocks(
                ir,
                block,
                terms -> sweep.run(
                        frame,
                        splitsTerms ? Share.whole(ir) : share,
                        chunks ->
                                accumulate(frame, totals, chunks, terms, ir.compare("eq", terms.from(), own.from()))));
    }

    @Override
    public void emitFinish(StageFrame frame) {
        if (splitsTerms) {
            partials().finish(frame, List.of(nest.results()), sweep.lanes(), Optional.empty());
        }
    }

    private void accumulate(
            StageFrame frame, Buffer buffer, List<StageFrame.Chunk> chunks, Share.Range terms, Ssa isFirst) {
        Ir ir = frame.ir();
        Arithmetic arithmetic = frame.arithmetic();
        ElementType type = nest.formula().type();
        List<StageFrame.Chunk> results = atTerm(frame, chunks, terms.from());
        List<Ssa> initial = ir.choose(
                isFirst,
                () -> Collections.nCopies(chunks.size(), arithmetic.identity(function, type, sweep.lanes())),
                () -> results.stream()
                        .map(chunk -> frame.load(buffer, nest.output(), chunk))
                        .toList());
        List<Ssa> totals = ir.loop(terms.from(), terms.to(), ir.constant(1), initial, (term, before) -> {
            List<Ssa> after = new ArrayList<>();
            for (StageFrame.Chunk chunk : atTerm(frame, chunks, term)) {
                frame.prefetch(nest.formula(), chunk, prefetch);
                after.add(arithmetic.combine(
                        function, type, before.get(after.size()), frame.evaluate(nest.formula(), chunk)));
            }
            return after;
        });
        for (int index = 0; index < totals.size(); index++) {
            frame.store(buffer, nest.output(), results.get(index), totals.get(index));
        }
    }

    private List<StageFrame.Chunk> atTerm(StageFrame frame, List<StageFrame.Chunk> chunks, Ssa term) {
        List<Ssa> reduced = frame.unflatten(term, nest.extentsOf(nest.loops(true)));
        return chunks.stream()
                .map(chunk -> new StageFrame.Chunk(
                        StageFrame.interleave(nest, chunk.counters(), reduced), chunk.lanes(), chunk.active()))
                .toList();
    }
}
