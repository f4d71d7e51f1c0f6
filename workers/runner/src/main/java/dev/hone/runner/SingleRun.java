package dev.hone.runner;

import dev.hone.model.Contents;
import dev.hone.model.Domain;
import dev.hone.model.ElementType;
import dev.hone.model.Elements;
import dev.hone.model.Failure;
import dev.hone.model.Role;
import dev.hone.model.Signature;
import dev.hone.model.Tensor;
import dev.hone.model.TensorType;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Runs a kernel once, on the user's own inputs. */
public record SingleRun(Request.Run request, Consumer<Reply> printer) {
    private static final FunctionDescriptor PRINT =
            FunctionDescriptor.ofVoid(ValueLayout.JAVA_INT, ValueLayout.ADDRESS);

    /** The first of the checker's random inputs, for the argument at a position. */
    public static Tensor seeded(TensorType type, Contents contents, Domain domain, int position) {
        Tensor tensor = new Tensor(type, new byte[Math.toIntExact(type.bytes())]);
        SplittableRandom random = new SplittableRandom(InputSet.RANDOM.seed);
        SplittableRandom own =
                Stream.generate(random::split).skip(position).findFirst().orElseThrow();
        domain.weightBound()
                .filter(_ -> type.element().isFloat())
                .map(Recipe::ofWeight)
                .orElse(Recipe.fallbacks(InputSet.RANDOM).getFirst())
                .fill(tensor.elements(), contents, InputSet.RANDOM, own);
        return tensor;
    }

    Reply run(HostKernels hostKernels, Supplier<GpuKernels> gpu) throws ReflectiveOperationException, IOException {
        try (Arena arena = Arena.ofConfined()) {
            Buffers buffers = new Buffers(
                    arena,
                    request.signature(),
                    request.inputs().stream().map(Tensor::elements).toList(),
                    InputSet.Placement.AT_END);
            CallResult result = request.kernel() instanceof CompiledKernel.OnGpu kernel
                    ? onGpu(gpu.get(), kernel, buffers)
                    : onHost(hostKernels, arena, buffers);
            List<Tensor> outputs = request.signature().having(Role::isWritten).stream()
                    .map(written ->
                            copy(written.type(), buffers.elements(written).memory()))
                    .toList();
            return buffers.overrun()
                    .<Reply>map(overrun -> new Reply.Failed(new Failure(Failure.Kind.CRASH, overrun)))
                    .orElseGet(() -> new Reply.Ran(result, outputs));
        }
    }

    /** Buffers on which to time the run, which put back between calls only what it changed to give its outputs. */
    Buffers forRepeats(Arena arena, List<Tensor> outputs) {
        Signature signature = request.signature();
        List<Elements> inputs = request.inputs().stream().map(Tensor::elements).toList();
        Buffers buffers = new Buffers(arena, signature, inputs, InputSet.Placement.AMID);
        Iterator<Tensor> output = outputs.iterator();
        for (Signature.Parameter parameter : signature.having(Role::isWritten)) {
            buffers.restoreOnly(
                    parameter,
                    Changes.between(buffers.elements(parameter), output.next().elements()));
        }
        return buffers;
    }

    private CallResult onHost(HostKernels hostKernels, Arena arena, Buffers buffers)
            throws ReflectiveOperationException {
        List<MemorySegment> arguments = new ArrayList<>(buffers.arguments());
        MethodHandle print = MethodHandles.lookup().bind(this, "print", PRINT.toMethodType());
        arguments.add(Linker.nativeLinker().upcallStub(print, PRINT, arena));
        return hostKernels.call(request.kernel(), arguments, InputSet.Garbage.NOT_A_NUMBER);
    }

    /** The driver formats what a kernel prints, so it is passed on as bytes of text. */
    private CallResult onGpu(GpuKernels gpu, CompiledKernel.OnGpu kernel, Buffers buffers) throws IOException {
        AtomicReference<CallResult> result = new AtomicReference<>();
        byte[] text =
                StandardOutput.capture(() -> result.set(gpu.call(kernel, buffers, InputSet.Garbage.NOT_A_NUMBER)));
        if (text.length > 0) {
            printer.accept(new Reply.Printed(new Tensor(TensorType.of(ElementType.U8, text.length), text)));
        }
        return Objects.requireNonNull(result.get());
    }

    /** Called by the kernel. */
    void print(int statement, MemorySegment address) {
        TensorType type = request.printed().get(statement);
        printer.accept(new Reply.Printed(copy(type, address.reinterpret(type.bytes()))));
    }

    private static Tensor copy(TensorType type, MemorySegment memory) {
        return new Tensor(type, memory.toArray(ValueLayout.JAVA_BYTE));
    }
}
