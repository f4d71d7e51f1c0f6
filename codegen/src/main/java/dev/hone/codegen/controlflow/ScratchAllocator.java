package dev.hone.codegen.controlflow;

import java.util.Map;
import java.util.TreeMap;

/** Hands out ranges of a kernel's scratch memory at compile time, first fit. */
public final class ScratchAllocator {
    private final TreeMap<Long, Long> endByStart = new TreeMap<>();
    private final long alignment;
    private long size;

    public ScratchAllocator(long alignment) {
        this.alignment = alignment;
    }

    public long allocate(long bytes) {
        long length = Math.ceilDiv(Math.max(bytes, 1), alignment) * alignment;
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

    public void release(long start) {
        endByStart.remove(start);
    }

    /** The most that was in use at once. */
    public long size() {
        return size;
    }
}
