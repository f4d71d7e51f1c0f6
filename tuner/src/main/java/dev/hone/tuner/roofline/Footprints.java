package dev.hone.tuner.roofline;

import dev.hone.model.Cache;
import dev.hone.model.CpuDevice;
import dev.hone.model.GpuDevice;
import dev.hone.results.Ceiling;
import dev.hone.results.DeviceKind;

/** Which level of a device's memory a problem runs from, going by its size, and how much a probe of each level reads. */
record Footprints(DeviceKind kind) {
    private static final long MEBIBYTE = 1 << 20;

    /** Workers do not report the size of a third cache, so it is taken to be the usual one. */
    private static final long LEVEL_3_BYTES = 32 * MEBIBYTE;

    /** Preparing a probe's inputs takes longer than timing it. */
    private static final long MAX_BYTES = 128 * MEBIBYTE;

    /** On a GPU the flush leaves the cache full of lines to write back, and a call has a fixed cost, which this outweighs. */
    private static final long GPU_MEMORY_BYTES = 512 * MEBIBYTE;

    Ceiling level(long bytes, Cache cache) {
        if (cache == Cache.COLD) {
            return Ceiling.MEMORY;
        }
        if (bytes <= level2()) {
            return Ceiling.LEVEL_2;
        }
        return !kind.device().isAccelerator() && bytes <= LEVEL_3_BYTES ? Ceiling.LEVEL_3 : Ceiling.MEMORY;
    }

    /** Memory's probe is flushed from the caches before each call, and so need only outweigh the call's own cost. */
    long probeBytes(Ceiling level) {
        if (kind.device().isAccelerator() && level == Ceiling.MEMORY) {
            return GPU_MEMORY_BYTES;
        }
        long bytes = switch (level) {
            case LEVEL_2 -> level2() / 2;
            case LEVEL_3 -> Math.min(3 * level2(), (level2() + LEVEL_3_BYTES) / 2);
            case MEMORY -> 4 * MEBIBYTE * kind.threads();
            case F32, F64 -> throw new IllegalArgumentException(level + " is not a level of memory");
        };
        return Math.min(bytes, MAX_BYTES);
    }

    /** A GPU has one second cache, and a CPU one for each core. */
    private long level2() {
        return switch (kind.device()) {
            case CpuDevice cpu -> cpu.level2Bytes() * kind.threads();
            case GpuDevice gpu -> gpu.level2Bytes();
        };
    }
}
