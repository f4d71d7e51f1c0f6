package dev.hone.codegen.schedule.cpu;

import dev.hone.codegen.ir.Formula;
import dev.hone.codegen.ir.LoopNest;
import dev.hone.codegen.ir.Reducer;
import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Ssa;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A reduction that carries several fields. Threads take whole results, and each lane reduces its share of a result's terms.
 *
 * @param fields over the kept loops and then the reduced ones
 */
record TupleReduction(Reducer.Tuple reducer, LoopNest nest, List<Formula> fields, int lanes, int parts)
        implements StageLoops {
    static TupleReduction choose(Reducer.Tuple reducer, LoopNest nest, CpuOptions cpu) {
        List<Integer> order = Stream.concat(nest.loops(false).stream(), nest.loops(true).stream())
                .toList();
        List<Formula> fields = reducer.fields(nest.formula().keeping(order));
        int lanes = cpu.lanes(fields, nest.extents().get(order.getLast()));
        return new TupleReduction(reducer, nest, fields, lanes, cpu.threads(nest.work() / lanes, nest.results()));
    }

    @Override
    public void emitPart(CpuStageContext context, WorkShare share) {
        Ir ir = context.ir();
        WorkShare.Range results = share.of(nest.results());
        results.each(ir, 1, result -> {
            List<Ssa> tuple = reduceInLanes(context, context.unflatten(result, nest.extentsOf(nest.loops(false))));
            for (int half = lanes / 2; half > 0; half /= 2) {
                tuple = combine(context, lanesOf(ir, tuple, 0, half), lanesOf(ir, tuple, half, half));
            }
            Ssa value = context.evaluate(reducer.finish(), CpuStageContext.Chunk.anywhere(1), reducer.arguments(tuple));
            context.store(context.output(), result, value);
        });
    }

    private List<Ssa> reduceInLanes(CpuStageContext context, List<Ssa> kept) {
        Ir ir = context.ir();
        List<Ssa> identity = reducer.identity().stream()
                .map(literal -> context.evaluate(new Formula(List.of(literal)), CpuStageContext.Chunk.anywhere(lanes)))
                .toList();
        return new VectorLoops(nest.extentsOf(nest.loops(true)), lanes, 1)
                .run(context, WorkShare.whole(ir), identity, (_, _) -> SumLoop.UNCUT, (chunks, before) -> {
                    CpuStageContext.Chunk along = chunks.getFirst();
                    CpuStageContext.Chunk chunk = along.at(Stream.concat(kept.stream(), along.counters().stream())
                            .toList());
                    List<Ssa> terms = new ArrayList<>();
                    fields.forEach(field -> terms.add(
                            context.masked(chunk, context.evaluate(field, chunk), identity.get(terms.size()))));
                    return combine(context, before, terms);
                });
    }

    private List<Ssa> combine(CpuStageContext context, List<Ssa> first, List<Ssa> second) {
        List<Ssa> both = Stream.concat(first.stream(), second.stream()).toList();
        return reducer.combine().stream()
                .map(field -> context.evaluate(
                        field,
                        CpuStageContext.Chunk.anywhere(both.getFirst().type().lanes()),
                        reducer.arguments(both)))
                .toList();
    }

    private static List<Ssa> lanesOf(Ir ir, List<Ssa> tuple, int first, int count) {
        List<Integer> picked = IntStream.range(first, first + count).boxed().toList();
        return tuple.stream()
                .map(field -> count == 1 ? ir.extract(field, first) : ir.shuffle(field, field, picked))
                .toList();
    }
}
