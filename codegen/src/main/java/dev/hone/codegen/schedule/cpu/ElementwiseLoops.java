package dev.hone.codegen.schedule.cpu;

import com.google.common.collect.Streams;
import dev.hone.codegen.ir.LoopNest;
import dev.hone.codegen.mlir.Pointer;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.numerics.MathStyle;
import dev.hone.codegen.schedule.Knobs;
import dev.hone.model.Extent;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * Computes a formula for each element of the output.
 *
 * @param interleave how many of a step's vectors are computed together
 * @param prefetch how many bytes ahead the sources are fetched, or 0
 */
record ElementwiseLoops(
        LoopNest nest, VectorLoops vectors, int interleave, NonTemporalStores streaming, long prefetch, Extent parts)
        implements StageLoops {
    /** Any allocator gives this much, and stores in order fill whole lines whatever their size. */
    private static final int STREAM_ALIGNMENT = 16;

    private static final int COSTLY = 16;

    static ElementwiseLoops choose(LoopNest nest, CpuOptions cpu) {
        boolean costly = nest.formula().cost() >= COSTLY;
        // AVX-512's instruction for exp takes vectors of one width only.
        boolean interleaves = costly && MathStyle.of(cpu.device()) != MathStyle.AVX512;
        // In short steps, a cheap formula can be several times slower on a caller's buffers than when it was timed.
        long[] unrolls = costly ? new long[] {interleaves ? 4 : 2, 1, 2, 4, 8} : new long[] {4, 8};
        VectorLoops vectors = VectorLoops.choose(Knobs.MAP_UNROLL, nest.extents(), nest.formula(), cpu, unrolls)
                .mayOverlap(cpu);
        return new ElementwiseLoops(
                nest,
                vectors,
                interleaves ? cpu.choices().choice(Knobs.MAP_INTERLEAVE, 4) : 1,
                NonTemporalStores.choose(nest, vectors.lanes(), STREAM_ALIGNMENT, cpu),
                cpu.prefetch(nest),
                cpu.threads(nest, nest.work() / vectors.lanes(), vectors.pieces()));
    }

    /**
     * Joins whole chunks into wider ones. LLVM splits each operation on those into neighbouring instructions, so that one
     * vector's arithmetic fills the waits in another's. Apart, long formulas overflow the CPU's own window.
     */
    private List<CpuStageContext.Chunk> joined(List<CpuStageContext.Chunk> chunks) {
        int whole = (int) chunks.stream().filter(CpuStageContext.Chunk::isWhole).count();
        List<CpuStageContext.Chunk> joined = new ArrayList<>();
        for (int index = 0; index < chunks.size(); ) {
            CpuStageContext.Chunk first = chunks.get(index);
            int count = Integer.highestOneBit(Math.clamp(whole - index, 1, interleave));
            joined.add(
                    count == 1
                            ? first
                            : new CpuStageContext.Chunk(
                                    first.counters(),
                                    count * first.lanes(),
                                    first.active().times(count)));
            index += count;
        }
        return joined;
    }

    @Override
    public void emitPart(CpuStageContext context, WorkShare share) {
        emit(context, share, List.of());
    }

    /** Meanwhile fetches as many elements from each place {@code ahead} as it computes. */
    void emit(CpuStageContext context, WorkShare share, List<Pointer> ahead) {
        streaming.emit(
                context,
                nest,
                store -> vectors.run(context, share, chunks -> {
                    for (CpuStageContext.Chunk chunk : chunks) {
                        context.prefetch(nest.formula(), chunk, prefetch);
                        ahead.forEach(start -> start.plus(context.evaluate(nest.output(), chunk.counters()))
                                .prefetch());
                    }
                    List<CpuStageContext.Chunk> joined = joined(chunks);
                    List<Ssa> values = context.unpaddedIfPossible(
                            nest.formula(),
                            chunks.getFirst().counters(),
                            Map.of(nest.innermost(), CpuStageContext.Chunk.points(chunks)),
                            formula -> joined.stream()
                                    .map(chunk -> context.evaluate(formula, chunk))
                                    .toList());
                    // Stores come last. A load waits for an earlier store whose address ends in the same bits, as
                    // happens at every step when the result was allocated right after a source. Chunks that overlap
                    // rely on it too.
                    Streams.forEachPair(joined.stream(), values.stream(), store::put);
                }));
    }
}
