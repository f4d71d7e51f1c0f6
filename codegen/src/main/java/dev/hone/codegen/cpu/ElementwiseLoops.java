package dev.hone.codegen.cpu;

import dev.hone.codegen.fusion.Nest;

/** Computes a formula for each element of the output. */
record ElementwiseLoops(Nest nest, Sweep sweep, int parts) implements StageLoops {
    static ElementwiseLoops choose(Nest nest, Cpu cpu) {
        Sweep sweep = Sweep.choose("map.unroll", 2, nest.extents(), nest.formula(), cpu);
        return new ElementwiseLoops(nest, sweep, cpu.threads(Cpu.work(nest, sweep.lanes()), sweep.pieces()));
    }

    @Override
    public void emitPart(StageFrame frame, Share share) {
        sweep.run(frame, share, chunks -> {
            for (StageFrame.Chunk chunk : chunks) {
                frame.store(frame.output(), nest.output(), chunk, frame.evaluate(nest.formula(), chunk));
            }
        });
    }
}
