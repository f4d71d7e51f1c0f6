package dev.hone.runner.driver;

import dev.hone.model.DriverFunction;
import dev.hone.model.Extent;
import dev.hone.model.Failure;
import dev.hone.model.GpuLaunch;
import dev.hone.model.TensorMap;
import dev.hone.model.Usage;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;

/** A kernel on a GPU, whose launches are all known to fit. */
public final class LoadedModule {
    private static final int LOG_BYTES = 2000;

    private final Context context;
    private final Driver driver;
    private final List<GpuLaunch> launches;
    private final List<Long> functions = new ArrayList<>();
    private Usage usage = new Usage(0, 0, 0);

    /** It is unloaded with the arena. Throws a {@link KernelFault} for a kernel that the device cannot take. */
    public LoadedModule(Arena arena, Context context, byte[] image, List<GpuLaunch> launches) {
        this.context = context;
        this.launches = launches;
        driver = context.driver();
        launches.forEach(context.card()::admit);
        // PTX ends with a zero. HIP may read a code object for as long as it is loaded.
        MemorySegment code = arena.allocate(image.length + 1L, 16).copyFrom(MemorySegment.ofArray(image));
        long module = load(arena, code);
        var _ = MemorySegment.NULL.reinterpret(arena, _ -> driver.call(DriverFunction.UNLOAD_MODULE, module));
        for (GpuLaunch launch : launches) {
            long function =
                    driver.readLong(DriverFunction.FIND_FUNCTION, module, arena.allocateFrom(launch.function()));
            fit(function, launch);
            functions.add(function);
        }
    }

    private long load(Arena arena, MemorySegment code) {
        MemorySegment log = arena.allocate(LOG_BYTES + 1);
        try {
            return driver.has(DriverFunction.COMPILE_MODULE)
                    ? driver.readLong(
                            DriverFunction.COMPILE_MODULE,
                            code,
                            2,
                            arena.allocateFrom(
                                    ValueLayout.JAVA_INT, driver.value(Constant.LOG), driver.value(Constant.LOG_SIZE)),
                            arena.allocateFrom(ValueLayout.JAVA_LONG, log.address(), LOG_BYTES))
                    : driver.readLong(DriverFunction.LOAD_MODULE, code);
        } catch (DriverException error) {
            if (Stream.of(Constant.INVALID_CODE, Constant.INVALID_IMAGE, Constant.WRONG_ARCHITECTURE)
                    .anyMatch(refusal -> error.status() == driver.value(refusal))) {
                throw new KernelFault(Failure.Kind.COMPILE, (error.getMessage() + "\n" + log.getString(0)).strip());
            }
            throw error;
        }
    }

    private void fit(long function, GpuLaunch launch) {
        int registers = attribute(function, Constant.FUNCTION_REGISTERS);
        int threads = attribute(function, Constant.FUNCTION_THREADS);
        Card.require(launch.threads(), threads, "threads in a block with " + registers + " registers each");
        if (driver.has(DriverFunction.SET_FUNCTION_ATTRIBUTE)) {
            driver.call(
                    DriverFunction.SET_FUNCTION_ATTRIBUTE,
                    function,
                    driver.value(Constant.FUNCTION_DYNAMIC_SHARED),
                    (int) launch.sharedBytes());
        }
        usage = new Usage(
                Math.max(usage.registers(), registers),
                Math.max(usage.sharedBytes(), launch.sharedBytes()),
                Math.max(usage.spilledBytes(), attribute(function, Constant.FUNCTION_LOCAL)));
    }

    private int attribute(long function, Constant attribute) {
        return driver.readInt(DriverFunction.FUNCTION_ATTRIBUTE, driver.value(attribute), function);
    }

    public Usage usage() {
        return usage;
    }

    public int launchCount() {
        return launches.size();
    }

    /**
     * What one call is given.
     *
     * @param table points to the value of each argument
     * @param sizes the ranged ones, from which the grids and the tensor maps follow
     */
    public record Arguments(MemorySegment table, Function<Extent.Symbol, Long> sizes) {}

    /** Queues each launch. */
    public void launch(Arguments arguments) {
        for (int index = 0; index < launches.size(); index++) {
            launch(index, arguments);
        }
    }

    /** Queues one of them, unless it has no blocks, which a driver would refuse. */
    public void launch(int index, Arguments arguments) {
        GpuLaunch launch = launches.get(index);
        List<Long> grid = launch.gridAt(arguments.sizes);
        if (grid.contains(0L)) {
            return;
        }
        if (launch.maps().isEmpty()) {
            launch(index, grid, arguments.table);
            return;
        }
        try (Arena arena = Arena.ofConfined()) {
            long count = arguments.table.byteSize() / Long.BYTES;
            MemorySegment table = arena.allocate(
                            ValueLayout.ADDRESS, count + launch.maps().size())
                    .copyFrom(arguments.table);
            for (TensorMap map : launch.maps()) {
                table.setAtIndex(ValueLayout.ADDRESS, count++, encode(arena, map, arguments));
            }
            launch(index, grid, table);
        }
    }

    private MemorySegment encode(Arena arena, TensorMap map, Arguments arguments) {
        Function<List<Extent>, MemorySegment> longs = extents -> arena.allocateFrom(
                ValueLayout.JAVA_LONG,
                extents.stream().mapToLong(extent -> extent.at(arguments.sizes)).toArray());
        long start = arguments
                .table
                .getAtIndex(ValueLayout.ADDRESS, map.slot())
                .reinterpret(Long.BYTES)
                .get(ValueLayout.JAVA_LONG, 0);
        MemorySegment encoded = arena.allocate(TensorMap.BYTES, TensorMap.ALIGNMENT);
        List<Object> given = new ArrayList<>(List.of(
                encoded,
                TensorMap.DATA_TYPE,
                map.sizes().size(),
                start + map.offset().at(arguments.sizes),
                longs.apply(map.sizes()),
                longs.apply(map.strides()),
                ints(arena, TensorMap.BOX),
                ints(arena, TensorMap.STEPS)));
        given.addAll(TensorMap.MODES);
        driver.call(DriverFunction.ENCODE_TENSOR_MAP, given.toArray());
        return encoded;
    }

    private static MemorySegment ints(Arena arena, List<Integer> values) {
        return arena.allocateFrom(
                ValueLayout.JAVA_INT,
                values.stream().mapToInt(Integer::intValue).toArray());
    }

    private void launch(int index, List<Long> grid, MemorySegment table) {
        GpuLaunch launch = launches.get(index);
        driver.call(
                DriverFunction.LAUNCH,
                functions.get(index),
                grid.get(0).intValue(),
                grid.get(1).intValue(),
                grid.get(2).intValue(),
                launch.block().get(0).intValue(),
                launch.block().get(1).intValue(),
                launch.block().get(2).intValue(),
                (int) launch.sharedBytes(),
                context.stream(),
                table,
                MemorySegment.NULL);
    }
}
