package dev.hone.runner;

import dev.hone.model.Cache;
import dev.hone.model.Checked;
import dev.hone.model.ElementType;
import dev.hone.model.Elements;
import dev.hone.runner.driver.Native;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.foreign.ValueLayout;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.LongStream;

/** Loads compiled kernels and calls them. */
final class HostKernels implements AutoCloseable {
    private static final Native ENTRY = Native.any(Native.type("i(pp)"));

    private final Arena libraries = Arena.ofShared();
    private final Map<String, SymbolLookup> loaded = new ConcurrentHashMap<>();
    private final SymbolLookup support;
    private final Consumer<Reply.Progress> progress;

    HostKernels(SymbolLookup support, Consumer<Reply.Progress> progress) {
        this.support = support;
        this.progress = progress;
    }

    /** Does one run of an oracle, which gets the request's whole deadline. */
    <T> T withOwnDeadline(Supplier<T> run) {
        progress.accept(new Reply.Progress(true));
        T result = run.get();
        progress.accept(new Reply.Progress(false));
        return result;
    }

    MemorySegment find(String library, String symbol) {
        return loaded.computeIfAbsent(library, path -> SymbolLookup.libraryLookup(Path.of(path), libraries))
                .findOrThrow(symbol);
    }

    /** Calls a kernel once, on scratch memory that holds nothing it could rely on. Threads may call together. */
    CallResult call(CompiledKernel kernel, List<MemorySegment> arguments, InputSet.Garbage garbage) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment scratch =
                    GuardedBuffer.scratch(arena, kernel.scratchBytes(), InputSet.Placement.AT_END, arguments.size());
            if (garbage.pattern != GuardedBuffer.PATTERN) {
                scratch.fill(garbage.pattern);
            }
            int status = (int) ENTRY.call(entry(kernel), table(arena, arguments), scratch);
            Elements details = new Elements(ElementType.I64, scratch);
            return new CallResult(
                    status,
                    LongStream.range(0, Math.min(Checked.DETAILS, details.count()))
                            .mapToObj(details::bits)
                            .toList());
        }
    }

    private MemorySegment entry(CompiledKernel kernel) {
        return find(kernel.file(), ((CompiledKernel.OnHost) kernel).symbol());
    }

    /** @param rounds the inputs that it will be called on, if they are known */
    Repeater repeater(Arena arena, List<CompiledKernel> kernels, Buffers buffers, List<Fixture> rounds, Cache cache)
            throws IOException {
        List<MemorySegment> entries = kernels.stream().map(this::entry).toList();
        return new HostRepeater(
                support,
                arena,
                entries,
                buffers,
                Changes.restorations(buffers, rounds, HostRepeater.MAX_RESTORED_PARTS),
                CompiledKernel.scratchBytes(kernels),
                cache);
    }

    static MemorySegment table(Arena arena, List<MemorySegment> arguments) {
        MemorySegment table = arena.allocate(ValueLayout.ADDRESS, arguments.size());
        for (int index = 0; index < arguments.size(); index++) {
            table.setAtIndex(ValueLayout.ADDRESS, index, arguments.get(index));
        }
        return table;
    }

    @Override
    public void close() {
        libraries.close();
    }
}
