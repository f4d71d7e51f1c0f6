package dev.hone.runner;

import dev.hone.model.Cache;
import dev.hone.model.GpuLaunch;
import dev.hone.runner.driver.Card;
import dev.hone.runner.driver.Context;
import dev.hone.runner.driver.DriverException;
import dev.hone.runner.driver.LoadedModule;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;

/** Loads kernels onto a GPU, and runs them there on copies of the host's buffers. */
final class GpuKernels {
    private final Context context;
    private final Map<CompiledKernel.OnGpu, LoadedModule> loaded = new HashMap<>();
    private Arena modules = Arena.ofConfined();

    GpuKernels(Card card) {
        context = new Context(card);
    }

    Context.Memory memory() {
        return context.memory();
    }

    LoadedModule load(CompiledKernel.OnGpu kernel) {
        return loaded.computeIfAbsent(kernel, _ -> {
            try {
                return new LoadedModule(
                        modules, context, Files.readAllBytes(Path.of(kernel.file())), kernel.launches());
            } catch (IOException error) {
                throw new UncheckedIOException(error);
            }
        });
    }

    CallResult call(CompiledKernel.OnGpu kernel, Buffers host, InputSet.Garbage garbage) {
        LoadedModule module = load(kernel);
        try (Arena arena = Arena.ofConfined()) {
            GpuBuffers buffers = new GpuBuffers(arena, context, host, kernel.scratchBytes(), garbage);
            context.run(() -> module.launch(buffers.table()));
            buffers.collect();
            return new CallResult(
                    kernel.launches().stream().anyMatch(GpuLaunch::mayFail) ? buffers.status() : 0, List.of());
        }
    }

    /**
     * Calls a library's function, which gets the device's arguments and a stream. Its kernel has passed on this GPU, byte for
     * byte, so a call that is refused is the driver's doing and must not cost the winner its place.
     */
    CallResult call(BiFunction<List<MemorySegment>, MemorySegment, CallResult> function, Buffers host) {
        try (Arena arena = Arena.ofConfined()) {
            GpuBuffers buffers = new GpuBuffers(arena, context, host, 0, InputSet.Garbage.NOT_A_NUMBER);
            CallResult result = function.apply(buffers.arguments(), MemorySegment.ofAddress(context.stream()));
            context.run(() -> {});
            if (result.status() != 0) {
                throw new DriverException(
                        "the library returned status " + result.status()
                                + " on this GPU; it needs memory pools, which `hone doctor` tests, and room for its scratch memory");
            }
            buffers.collect();
            return result;
        }
    }

    /** @param rounds the inputs that it will be called on, if they are known */
    GpuRepeater repeater(Arena arena, List<CompiledKernel> kernels, Buffers host, List<Fixture> rounds, Cache cache)
            throws IOException {
        List<LoadedModule> timed = kernels.stream()
                .map(kernel -> load((CompiledKernel.OnGpu) kernel))
                .toList();
        return new GpuRepeater(
                arena,
                context,
                timed,
                host,
                Changes.restorations(host, rounds, GpuRepeater.MAX_RESTORED_PARTS),
                CompiledKernel.scratchBytes(kernels),
                cache);
    }

    @SuppressWarnings("MustBeClosedChecker") // The next unload closes it.
    void unload() {
        loaded.clear();
        modules.close();
        modules = Arena.ofConfined();
    }
}
