package dev.hone.runner;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongUnaryOperator;

/** Loads compiled kernels and calls them. */
final class Kernels implements AutoCloseable {
    private static final MethodHandle ENTRY =
            Native.handle(ValueLayout.JAVA_INT, ValueLayout.ADDRESS, ValueLayout.ADDRESS);
    private static final MethodHandle REPEAT = Native.handle(
            ValueLayout.JAVA_LONG,
            ValueLayout.ADDRESS,
            ValueLayout.ADDRESS,
            ValueLayout.ADDRESS,
            ValueLayout.JAVA_LONG);

    private final Arena libraries = Arena.ofConfined();
    private final Map<String, SymbolLookup> loaded = new HashMap<>();
    private final MemorySegment repeat;

    /** The support library's {@code repeat} calls a kernel in a native loop, and returns the nanoseconds taken. */
    Kernels(SymbolLookup support) {
        repeat = support.findOrThrow("repeat");
    }

    MemorySegment find(String library, String symbol) {
        return loaded.computeIfAbsent(library, path -> SymbolLookup.libraryLookup(Path.of(path), libraries))
                .findOrThrow(symbol);
    }

    /** Calls a kernel once, on scratch memory that holds nothing it could rely on, and returns its status. */
    int call(Entry entry, List<MemorySegment> arguments) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment scratch =
                    GuardedBuffer.scratch(arena, entry.scratchBytes()).memory();
            return (int) Native.call(ENTRY, find(entry.library(), entry.symbol()), table(arena, arguments), scratch);
        }
    }

    /** For each entry, a function from a number of calls to the nanoseconds that they take. */
    List<LongUnaryOperator> repeaters(Arena arena, List<Entry> entries, List<MemorySegment> arguments) {
        MemorySegment table = table(arena, arguments);
        long scratchBytes =
                entries.stream().mapToLong(Entry::scratchBytes).max().orElseThrow();
        MemorySegment scratch = GuardedBuffer.scratch(arena, scratchBytes).memory();
        return entries.stream()
                .map(entry -> find(entry.library(), entry.symbol()))
                .<LongUnaryOperator>map(
                        kernel -> calls -> (long) Native.call(REPEAT, repeat, kernel, table, scratch, calls))
                .toList();
    }

    private static MemorySegment table(Arena arena, List<MemorySegment> arguments) {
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
