package dev.hone.runner;

import dev.hone.runner.driver.Native;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** Memory straight from the system, of which a page costs nothing until it is written. */
final class Pages {
    static final int NO_ACCESS = 0;
    static final int READ = 1;
    static final int READ_WRITE = 3;

    private static final int PRIVATE_ANONYMOUS = 0x22;
    private static final int NOT_NEEDED = 4;
    private static final int HUGE_PAGES = 14;

    private static final Native MAP = Native.libc("mmap", "p(pliiil)");
    private static final Native PROTECT = Native.libc("mprotect", "i(pli)");
    private static final Native ADVISE = Native.libc("madvise", "i(pli)");
    private static final Native UNMAP = Native.libc("munmap", "i(pl)");

    private Pages() {}

    static MemorySegment zeros(Arena arena, long bytes) {
        return map(arena, bytes, READ_WRITE);
    }

    static MemorySegment map(Arena arena, long bytes, int access) {
        MemorySegment mapped = (MemorySegment) MAP.call(MemorySegment.NULL, bytes, access, PRIVATE_ANONYMOUS, -1, 0L);
        if (mapped.address() == -1) {
            throw new OutOfMemoryError("cannot map " + bytes + " bytes");
        }
        return mapped.reinterpret(bytes, arena, start -> UNMAP.call(start, bytes));
    }

    static void protect(MemorySegment pages, int access) {
        if ((int) PROTECT.call(pages, pages.byteSize(), access) != 0) {
            throw new OutOfMemoryError("cannot commit " + pages.byteSize() + " bytes");
        }
    }

    static void preferHuge(MemorySegment pages) {
        ADVISE.call(pages, pages.byteSize(), HUGE_PAGES);
    }

    /** Gives back the whole pages of some private memory, whose contents are lost. */
    static void discard(MemorySegment memory) {
        long from = Math.ceilDiv(memory.address(), GuardedBuffer.PAGE) * GuardedBuffer.PAGE;
        long to = (memory.address() + memory.byteSize()) / GuardedBuffer.PAGE * GuardedBuffer.PAGE;
        if (from < to) {
            ADVISE.call(MemorySegment.ofAddress(from), to - from, NOT_NEEDED);
        }
    }
}
