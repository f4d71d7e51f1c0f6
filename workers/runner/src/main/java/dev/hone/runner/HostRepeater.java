package dev.hone.runner;

import dev.hone.model.Cache;
import dev.hone.runner.driver.Native;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.foreign.ValueLayout;
import java.util.List;
import java.util.function.LongUnaryOperator;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * Calls kernels in the support library's native loops. What a kernel both needs and changes is put back before
 * every call, while the clock is stopped. For a cold cache, all buffers are then flushed from every cache.
 */
final class HostRepeater implements Repeater {
    private static final Native REPEAT = Native.any(Native.type("l(pppl)"));
    private static final Native REPEAT_RESTORING = Native.any(Native.type("l(ppplplpl)"));

    /** Bounds the time between calls, where many scattered parts of a buffer change. */
    static final int MAX_RESTORED_PARTS = 1 << 14;

    private final List<LongUnaryOperator> kernels;
    private long untimedNanos;

    HostRepeater(
            SymbolLookup support,
            Arena arena,
            List<MemorySegment> entries,
            Buffers buffers,
            List<Buffers.Restoration> restorations,
            long scratchBytes,
            Cache cache) {
        MemorySegment scratch = GuardedBuffer.scratch(
                arena,
                scratchBytes,
                InputSet.Placement.AMID,
                buffers.arguments().size());
        MemorySegment arguments = HostKernels.table(arena, buffers.arguments());
        long count = restorations.size();
        MemorySegment copies = arena.allocateFrom(
                ValueLayout.JAVA_LONG,
                restorations.stream()
                        .flatMapToLong(each -> LongStream.of(
                                each.buffer().address(),
                                each.contents().address(),
                                each.buffer().byteSize()))
                        .toArray());
        List<MemorySegment> cold = cache == Cache.COLD
                ? Stream.concat(buffers.arguments().stream(), Stream.of(scratch))
                        .toList()
                : List.of();
        MemorySegment flushes = arena.allocateFrom(
                ValueLayout.JAVA_LONG,
                cold.stream()
                        .flatMapToLong(each -> LongStream.of(each.address(), each.address() + each.byteSize()))
                        .toArray());
        boolean plain = count == 0 && cold.isEmpty();
        MemorySegment loop = support.findOrThrow(plain ? "repeat" : "repeat_restoring");
        kernels = entries.stream()
                .<LongUnaryOperator>map(kernel -> calls -> {
                    if (plain) {
                        return (long) REPEAT.call(loop, kernel, arguments, scratch, calls);
                    }
                    long start = System.nanoTime();
                    long taken = (long) REPEAT_RESTORING.call(
                            loop, kernel, arguments, scratch, calls, copies, count, flushes, cold.size());
                    untimedNanos += System.nanoTime() - start - taken;
                    return taken;
                })
                .toList();
    }

    @Override
    public List<LongUnaryOperator> kernels() {
        return kernels;
    }

    @Override
    public long untimedNanos() {
        return untimedNanos;
    }
}
