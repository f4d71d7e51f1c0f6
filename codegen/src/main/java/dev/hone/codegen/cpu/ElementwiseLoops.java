package dev.hone.codegen.cpu;

import dev.hone.codegen.fusion.Nest;
import dev.hone.codegen.mlir.Pointer;
import dev.hone.codegen.mlir.Ssa;
import java.util.ArrayList;
import java.util.List;

/**
 * Computes a formula for each element of the output.
 *
 * @param prefetch how many bytes ahead the sources are fetched, or 0
 */
record ElementwiseLoops(Nest nest, Sweep sweep, Streaming streaming, long prefetch, int parts) implements StageLoops {
    /** Any allocator gives this much, and stores in order fill whole lines whatever their size. */
    private static final int STREAM_ALIGNMENT = 16;

    private static final int COSTLY = 16;

    static ElementwiseLoops choose(Nest nest, Cpu cpu) {
        // In short steps, a cheap formula can be several times slower on a caller's buffers than when it was timed.
        long[] unrolls = nest.formula().cost() < COSTLY ? new long[] {4, 8} : new long[] {2, 1, 4, 8};
        Sweep sweep = Sweep.choose("map.unroll", nest.extents(), nest.formula(), cpu, unrolls);
        return new ElementwiseLoops(
                nest,
                sweep,
                Streaming.choose(nest, sweep.lanes(), STREAM_ALIGNMENT, cpu),
                cpu.prefetch(nest),
                cpu.threads(nest.work() / sweep.lanes(), sweep.pieces()));
    }

    @Override
    public void emitPart(StageFrame frame, Share share) {
        emit(frame, share, List.of());
    }

    /** Meanwhile fetches as many elements from each place {@code ahead} as it computes. */
    void emit(StageFrame frame, Share share, List<Pointer> ahead) {
        streaming.emit(
                frame,
                nest,
                store -> sweep.run(frame, share, chunks -> {
                    List<Ssa> values = new ArrayList<>();
                    for (StageFrame.Chunk chunk : chunks) {
                        frame.prefetch(nest.formula(), chunk, prefetch);
                        ahead.forEach(start -> start.plus(frame.position(nest.output(), chunk.counters()))
                                .prefetch());
                        values.add(frame.evaluate(nest.formula(), chunk));
                    }
                    // Stores come last. A load waits for an earlier store whose address ends in the same bits, as
                    // happens at every step when the result was allocated right after a source.
                    for (int index = 0; index < chunks.size(); index++) {
                        store.put(chunks.get(index), values.get(index));
                    }
                }));
    }
}
