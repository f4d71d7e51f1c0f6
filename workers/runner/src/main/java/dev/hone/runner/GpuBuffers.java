package dev.hone.runner;

import dev.hone.model.Extent;
import dev.hone.model.Failure;
import dev.hone.model.Gpu;
import dev.hone.model.Signature;
import dev.hone.runner.driver.Context;
import dev.hone.runner.driver.KernelFault;
import dev.hone.runner.driver.LoadedModule;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/**
 * A copy of a kernel's {@link Buffers} on a GPU, with its scratch memory. A GPU has no guard pages this fine, so each
 * buffer lies between zones of NaNs: a stray read spoils the result, and a stray write is found afterward.
 */
final class GpuBuffers {
    private static final int ZONE = 64 << 10;
    private static final byte PATTERN = (byte) 0xFF;

    private final Arena arena;
    private final Context context;
    private final Buffers host;
    private final long skew;
    private final List<MemorySegment> arguments = new ArrayList<>();
    private final MemorySegment scratch;

    /** Everything on the device lasts as long as the arena. */
    GpuBuffers(Arena arena, Context context, Buffers host, long scratchBytes, InputSet.Garbage garbage) {
        this.arena = arena;
        this.context = context;
        this.host = host;
        // Allocators give 256 bytes of alignment, but a caller need not.
        skew = host.placement() == InputSet.Placement.MISALIGNED ? Gpu.ALIGNMENT : 0;
        for (Signature.Parameter parameter : host.signature().parameters()) {
            MemorySegment contents = host.elements(parameter).memory();
            arguments.add(parameter.isScalar() ? contents : copyOf(contents));
        }
        scratch = scratchBytes == 0 ? MemorySegment.NULL : scratch(scratchBytes, garbage);
    }

    private MemorySegment scratch(long bytes, InputSet.Garbage garbage) {
        try {
            MemorySegment memory = guarded(bytes);
            context.fill(memory.address(), bytes, garbage.pattern);
            context.fill(memory.address(), Integer.BYTES, (byte) 0);
            return memory;
        } catch (OutOfMemoryError _) {
            throw new KernelFault(
                    Failure.Kind.UNFIT, "the GPU has no room for its " + bytes + " bytes of scratch memory");
        }
    }

    /** The segment has a device address, and must not be read here. */
    MemorySegment copyOf(MemorySegment contents) {
        MemorySegment memory = guarded(contents.byteSize());
        context.upload(memory.address(), contents);
        return memory;
    }

    private MemorySegment guarded(long bytes) {
        long start = context.allocate(arena, skew + bytes + 2 * ZONE) + skew + ZONE;
        context.fill(start - ZONE, ZONE, PATTERN);
        context.fill(start + bytes, ZONE, PATTERN);
        return MemorySegment.ofAddress(start).reinterpret(bytes);
    }

    /** The device's address for a part of one of the host's buffers. */
    long onDevice(MemorySegment part) {
        List<MemorySegment> onHost = host.arguments();
        int index = IntStream.range(0, onHost.size())
                .filter(each -> onHost.get(each).asOverlappingSlice(part).isPresent())
                .findFirst()
                .orElseThrow();
        return arguments.get(index).address()
                + part.address()
                - onHost.get(index).address();
    }

    /** A scalar is read from the host at each launch. */
    void reload(Signature.Parameter input) {
        if (!input.isScalar()) {
            context.upload(
                    arguments.get(host.signature().parameters().indexOf(input)).address(),
                    host.elements(input).memory());
        }
    }

    /** A device pointer for each buffer, and a host pointer for each scalar. */
    List<MemorySegment> arguments() {
        return arguments;
    }

    /** What a launch takes: a pointer to the value of each argument, and then to that of the scratch pointer. */
    LoadedModule.Arguments table() {
        List<MemorySegment> values = new ArrayList<>();
        for (Signature.Parameter parameter : host.signature().parameters()) {
            MemorySegment argument = arguments.get(values.size());
            values.add(parameter.isScalar() ? argument : arena.allocateFrom(ValueLayout.ADDRESS, argument));
        }
        values.add(arena.allocateFrom(ValueLayout.ADDRESS, scratch));
        return new LoadedModule.Arguments(HostKernels.table(arena, values), this::size);
    }

    private long size(Extent.Symbol symbol) {
        return host.signature().parameters().reversed().stream()
                .filter(parameter -> parameter.name().equals(symbol.name()))
                .map(parameter -> host.elements(parameter).integer(0))
                .findFirst()
                .orElseThrow();
    }

    /** Of a kernel with run-time checks that has finished. */
    int status() {
        MemorySegment word = arena.allocate(ValueLayout.JAVA_INT);
        context.download(word, scratch.address());
        return word.get(ValueLayout.JAVA_INT, 0);
    }

    /** Brings the written buffers back, and throws a {@link KernelFault} if anything else was written. */
    void collect() {
        MemorySegment intact = arena.allocate(ZONE).fill(PATTERN);
        for (int index = 0; index < arguments.size(); index++) {
            Signature.Parameter parameter = host.signature().parameters().get(index);
            if (parameter.isScalar()) {
                continue;
            }
            MemorySegment buffer = arguments.get(index);
            MemorySegment contents = host.elements(parameter).memory();
            requireZones(buffer, intact, parameter.name());
            if (parameter.role().isWritten()) {
                context.download(contents, buffer.address());
            } else {
                requireSame(buffer.address(), contents, "it wrote to its input " + parameter.name());
            }
        }
        if (scratch.address() != 0) {
            requireZones(scratch, intact, "its scratch memory");
        }
    }

    private void requireZones(MemorySegment buffer, MemorySegment intact, String name) {
        requireSame(buffer.address() - ZONE, intact, "it wrote outside " + name);
        requireSame(buffer.address() + buffer.byteSize(), intact, "it wrote outside " + name);
    }

    private void requireSame(long address, MemorySegment expected, String fault) {
        try (Arena temporary = Arena.ofConfined()) {
            MemorySegment found = temporary.allocate(expected.byteSize());
            context.download(found, address);
            if (found.mismatch(expected) >= 0) {
                throw new KernelFault(Failure.Kind.CRASH, fault);
            }
        }
    }
}
