package dev.hone.runner.driver;

import dev.hone.model.DriverFunction;
import dev.hone.model.Failure;
import dev.hone.model.Gpu;
import dev.hone.model.GpuLaunch;
import java.io.Serializable;
import java.lang.foreign.ValueLayout;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.ToIntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * One GPU, as its driver describes it.
 *
 * @param ordinal its number among those that the process can see
 * @param bus its PCI address, which the MIG instances of one card share
 * @param uuid in hexadecimal. AMD's cards may have none, or one for all their partitions
 * @param architecture such as {@code sm_89} or {@code gfx90a}
 */
public record Card(
        Gpu.Vendor vendor,
        int ordinal,
        String bus,
        String uuid,
        String name,
        String architecture,
        int driverVersion,
        int multiprocessors,
        long level2Bytes,
        Limits limits)
        implements Serializable {
    /** The size of HIP's {@code hipDeviceProp_tR0600}, and the offset of its {@code gcnArchName}. */
    static final int PROPERTIES_BYTES = 1472;

    static final int ARCHITECTURE_OFFSET = 1160;

    private static final int UUID_BYTES = 16;
    private static final int MIN_CUDA_VERSION = 12_000;
    private static final int MIN_HIP_VERSION = 60_000_000;

    /** What one block may have, and the largest sizes along x, y and z. */
    public record Limits(int threads, long sharedBytes, List<Long> block, List<Long> grid) implements Serializable {}

    /** Throws a {@link DriverException} if there is no driver that works. */
    public static List<Card> survey(Gpu.Vendor vendor) {
        try {
            Driver driver = new Driver(vendor);
            requireRecent(driver);
            return IntStream.range(0, driver.readInt(DriverFunction.COUNT))
                    .mapToObj(ordinal -> describe(driver, ordinal))
                    .toList();
        } catch (DriverException error) {
            if (error.status() == Constant.NO_DEVICE.value(vendor)) {
                return List.of();
            }
            throw error;
        }
    }

    /** An older driver may run kernels, and then lack what the exported library calls. */
    private static void requireRecent(Driver driver) {
        int version = driver.readInt(DriverFunction.VERSION);
        Optional<String> refusal = switch (driver.vendor()) {
            case CUDA ->
                Optional.of("the driver supports CUDA %d.%d, and Hone needs CUDA 12 or later; upgrade the driver"
                                .formatted(version / 1000, version % 1000 / 10))
                        .filter(_ -> version < MIN_CUDA_VERSION);
            case HIP ->
                Optional.of("the HIP runtime is version %d.%d, and Hone needs ROCm 6 or later; upgrade it"
                                .formatted(version / 10_000_000, version / 100_000 % 100))
                        .filter(_ -> version < MIN_HIP_VERSION);
        };
        if (refusal.isPresent()) {
            throw new DriverException(refusal.get());
        }
    }

    private static Card describe(Driver driver, int ordinal) {
        int device = driver.readInt(DriverFunction.DEVICE, ordinal);
        ToIntFunction<Constant> attribute =
                which -> driver.readInt(DriverFunction.ATTRIBUTE, driver.value(which), device);
        // HIP adds modes to the name, as in gfx90a:sramecc+:xnack-, and the code suits them all.
        String architecture = switch (driver.vendor()) {
            case CUDA -> "sm_" + attribute.applyAsInt(Constant.MAJOR) + attribute.applyAsInt(Constant.MINOR);
            case HIP ->
                driver.read(DriverFunction.PROPERTIES, PROPERTIES_BYTES, device)
                        .getString(ARCHITECTURE_OFFSET)
                        .replaceFirst(":.*", "");
        };
        return new Card(
                driver.vendor(),
                ordinal,
                driver.readText(DriverFunction.BUS, device),
                HexFormat.of()
                        .formatHex(driver.read(DriverFunction.UUID, UUID_BYTES, device)
                                .toArray(ValueLayout.JAVA_BYTE)),
                driver.readText(DriverFunction.NAME, device),
                architecture,
                driver.readInt(DriverFunction.VERSION),
                attribute.applyAsInt(Constant.MULTIPROCESSORS),
                attribute.applyAsInt(Constant.LEVEL2),
                new Limits(
                        attribute.applyAsInt(Constant.THREADS),
                        attribute.applyAsInt(Constant.SHARED),
                        sizes(attribute, Constant.BLOCK_X, Constant.BLOCK_Y, Constant.BLOCK_Z),
                        sizes(attribute, Constant.GRID_X, Constant.GRID_Y, Constant.GRID_Z)));
    }

    private static List<Long> sizes(ToIntFunction<Constant> attribute, Constant... axes) {
        return Stream.of(axes)
                .mapToInt(attribute)
                .mapToObj(Integer::toUnsignedLong)
                .toList();
    }

    /** The same for every process, and different for each card and each part of one. */
    public String identity() {
        return bus + "-" + uuid;
    }

    /** Throws a {@link KernelFault} that names the need and the limit, if the launch passes one in any call. */
    void admit(GpuLaunch launch) {
        require(launch.threads(), limits.threads, "threads in a block");
        require(launch.sharedBytes(), limits.sharedBytes, "bytes of shared memory in a block");
        for (int axis = 0; axis < 3; axis++) {
            String along = " along " + "xyz".charAt(axis);
            require(launch.block().get(axis), limits.block.get(axis), "threads" + along);
            require(launch.grid().get(axis).max(), limits.grid.get(axis), "blocks" + along);
            if (vendor == Gpu.Vendor.HIP) {
                require(
                        launch.grid().get(axis).max() * launch.block().get(axis),
                        (1L << 32) - 1,
                        "threads in the grid" + along);
            }
        }
    }

    static void require(long need, long limit, String what) {
        if (need > limit) {
            throw new KernelFault(
                    Failure.Kind.UNFIT,
                    String.format(Locale.ROOT, "it needs %,d %s, and the device allows %,d", need, what, limit));
        }
    }
}
