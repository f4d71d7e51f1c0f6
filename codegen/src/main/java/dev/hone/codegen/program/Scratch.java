package dev.hone.codegen.program;

import dev.hone.model.Code;
import java.util.Map;
import java.util.TreeMap;

/** Hands out ranges of a kernel's scratch memory at compile time, first fit. */
final class Scratch {
    private final TreeMap<Long, Long> endByStart = new TreeMap<>();
    private long size;

    long allocate(long bytes) {
        long length = Math.ceilDiv(Math.max(bytes, 1), Code.SCRATCH_ALIGNMENT) * Code.SCRATCH_ALIGNMENT;
        long start = 0;
        for (Map.Entry<Long, Long> taken : endByStart.entrySet()) {
            if (taken.getKey() - start >= length) {
                break;
            }
            start = taken.getValue();
        }
        endByStart.put(start, start + length);
        size = Math.max(size, start + length);
        return start;
    }

    void release(long start) {
        endByStart.remove(start);
    }

    /** The most that was in use at once. */
    long size() {
        return size;
    }
}
