package dev.hone.tuner.driver;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import com.google.common.primitives.Ints;
import dev.hone.model.Extent;
import dev.hone.model.GpuCode;
import dev.hone.model.GpuLaunch;
import dev.hone.model.Scalar;
import dev.hone.model.Signature;
import dev.hone.model.Tensor;
import dev.hone.model.TensorMap;
import dev.hone.model.TensorType;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.stream.Stream;

/** A context of the CUDA double in this process. It is new, so that one test's fault stays with that test. */
final class DoubleContext implements AutoCloseable {
    private static final SymbolLookup LIBRARY =
            SymbolLookup.libraryLookup(DriverDouble.directory().resolve("libcuda.so.1"), Arena.global());
    private static final Map<String, MethodHandle> FUNCTIONS = new ConcurrentHashMap<>();
    private static final int MAX_DYNAMIC_SHARED_SIZE_BYTES = 8;

    private final Arena arena = Arena.ofConfined();
    private final long context;

    DoubleContext() {
        call("cuInit", 0);
        context = fetch("cuCtxCreate_v2", 0, 0);
    }

    DriverDouble.Ran run(String ptx, GpuCode code, Signature signature, List<Tensor> inputs) {
        long module = load(ptx);
        Iterator<Tensor> given = inputs.iterator();
        List<MemorySegment> values = new ArrayList<>();
        Map<String, MemorySegment> scalars = new HashMap<>();
        for (Signature.Parameter parameter : signature.parameters()) {
            if (parameter.isScalar()) {
                values.add(arena.allocateFrom(JAVA_BYTE, given.next().bytes()));
                scalars.put(parameter.name(), values.getLast());
                continue;
            }
            long buffer = allocate(parameter.type().bytes());
            if (parameter.role().isInput()) {
                upload(buffer, given.next().bytes());
            } else {
                parameter.fill().ifPresent(value -> upload(buffer, filled(parameter.type(), value)));
            }
            values.add(arena.allocateFrom(JAVA_LONG, buffer));
        }
        long scratch = code.scratchBytes() == 0 ? 0 : allocate(code.scratchBytes());
        values.add(arena.allocateFrom(JAVA_LONG, scratch));
        boolean mayFail = code.launches().stream().anyMatch(GpuLaunch::mayFail);
        if (mayFail) {
            upload(scratch, new byte[Integer.BYTES]);
        }
        for (GpuLaunch launch : code.launches()) {
            Function<Extent.Symbol, Long> sizes =
                    size -> scalars.get(size.name()).get(JAVA_LONG_UNALIGNED, 0);
            List<Long> grid = launch.gridAt(sizes);
            if (!grid.contains(0L)) {
                List<MemorySegment> all = new ArrayList<>(values);
                launch.maps()
                        .forEach(map ->
                                all.add(encode(map, values.get(map.slot()).get(JAVA_LONG, 0), sizes)));
                launch(module, launch, grid, all);
            }
        }
        call("cuCtxSynchronize");
        List<Tensor> outputs = new ArrayList<>();
        for (int index = 0; index < signature.parameters().size(); index++) {
            Signature.Parameter parameter = signature.parameters().get(index);
            if (parameter.role().isOutput()) {
                MemorySegment contents = download(
                        values.get(index).get(JAVA_LONG, 0), parameter.type().bytes());
                outputs.add(new Tensor(parameter.type(), contents.toArray(JAVA_BYTE)));
            }
        }
        return new DriverDouble.Ran(
                outputs, mayFail ? download(scratch, Integer.BYTES).get(JAVA_INT, 0) : 0);
    }

