package dev.hone.codegen.schedule.gpu.kernel;

import dev.hone.codegen.schedule.Choices;
import dev.hone.codegen.schedule.Knobs;
import dev.hone.model.Gpu;

/**
 * What a stage's choices rest on.
 *
 * @param warpgroups whether the card has them, and not only the architecture that it is compiled for
 */
public record GpuOptions(
        Gpu gpu, long maxSharedBytes, boolean warpgroups, StorageTypes storage, Choices choices, Mode mode) {
    public enum Mode {
        TUNED,
        /** With no vectors, shuffles or shared memory, so that it fits any device. */
        PLAIN,
        /** In one block, among other steps. */
        SINGLE_BLOCK
    }

    /** For a step that runs in one block, where nothing is tuned. */
    public GpuOptions forSingleBlock() {
        return new GpuOptions(
                gpu,
                maxSharedBytes,
                warpgroups,
                storage,
                Choices.defaults(),
                mode == Mode.PLAIN ? mode : Mode.SINGLE_BLOCK);
    }

    public boolean isPlain() {
        return mode == Mode.PLAIN;
    }

    /** Of a block: a power of two, and whole warps. */
    public int threads() {
        if (mode != Mode.TUNED) {
            return PipelineBuilder.SINGLE_BLOCK_THREADS;
        }
        return (int) Math.max(
                gpu.warp(), Long.highestOneBit(choices.count(Knobs.GPU_THREADS, Gpu.MAX_THREADS, 256, 128, 512)));
    }

    /** Whether a stage may be cut up so that every multiprocessor has work. */
    public boolean spreads() {
        return mode == Mode.TUNED;
    }
}
