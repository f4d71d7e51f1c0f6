package dev.hone.codegen.cpu;

import dev.hone.codegen.fusion.Nest;
import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.numerics.Arithmetic;
import dev.hone.frontend.graph.Pointwise;
import dev.hone.model.ElementType;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/**
 * A reduction across the innermost loop, so that each lane is a result. Terms are taken a block at a time: a short
 * block reads memory nearly in order, and a long one visits the results less often.
 */
record ColumnReduction(Pointwise function, Nest nest, Sweep sweep, long block, int parts) implements StageLoops {
    static ColumnReduction choose(Pointwise function, Nest nest, Cpu cpu) {
        Sweep sweep = Sweep.choose("reduce.unroll", 4, nest.extentsOf(nest.loops(false)), nest.formula(), cpu);
        long block = cpu.choices().number("reduce.block", terms(nest), 8, 4, 16, 64, 1024);
        return new ColumnReduction(
                function, nest, sweep, block, cpu.threads(Cpu.work(nest, sweep.lanes()), sweep.pieces()));
    }

    private static long terms(Nest nest) {
        return nest.extentsOf(nest.loops(true)).stream().reduce(1L, Math::multiplyExact);
    }

    @Override
    public void emitPart(StageFrame frame, Share share) {
        Ir ir = frame.ir();
        ir.loop(ir.constant(0), ir.constant(terms(nest)), block, first -> {
            Ssa end = ir.apply("arith.minsi", ir.add(first, block), terms(nest));
            sweep.run(frame, share, chunks -> accumulate(frame, chunks, first, end));
        });
    }

    private void accumulate(StageFrame frame, List<StageFrame.Chunk> chunks, Ssa first, Ssa end) {
        Ir ir = frame.ir();
        Arithmetic arithmetic = frame.arithmetic();
        ElementType type = nest.formula().type();
        List<StageFrame.Chunk> results = atTerm(frame, chunks, first);
        List<Ssa> initial = ir.choose(
                ir.compare("eq", first, 0),
                () -> Collections.nCopies(chunks.size(), arithmetic.identity(function, type, sweep.lanes())),
                () -> results.stream()
                        .map(chunk -> frame.load(frame.output(), nest.output(), chunk))
                        .toList());
        List<Ssa> totals = ir.loop(first, end, ir.constant(1), initial, (term, before) -> {
            List<Ssa> after = new ArrayList<>();
            for (StageFrame.Chunk chunk : atTerm(frame, chunks, term)) {
                after.add(arithmetic.combine(
                        function, type, before.get(after.size()), frame.evaluate(nest.formula(), chunk)));
            }
            return after;
        });
        for (int index = 0; index < totals.size(); index++) {
            frame.store(frame.output(), nest.output(), results.get(index), totals.get(index));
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