    private MemorySegment encode(TensorMap map, long argument, Function<Extent.Symbol, Long> sizes) {
        MemorySegment encoded = arena.allocate(TensorMap.BYTES, TensorMap.ALIGNMENT);
        List<Object> arguments = new ArrayList<>(List.of(
                encoded,
                TensorMap.DATA_TYPE,
                map.sizes().size(),
                argument + map.offset().at(sizes)));
        for (List<Extent> extents : List.of(map.sizes(), map.strides())) {
            arguments.add(arena.allocateFrom(
                    JAVA_LONG,
                    extents.stream().mapToLong(extent -> extent.at(sizes)).toArray()));
        }
        Stream.of(TensorMap.BOX, TensorMap.STEPS)
                .forEach(each -> arguments.add(arena.allocateFrom(JAVA_INT, Ints.toArray(each))));
        arguments.addAll(TensorMap.MODES);
        call("cuTensorMapEncodeTiled", arguments.toArray());
        return encoded;
    }

    long load(String ptx) {
        return fetch("cuModuleLoadData", arena.allocateFrom(ptx));
    }

    private void launch(long module, GpuLaunch launch, List<Long> grid, List<MemorySegment> values) {
        long function = fetch("cuModuleGetFunction", module, arena.allocateFrom(launch.function()));
        call("cuFuncSetAttribute", function, MAX_DYNAMIC_SHARED_SIZE_BYTES, Math.toIntExact(launch.sharedBytes()));
        List<Object> arguments = new ArrayList<>(List.of(function));
        Stream.of(grid, launch.block(), List.of(launch.sharedBytes()))
                .flatMap(List::stream)
                .forEach(size -> arguments.add(Math.toIntExact(size)));
        long[] table = values.stream().mapToLong(MemorySegment::address).toArray();
        arguments.addAll(List.of(0L, arena.allocateFrom(JAVA_LONG, table), 0L));
        call("cuLaunchKernel", arguments.toArray());
    }

    private long allocate(long bytes) {
        return fetch("cuMemAlloc_v2", Math.max(1, bytes));
    }

    private void upload(long buffer, byte[] bytes) {
        call("cuMemcpyHtoD_v2", buffer, arena.allocateFrom(JAVA_BYTE, bytes), (long) bytes.length);
    }

    private MemorySegment download(long buffer, long bytes) {
        MemorySegment contents = arena.allocate(bytes, Long.BYTES);
        call("cuMemcpyDtoH_v2", contents, buffer, bytes);
        return contents;
    }

    private static byte[] filled(TensorType type, Scalar value) {
        Tensor tensor = new Tensor(type, new byte[(int) type.bytes()]);
        tensor.elements().fill(value);
        return tensor.bytes();
    }

    /** Calls a function that answers through its first parameter. */
    long fetch(String name, Object... arguments) {
        MemorySegment answer = arena.allocate(JAVA_LONG);
        call(name, Stream.concat(Stream.of(answer), Stream.of(arguments)).toArray());
        return answer.get(JAVA_LONG, 0);
    }

    void call(String name, Object... arguments) {
        int result = attempt(name, arguments);
        if (result != 0) {
            throw new IllegalStateException(
                    "%s: %s: %s".formatted(name, text("cuGetErrorName", result), text("cuGetErrorString", result)));
        }
    }

    private String text(String function, int result) {
        MemorySegment answer = arena.allocate(ADDRESS);
        attempt(function, result, answer);
        return answer.get(ADDRESS, 0).reinterpret(Integer.MAX_VALUE).getString(0);
    }

    /** Each argument is an Integer, a Long or a MemorySegment. */
    private static int attempt(String name, Object... arguments) {
        MethodHandle function = FUNCTIONS.computeIfAbsent(name, _ -> {
            MemoryLayout[] layouts = Stream.of(arguments)
                    .map(argument -> argument instanceof Integer ? JAVA_INT : JAVA_LONG)
                    .toArray(MemoryLayout[]::new);
            return Linker.nativeLinker()
                    .downcallHandle(LIBRARY.findOrThrow(name), FunctionDescriptor.of(JAVA_INT, layouts));
        });
        try {
            return (int) function.invokeWithArguments(Stream.of(arguments)
                    .map(argument -> argument instanceof MemorySegment memory ? memory.address() : argument)
                    .toList());
        } catch (Throwable e) {
            throw new IllegalStateException(name, e);
        }
    }

    @Override
    public void close() {
        try (arena) {
            call("cuCtxDestroy_v2", context);
        }
    }
}
