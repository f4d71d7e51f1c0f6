package dev.hone.runner;

import static java.util.Objects.requireNonNull;

import dev.hone.model.ElementType;
import dev.hone.model.Elements;
import dev.hone.model.Role;
import dev.hone.model.Signature;
import dev.hone.model.TensorType;
import dev.hone.runner.driver.Context;
import dev.hone.runner.driver.DriverException;
import dev.hone.runner.driver.KernelFault;
import dev.hone.runner.driver.LoadedModule;
import java.io.IOException;
import java.io.Serializable;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Tries on one card each part of the driver that tuning or an exported library needs. The kernel must compute
 * {@code x + x} for one vector of {@link #ELEMENTS} floats. The runner is of no further use afterward, so nothing but pooled
 * memory is given back.
 */
public final class SmokeTest {
    public static final int ELEMENTS = 256;

    private static final TensorType VECTOR = TensorType.of(ElementType.F32, ELEMENTS);
    private static final long HOLD_MICROS = 1000;

    public enum Status {
        PASSED,
        FAILED,
        SKIPPED
    }

    /** The detail says why a step failed or was skipped. */
    public record Step(String name, Status status, String detail) implements Serializable {}

    private final Request.SmokeTest request;
    private final Arena arena = Arena.global();
    private final Elements input = Buffers.allocate(arena, VECTOR);
    private final List<Step> steps = new ArrayList<>();
    private @Nullable LoadedModule module;
    private @Nullable GpuBuffers buffers;

    SmokeTest(Request.SmokeTest request) {
        this.request = request;
        for (int index = 0; index < ELEMENTS; index++) {
            input.set(index, index + 1);
        }
    }

    List<Step> run() throws IOException {
        Context context;
        try {
            context = new Context(request.card());
        } catch (DriverException error) {
            String reason = String.valueOf(error.getMessage());
            steps.add(
                    error.meansBusy(request.card().vendor())
                            ? new Step("context", Status.SKIPPED, "another process is using it (" + reason + ")")
                            : new Step("context", Status.FAILED, reason));
            Stream.of("copy", "pool", "load", "launch", "result", "events").forEach(this::skip);
            return steps;
        }
        steps.add(new Step("context", Status.PASSED, ""));
        Signature signature =
                Signature.ofFunction(List.of(new Signature.Parameter("x", VECTOR, Role.IN)), List.of(VECTOR));
        Buffers host = new Buffers(arena, signature, List.of(input), InputSet.Placement.AT_END);
        boolean copied = step("copy", true, () -> copy(context, host));
        step("pool", copied, () -> usePool(context));
        CompiledKernel.OnGpu kernel = request.kernel();
        byte[] image = Files.readAllBytes(Path.of(kernel.file()));
        boolean loaded = step("load", true, () -> module = new LoadedModule(arena, context, image, kernel.launches()));
        boolean launched = step("launch", copied && loaded, () -> context.run(this::launch));
        step("result", launched, () -> compare(host));
        step("events", launched, () -> time(context));
        return steps;
    }

    private boolean step(String name, boolean possible, Runnable action) {
        if (!possible) {
            skip(name);
            return false;
        }
        try {
            action.run();
            steps.add(new Step(name, Status.PASSED, ""));
            return true;
        } catch (DriverException | KernelFault | OutOfMemoryError error) {
            steps.add(new Step(name, Status.FAILED, String.valueOf(error.getMessage())));
            return false;
        }
    }

    private void skip(String name) {
        steps.add(new Step(name, Status.SKIPPED, "it needs an earlier step"));
    }

    private void copy(Context context, Buffers host) {
        buffers = new GpuBuffers(arena, context, host, request.kernel().scratchBytes(), InputSet.Garbage.NOT_A_NUMBER);
        // This reads the input and the guard zones back, and compares them.
        buffers.collect();
    }

    private void usePool(Context context) {
        MemorySegment found = arena.allocate(VECTOR.bytes());
        try (Arena pooled = Arena.ofConfined()) {
            long address = context.allocatePooled(pooled, found.byteSize());
            context.copy(address, requireNonNull(buffers).arguments().getFirst().address(), found.byteSize());
            context.download(found, address);
        }
        if (found.mismatch(input.memory()) >= 0) {
            throw new DriverException("memory from the pool did not keep what was copied to it");
        }
    }

    private void launch() {
        requireNonNull(module).launch(requireNonNull(buffers).table());
    }

    private void compare(Buffers host) {
        requireNonNull(buffers).collect();
        Elements output = host.elements(host.signature().parameters().getLast());
        for (int index = 0; index < ELEMENTS; index++) {
            if (output.get(index) != 2 * input.get(index)) {
                throw new DriverException(
                        "the kernel gave %s for %s + %2$s".formatted(output.get(index), input.get(index)));
            }
        }
    }

    private void time(Context context) {
        long start = System.nanoTime();
        context.run(() -> {
            context.pause(HOLD_MICROS);
            context.startClock();
            launch();
            context.stopClock();
        });
        long wall = System.nanoTime() - start;
        double nanos = context.clockNanos();
        if (!(nanos > 0 && nanos < wall)) {
            throw new DriverException(String.format(
                    Locale.ROOT, "the events are %,.0f ns apart, in work that took %,d ns in all", nanos, wall));
        }
    }
}
