package dev.hone.codegen.schedule.cpu;

import dev.hone.codegen.ir.Formula;
import dev.hone.codegen.ir.LoopNest;
import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.numerics.Accumulation;
import dev.hone.codegen.schedule.Knobs;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.model.Extent;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A reduction over a {@linkplain LoopNest#isWindow window}, in which each lane is a result. Its terms are few, so the
 * totals stay in registers until the epilogue has finished them.
 *
 * <pre>
 * for each tile of places, and each step of vectors:
 *     if its whole window misses the padding: for each term: totals += formula, with no tests
 *     else:                                   for each term: totals += formula
 *     store epilogue(totals)
 * </pre>
 *
 * @param vectors over the loops of the results, where the last but one counts tiles
 * @param tile how many neighbouring places along that loop are computed together. They load the same weights and many
 *     of the same elements, and LLVM keeps one load of each
 */
record WindowReduction(ScalarOp function, LoopNest nest, VectorLoops vectors, int tile, boolean ranked, int parts)
        implements StageLoops {
    /** Reduced loops are unrolled, from the innermost on, up to this many of a formula's terms in all. */
    private static final int MAX_UNROLLED_TERMS = 200;

    private static final int MAX_TILE = 8;

    static WindowReduction choose(ScalarOp function, LoopNest nest, CpuOptions cpu) {
        List<Long> extents = new ArrayList<>(Extent.fixed(nest.extentsOf(nest.loops(false))));
        long places = extents.size() == 1 ? 1 : extents.get(extents.size() - 2);
        int totals = cpu.device().vectorRegisters() / 2;
        long usual = Math.min(4, Long.highestOneBit(MAX_TILE / tile(places, totals)));
        VectorLoops row = VectorLoops.choose(
                Knobs.REDUCE_UNROLL, List.of(extents.getLast()), nest.formula(), cpu, usual, 1, 2, 4, 8);
        int tile = tile(places, totals / row.unroll());
        if (tile > 1) {
            extents.set(extents.size() - 2, places / tile);
        }
        VectorLoops vectors = new VectorLoops(List.copyOf(extents), row.lanes(), row.unroll());
        boolean ranked = Accumulation.ranks(function, nest.formula().type(), cpu.device());
        return new WindowReduction(
                function, nest, vectors, tile, ranked, cpu.threads(nest.work() / vectors.lanes(), vectors.pieces()));
    }

    /** The most places, up to some limit, that leave no remainder. */
    private static int tile(long places, int max) {
        return IntStream.rangeClosed(1, Math.min(max, MAX_TILE))
                .filter(count -> places % count == 0)
                .max()
                .orElse(1);
    }

    @Override
    public void emitPart(CpuStageContext context, WorkShare share) {
        Accumulation accumulation =
                new Accumulation(context.arithmetic(), function, nest.formula().type(), ranked);
        List<Ssa> zeros =
                Collections.nCopies(nest.loops(true).size(), context.ir().constant(0));
        vectors.run(context, share, row -> {
            List<CpuStageContext.Chunk> chunks = tiled(context.ir(), row);
            Map<Integer, Long> lengths = new HashMap<>();
            nest.loops(true)
                    .forEach(loop ->
                            lengths.put(loop, Extent.fixed(nest.extents()).get(loop)));
            lengths.put(
                    nest.innermost(),
                    row.stream().mapToLong(CpuStageContext.Chunk::active).sum());
            if (tile > 1) {
                lengths.put(nest.loops(false).reversed().get(1), (long) tile);
            }
            List<Ssa> totals = context.unpaddedIfPossible(
                    nest.formula(),
                    atTerm(chunks.getFirst(), zeros).counters(),
                    lengths,
                    formula -> new Step(context, accumulation, formula, chunks)
                            .reduce(
                                    List.of(),
                                    Collections.nCopies(chunks.size(), accumulation.identity(vectors.lanes()))));
            for (int index = 0; index < chunks.size(); index++) {
                CpuStageContext.Chunk chunk = atTerm(chunks.get(index), zeros);
                Ssa total = accumulation.held(totals.get(index));
                context.store(
                        context.output(),
                        nest.output(),
                        chunk,
                        nest.epilogue()
                                .map(epilogue -> context.evaluate(epilogue, chunk, Map.of(nest.total(), total)))
                                .orElse(total));
            }
        });
    }

    /** Each vector of a row, at each place of the tile. */
    private List<CpuStageContext.Chunk> tiled(Ir ir, List<CpuStageContext.Chunk> row) {
        if (tile == 1) {
            return row;
        }
        List<CpuStageContext.Chunk> chunks = new ArrayList<>();
        for (CpuStageContext.Chunk chunk : row) {
            int loop = chunk.loop() - 1;
            List<Ssa> counters = new ArrayList<>(chunk.counters());
            counters.set(loop, ir.multiply(counters.get(loop), tile));
            for (int place = 0; place < tile; place++) {
                chunks.add(chunk.at(counters).moved(ir, loop, place));
            }
        }
        return chunks;
    }

    private CpuStageContext.Chunk atTerm(CpuStageContext.Chunk results, List<Ssa> reduced) {
        return results.at(nest.counters(results.counters(), reduced));
    }

    /** The totals of some vectors of results. */
    private final class Step {
        private final CpuStageContext context;
        private final Accumulation accumulation;
        private final Formula formula;
        private final List<CpuStageContext.Chunk> chunks;

        Step(CpuStageContext context, Accumulation accumulation, Formula formula, List<CpuStageContext.Chunk> chunks) {
            this.context = context;
            this.accumulation = accumulation;
            this.formula = formula;
            this.chunks = chunks;
        }

        /** Runs the reduced loops that follow those whose counters are given. */
        List<Ssa> reduce(List<Ssa> outer, List<Ssa> before) {
            List<Long> rest = Extent.fixed(
                    nest.extentsOf(nest.loops(true).stream().skip(outer.size()).toList()));
            if (rest.isEmpty()) {
                List<Ssa> after = new ArrayList<>();
                chunks.forEach(chunk -> after.add(add(before.get(after.size()), atTerm(chunk, outer))));
                return after;
            }
            Ir ir = context.ir();
            BiFunction<Ssa, List<Ssa>, List<Ssa>> body = (counter, carried) ->
                    reduce(Stream.concat(outer.stream(), Stream.of(counter)).toList(), carried);
            if (Extent.product(Extent.listOf(rest)).fixed() * chunks.size() * formula.cost() > MAX_UNROLLED_TERMS) {
                return ir.loop(ir.constant(0), ir.constant(rest.getFirst()), ir.constant(1), before, body);
            }
            List<Ssa> carried = before;
            for (long counter = 0; counter < rest.getFirst(); counter++) {
                carried = body.apply(ir.constant(counter), carried);
            }
            return carried;
        }

        private Ssa add(Ssa total, CpuStageContext.Chunk chunk) {
            if (function == ScalarOp.ADD
                    && formula.terms().getLast() instanceof Formula.Apply product
                    && product.function() == ScalarOp.MULTIPLY) {
                List<Ssa> factors = product.operands().stream()
                        .map(factor -> context.evaluate(formula.computing(factor), chunk))
                        .toList();
                return context.ir().multiplyAdd(factors.getFirst(), factors.getLast(), total);
            }
            return accumulation.combine(total, accumulation.term(context.evaluate(formula, chunk)));
        }
    }
}
