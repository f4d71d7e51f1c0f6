package dev.hone.frontend.ave.lowering;

import dev.hone.frontend.ave.form.SimtBuilder;
import dev.hone.frontend.simt.Address;
import dev.hone.frontend.simt.Memory;
import dev.hone.frontend.source.Rejection;
import dev.hone.frontend.source.Span;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Hands out shared and local memory, within limits. */
final class MemoryAllocator {
    static final long DEFAULT_ALIGNMENT = 16;

    /** For each block, and more than any GPU has. */
    private static final long SHARED_LIMIT = 256 << 10;

    /** For each thread. */
    private static final long LOCAL_LIMIT = 64 << 10;

    private static final long TEBIBYTE = 1L << 40;

    private record Site(Span call, long bytes, long alignment) {}

    private final SimtBuilder builder;
    private final Map<Site, Memory> bySite = new HashMap<>();
    private final Map<Memory.Space, Long> used = new EnumMap<>(Memory.Space.class);
    private final List<Memory> handedOut = new ArrayList<>();

    MemoryAllocator(SimtBuilder builder) {
        this.builder = builder;
    }

    /** A call in the source gives the same memory each time, however often its function is inlined. */
    Address at(Span call, String name, Memory.Space space, long bytes, long alignment) {
        return start(
                builder.isReachable()
                        ? bySite.computeIfAbsent(
                                new Site(call, bytes, alignment), _ -> allocate(call, name, space, bytes, alignment))
                        : allocate(call, name, space, bytes, alignment));
    }

    /** Local memory for the copy of a value. */
    Address temporary(Span span, String name, long bytes) {
        return start(allocate(span, name, Memory.Space.LOCAL, bytes, DEFAULT_ALIGNMENT));
    }

    /** Every memory that was asked for, in order, with repetitions. */
    List<Memory> handedOut() {
        return Collections.unmodifiableList(handedOut);
    }

    private Address start(Memory memory) {
        handedOut.add(memory);
        return new Address(memory, SimtBuilder.index(0));
    }

    private Memory allocate(Span span, String name, Memory.Space space, long bytes, long alignment) {
        boolean isShared = space == Memory.Space.SHARED;
        long limit = isShared ? SHARED_LIMIT : LOCAL_LIMIT;
        if (builder.isReachable()) {
            long total = used.getOrDefault(space, 0L) + bytes;
            if (total > limit) {
                throw new Rejection(
                        span,
                        "this brings %s memory to %s, and the limit is %d KiB"
                                .formatted(
                                        isShared ? "a block's shared" : "a thread's local",
                                        total > TEBIBYTE ? "more than 1 TiB" : total + " bytes",
                                        limit >> 10));
            }
            used.put(space, total);
        }
        return new Memory(name, space, bytes, alignment);
    }
}
