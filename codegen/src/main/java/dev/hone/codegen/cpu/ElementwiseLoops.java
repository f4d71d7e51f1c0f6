package dev.hone.codegen.cpu;

import dev.hone.codegen.fusion.Nest;
import dev.hone.codegen.mlir.Pointer;
import java.util.List;

/**
 * Computes a formula for each element of the output.
 *
 * @param prefetch how many bytes ahead the sources are fetched, or 0
 */
record ElementwiseLoops(Nest nest, Sweep sweep, Streaming streaming, long prefetch, int parts) implements StageLoops {
    /** Any allocator gives this much, and stores in order fill whole lines whatever their size. */
    private static final int STREAM_ALIGNMENT = 16;

    static ElementwiseLoops choose(Nest nest, Cpu cpu) {
        Sweep sweep = Sweep.choose("map.unroll", 2, nest.extents(), nest.formula(), cpu);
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
                    for (StageFrame.Chunk chunk : chunks) {
                        frame.prefetch(nest.formula(), chunk, prefetch);
                        ahead.forEach(start -> start.plus(frame.position(nest.output(), chunk.counters()))
                                .prefetch());
                        store.put(chunk, frame.evaluate(nest.formula(), chunk));
                    }
                }));
    }
}
