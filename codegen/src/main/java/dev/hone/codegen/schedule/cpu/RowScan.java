package dev.hone.codegen.schedule.cpu;

import dev.hone.codegen.ir.LoopNest;
import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.schedule.Knobs;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.model.Extent;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;

/**
 * A scan along the innermost loop. Each vector is scanned by itself, so it waits for those before it only for one
 * addition. Threads take whole rows.
 *
 * <pre>
 * for each vector v of a row: for d in 1, 2, 4, ...: v += v moved up by d lanes
 *                             y = sum + v; sum += the last lane of v
 * </pre>
 */
record RowScan(LoopNest nest, VectorLoops vectors, long prefetch, Extent parts) implements StageLoops {
    static RowScan choose(LoopNest nest, CpuOptions cpu) {
        Extent length = nest.extents().getLast();
        VectorLoops vectors = VectorLoops.choose(Knobs.REDUCE_UNROLL, List.of(length), nest.formula(), cpu, 4, 1, 2, 8);
        return new RowScan(
                nest,
                vectors,
                cpu.prefetch(nest),
                cpu.threads(nest, nest.work() / vectors.lanes(), nest.points().typical() / length.typical()));
    }

    @Override
    public void emitPart(CpuStageContext context, WorkShare share) {
        Ir ir = context.ir();
        List<Extent> rows = nest.extents().subList(0, nest.innermost());
        Ssa zero = context.arithmetic().identity(ScalarOp.ADD, nest.formula().type(), vectors.lanes());
        List<Ssa> start = Collections.nCopies(
                RunningSums.fieldCount(nest, nest.extents().getLast().max() / vectors.lanes()), zero);
        share.of(Extent.product(rows)).each(ir, 1, row -> {
            List<Ssa> outer = context.unflatten(row, rows);
            vectors.run(context, WorkShare.whole(ir), start, (_, _) -> SumLoop.UNCUT, (along, before) -> {
                List<CpuStageContext.Chunk> chunks = along.stream()
                        .map(chunk -> chunk.at(nest.counters(List.of(nest.innermost()), chunk.counters(), outer)))
                        .toList();
                return step(context, chunks, new RunningSums(ir, before), zero);
            });
        });
    }

    /** Lanes past the end of the row need no mask, since they come after every real one. */
    private List<Ssa> step(CpuStageContext context, List<CpuStageContext.Chunk> chunks, RunningSums before, Ssa zero) {
        Ir ir = context.ir();
        int lanes = vectors.lanes();
        chunks.forEach(chunk -> context.prefetch(nest.formula(), chunk, prefetch));
        List<Ssa> scanned = chunks.stream()
                .map(chunk -> scanLanes(ir, context.evaluate(nest.formula(), chunk), zero))
                .toList();
        RunningSums sums = before;
        for (int index = 0; index < chunks.size(); index++) {
            Ssa own = scanned.get(index);
            context.store(
                    context.output(),
                    nest.output(),
                    chunks.get(index),
                    sums.plus(own).value());
            sums = sums.plus(lanes == 1 ? own : ir.shuffle(own, own, Collections.nCopies(lanes, lanes - 1)));
        }
        return sums.endRun();
    }

    private Ssa scanLanes(Ir ir, Ssa terms, Ssa zero) {
        int lanes = vectors.lanes();
        Ssa sums = terms;
        for (int distance = 1; distance < lanes; distance *= 2) {
            List<Integer> movedUp = IntStream.range(lanes - distance, 2 * lanes - distance)
                    .boxed()
                    .toList();
            sums = ir.add(sums, ir.shuffle(zero, sums, movedUp));
        }
        return sums;
    }
}
