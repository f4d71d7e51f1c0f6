package dev.hone.codegen.schedule.cpu;

import com.google.common.collect.Lists;
import dev.hone.codegen.ir.Index;
import dev.hone.codegen.ir.LoopNest;
import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.numerics.BlockedSum;
import dev.hone.codegen.numerics.Buffer;
import dev.hone.codegen.schedule.Knobs;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.model.Extent;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;

/**
 * A scan across the innermost loop, so that each lane has a line of its own. Terms are taken a block at a time, as in a
 * {@link ColumnReduction}, and the sums wait in the workspace between blocks. Threads take a share of the lines.
 *
 * @param scanned the number of that loop
 * @param vectors over the other loops
 */
record ColumnScan(LoopNest nest, int scanned, VectorLoops vectors, long block, long prefetch, Extent parts)
        implements StageLoops {
    static ColumnScan choose(LoopNest nest, int scanned, CpuOptions cpu) {
        List<Extent> others = new ArrayList<>(nest.extents());
        long length = others.remove(scanned).max();
        VectorLoops vectors = VectorLoops.choose(Knobs.REDUCE_UNROLL, others, nest.formula(), cpu, 4, 1, 2, 8);
        // Where one step spans the innermost loop, the longest block reads memory in order too.
        long usual = others.getLast().typical() <= (long) vectors.lanes() * vectors.unroll() ? 1024 : 8;
        long block = cpu.choices()
                .count(Knobs.REDUCE_BLOCK, Math.min(length, BlockedSum.MAX_UNCUT), usual, 1, 2, 4, 8, 16, 64, 1024);
        Extent parts = cpu.threads(nest, nest.work() / vectors.lanes(), vectors.pieces());
        return new ColumnScan(nest, scanned, vectors, block, cpu.prefetch(nest), parts);
    }

    private Extent length() {
        return nest.extents().get(scanned);
    }

    private int fields() {
        return RunningSums.fieldCount(nest, length().max());
    }

    /** One copy for each field. */
    private PartialResults waiting() {
        return new PartialResults(
                ScalarOp.ADD,
                nest.formula().type(),
                Extent.product(vectors.extents()),
                Extent.of(block < length().max() ? fields() : 0),
                0);
    }

    @Override
    public long workspaceBytes() {
        return waiting().end();
    }

    @Override
    public void emitPart(CpuStageContext context, WorkShare share) {
        WorkShare.whole(context.ir())
                .of(length())
                .blocks(
                        context.ir(),
                        block,
                        terms -> vectors.run(context, share, lines -> resume(context, lines, terms)));
    }

    private void resume(CpuStageContext context, List<CpuStageContext.Chunk> lines, WorkShare.Range terms) {
        Ir ir = context.ir();
        List<Ssa> zeros = Collections.nCopies(
                lines.size() * fields(),
                context.arithmetic().identity(ScalarOp.ADD, nest.formula().type(), vectors.lanes()));
        if (block >= length().max()) {
            scan(context, lines, terms, zeros);
            return;
        }
        Index layout = Index.rowMajor(vectors.extents());
        List<Buffer> buffers = IntStream.range(0, fields())
                .mapToObj(field -> waiting().copy(context, ir.constant(field)))
                .toList();
        List<Ssa> before = ir.choose(
                ir.compare("eq", terms.from(), 0),
                () -> zeros,
                () -> lines.stream()
                        .flatMap(chunk -> buffers.stream().map(buffer -> context.load(buffer, layout, chunk)))
                        .toList());
        List<List<Ssa>> after = Lists.partition(scan(context, lines, terms, before), fields());
        for (int index = 0; index < lines.size(); index++) {
            List<Ssa> next = new RunningSums(ir, after.get(index)).endRun();
            for (int field = 0; field < fields(); field++) {
                context.store(buffers.get(field), layout, lines.get(index), next.get(field));
            }
        }
    }

    /** Carries the fields of each vector of lines, one vector after another. */
    private List<Ssa> scan(
            CpuStageContext context, List<CpuStageContext.Chunk> lines, WorkShare.Range terms, List<Ssa> initial) {
        Ir ir = context.ir();
        return ir.loop(terms.from(), terms.to(), ir.constant(1), initial, (term, before) -> {
            List<CpuStageContext.Chunk> chunks = lines.stream()
                    .map(chunk -> chunk.at(nest.counters(List.of(scanned), List.of(term), chunk.counters())))
                    .toList();
            List<RunningSums> sums = new ArrayList<>();
            for (List<Ssa> fields : Lists.partition(before, fields())) {
                CpuStageContext.Chunk chunk = chunks.get(sums.size());
                context.prefetch(nest.formula(), chunk, prefetch);
                sums.add(new RunningSums(ir, fields).plus(context.evaluate(nest.formula(), chunk)));
            }
            for (int index = 0; index < chunks.size(); index++) {
                context.store(
                        context.output(),
                        nest.output(),
                        chunks.get(index),
                        sums.get(index).value());
            }
            return sums.stream().flatMap(each -> each.fields().stream()).toList();
        });
    }
}
