package dev.hone.codegen.schedule.cpu;

import dev.hone.codegen.ir.Formula;
import dev.hone.codegen.ir.Index;
import dev.hone.codegen.ir.LoopNest;
import dev.hone.codegen.ir.Reducer;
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
 *     of the same elements, and LLVM keeps one load of each. The places that are left over go one by one
 */
record WindowReduction(Reducer reducer, LoopNest nest, VectorLoops vectors, int tile, boolean ranked, Extent parts)
        implements StageLoops {
    /** Reduced loops are unrolled, from the innermost on, up to this many of a formula's terms in all. */
    private static final int MAX_UNROLLED_TERMS = 200;

    private static final int MAX_TILE = 8;

    static WindowReduction choose(Reducer reducer, LoopNest nest, CpuOptions cpu) {
        List<Extent> extents = new ArrayList<>(nest.extentsOf(nest.loops(false)));
        Extent places = extents.size() == 1 ? Extent.ONE : extents.get(extents.size() - 2);
        int totals = cpu.device().vectorRegisters() / 2;
        long usual = Math.min(4, Long.highestOneBit(MAX_TILE / tile(places, totals)));
        VectorLoops row = VectorLoops.choose(
                Knobs.REDUCE_UNROLL, List.of(extents.getLast()), nest.fields(), cpu, usual, 1, 2, 4, 8);
        int tile = tile(places, totals / row.unroll());
        if (tile > 1) {
            extents.set(extents.size() - 2, places.ceilDiv(tile));
        }
        VectorLoops vectors = new VectorLoops(List.copyOf(extents), row.lanes(), row.unroll());
        boolean ranked = Accumulation.ranks(cpu.device());
        return new WindowReduction(
                reducer,
                nest,
                vectors,
                tile,
                ranked,
                cpu.threads(nest, nest.work() / vectors.lanes(), vectors.pieces()));
    }

    /** The most places, up to some limit, that leave no remainder. A remainder costs less than a tile of half the limit. */
    private static int tile(Extent places, int max) {
        int limit = (int) Math.max(1, Math.min(places.typical(), Math.min(max, MAX_TILE)));
        return IntStream.rangeClosed(limit / 2 + 1, limit)
                .filter(count -> places.typical() % count == 0)
                .max()
                .orElse(limit);
    }

    @Override
    public void emitPart(CpuStageContext context, WorkShare share) {
        Ir ir = context.ir();
        vectors.run(context, share, row -> {
            if (tile == 1) {
                emitTile(context, row, 1);
                return;
            }
            Ssa first = ir.multiply(row.getFirst().counters().reversed().get(1), tile);
            new TiledAxis(nest.extents().get(placeLoop()), tile).tileAt(ir, first, places -> {
                if (places.is(tile)) {
                    emitTile(context, atPlace(row, first), tile);
                } else {
                    ir.loop(
                            first,
                            ir.apply("arith.addi", first, places),
                            1,
                            place -> emitTile(context, atPlace(row, place), 1));
                }
            });
        });
    }

    /** The last loop but one of the results. */
    private int placeLoop() {
        return nest.loops(false).reversed().get(1);
    }

    /** Computes some vectors at their own place and the next, {@code places} in all. */
    private void emitTile(CpuStageContext context, List<CpuStageContext.Chunk> row, int places) {
        Ir ir = context.ir();
        Accumulation accumulation = new Accumulation(context.arithmetic(), reducer, ranked);
        List<Ssa> zeros = Collections.nCopies(nest.loops(true).size(), ir.constant(0));
        List<CpuStageContext.Chunk> chunks = row.stream()
                .flatMap(chunk -> IntStream.range(0, places)
                        .mapToObj(place -> place == 0 ? chunk : chunk.moved(ir, chunk.loop() - 1, place)))
                .toList();
        Map<Integer, Extent> lengths = new HashMap<>();
        nest.loops(true).forEach(loop -> lengths.put(loop, nest.extents().get(loop)));
        lengths.put(nest.innermost(), CpuStageContext.Chunk.points(row));
        if (places > 1) {
            lengths.put(placeLoop(), Extent.of(places));
        }
        List<Ssa> totals = context.unpaddedIfPossible(
                nest.formula(),
                atTerm(chunks.getFirst(), zeros).counters(),
                lengths,
                formula -> new Step(context, accumulation, formula, chunks, places)
                        .reduce(
                                List.of(),
                                Accumulation.carried(
                                        Collections.nCopies(chunks.size(), accumulation.identity(vectors.lanes())))));
        for (int index = 0; index < chunks.size(); index++) {
            CpuStageContext.Chunk chunk = atTerm(chunks.get(index), zeros);
            Ssa total = accumulation.result(
                    accumulation.held(accumulation.states(totals).get(index)));
            context.store(
                    context.output(),
                    nest.output(),
                    chunk,
                    nest.epilogue()
                            .map(epilogue -> context.evaluate(epilogue, chunk, Map.of(nest.total(), total)))
                            .orElse(total));
        }
    }

    private static List<CpuStageContext.Chunk> atPlace(List<CpuStageContext.Chunk> row, Ssa place) {
        return row.stream()
                .map(chunk -> {
                    List<Ssa> counters = new ArrayList<>(chunk.counters());
                    counters.set(chunk.loop() - 1, place);
                    return chunk.at(counters);
                })
                .toList();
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
        private final int places;

        Step(
                CpuStageContext context,
                Accumulation accumulation,
                Formula formula,
                List<CpuStageContext.Chunk> chunks,
                int places) {
            this.context = context;
            this.accumulation = accumulation;
            this.formula = formula;
            this.chunks = chunks;
            this.places = places;
        }

        /** Runs the reduced loops that follow those whose counters are given. */
        List<Ssa> reduce(List<Ssa> outer, List<Ssa> before) {
            List<Extent> rest =
                    nest.extentsOf(nest.loops(true).stream().skip(outer.size()).toList());
            if (rest.isEmpty()) {
                return Accumulation.carried(IntStream.range(0, chunks.size())
                        .mapToObj(index -> add(accumulation.states(before).get(index), index, outer))
                        .toList());
            }
            Ir ir = context.ir();
            BiFunction<Ssa, List<Ssa>, List<Ssa>> body = (counter, carried) ->
                    reduce(Stream.concat(outer.stream(), Stream.of(counter)).toList(), carried);
            Extent terms = Extent.product(rest);
            if (!terms.isFixed() || terms.fixed() * chunks.size() * formula.cost() > MAX_UNROLLED_TERMS) {
                return ir.loop(ir.constant(0), ir.evaluate(rest.getFirst()), ir.constant(1), before, body);
            }
            List<Ssa> carried = before;
            for (long counter = 0; counter < rest.getFirst().fixed(); counter++) {
                carried = body.apply(ir.constant(counter), carried);
            }
            return carried;
        }

        /**
         * Most places of a tile cannot reach the padding along their loop. LLVM sees that only if the loop is fixed. So for a
         * ranged one, the formula is written over the tile's first place, and its loads then know it themselves.
         */
        private List<Ssa> add(List<Ssa> total, int index, List<Ssa> reduced) {
            if (places == 1 || nest.extents().get(placeLoop()).isFixed()) {
                return add(total, formula, atTerm(chunks.get(index), reduced));
            }
            int place = index % places;
            CpuStageContext.Chunk first = atTerm(chunks.get(index - place), reduced);
            Formula moved = formula.substitute(counter -> {
                if (counter.loop() == placeLoop()) {
                    return Index.of(new Index.Counter(
                                    counter.loop(), counter.extent().minus(places - 1)))
                            .plus(place);
                }
                Ir.Shifted term = context.ir().shifted(first.counters().get(counter.loop()));
                return nest.reduces(counter.loop()) && term.base().isEmpty()
                        ? Index.of(term.offset())
                        : Index.of(counter);
            });
            return add(total, moved, first);
        }

        private List<Ssa> add(List<Ssa> total, Formula term, CpuStageContext.Chunk chunk) {
            if (reducer.isSum()
                    && term.terms().getLast() instanceof Formula.Apply product
                    && product.function() == ScalarOp.MULTIPLY) {
                List<Ssa> factors = product.operands().stream()
                        .map(factor -> context.evaluate(term.computing(factor), chunk))
                        .toList();
                return List.of(context.ir().multiplyAdd(factors.getFirst(), factors.getLast(), total.getFirst()));
            }
            return accumulation.append(
                    total, accumulation.term(context.evaluate(reducer.enter(term, nest.position()), chunk)));
        }
    }
}
