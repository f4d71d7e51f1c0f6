package dev.hone.runner;

import dev.hone.runner.driver.Native;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** The processors on which a thread may run. The threads that it starts inherit them. */
record Affinity(MemorySegment mask) {
    private static final long MASK_BYTES = 1024;
    private static final Native GET = Native.libc("sched_getaffinity", "i(ilp)");
    private static final Native SET = Native.libc("sched_setaffinity", "i(ilp)");

    static Affinity current() {
        MemorySegment mask = Arena.ofAuto().allocate(MASK_BYTES);
        GET.call(0, MASK_BYTES, mask);
        return new Affinity(mask);
    }

    /** Gives it to the calling thread. If the system refuses, the thread keeps its own. */
    void apply() {
        SET.call(0, MASK_BYTES, mask);
    }
}
