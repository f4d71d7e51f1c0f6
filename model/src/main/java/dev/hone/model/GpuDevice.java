package dev.hone.model;

/**
 * A kind of card.
 *
 * @param architecture what code is compiled for, which may be older than the card's own
 * @param details the card's own architecture, its multiprocessors and its driver's version
 * @param sharedBytes the shared memory that a block may have
 * @param level2Bytes of the cache that all its multiprocessors share
 */
public record GpuDevice(
        String name, String description, Gpu architecture, String details, long sharedBytes, long level2Bytes)
        implements Device {
    /** Stands for any card of an architecture: code can be compiled for it, and nothing measured. */
    public static GpuDevice anyOf(Gpu architecture) {
        return new GpuDevice(
                architecture.vendor() + "-" + architecture,
                architecture.toString(),
                architecture,
                "",
                architecture.sharedBytes(),
                0);
    }

    /** Whether the card is of the architecture itself, as code that is {@linkplain GpuCode#exact exact} needs. */
    public boolean runsExactCode() {
        return details.isEmpty() || details.startsWith(architecture + ",");
    }

    @Override
    public String family() {
        return architecture.vendor().toString();
    }

    @Override
    public String model() {
        return architecture.toString();
    }

    @Override
    public boolean isAccelerator() {
        return true;
    }

    @Override
    public GpuDevice named(String other) {
        return new GpuDevice(other, description, architecture, details, sharedBytes, level2Bytes);
    }
}
