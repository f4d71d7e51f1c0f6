package dev.hone.runner.driver;

import dev.hone.model.DriverFunction;
import dev.hone.model.Failure;
import java.io.Serializable;
import java.lang.foreign.Arena;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.ArrayList;
import java.util.List;

/** A GPU's primary context with one stream, for the thread that made it. It lasts as long as the process. */
public final class Context {
    private static final MemorySegment SLEEP =
            Linker.nativeLinker().defaultLookup().findOrThrow("usleep");

    private final Driver driver;
    private final Card card;
    private final long stream;
    private final long start;
    private final long stop;
    private final List<Long> laps = new ArrayList<>();

    /** The whole card's, with what every process holds. Both are 0 if the driver does not tell. */
    public record Memory(long freeBytes, long totalBytes) implements Serializable {}

    public Context(Card card) {
        this.card = card;
        driver = new Driver(card.vendor());
        int device = driver.readInt(DriverFunction.DEVICE, card.ordinal());
        if (driver.has(DriverFunction.SET_CONTEXT)) {
            driver.call(DriverFunction.SET_CONTEXT, driver.readLong(DriverFunction.RETAIN_PRIMARY, device));
        } else {
            driver.call(DriverFunction.SET_DEVICE, device);
        }
        // With no flags, the stream waits for uploads, which go by the default stream, and downloads wait for it.
        stream = driver.readLong(DriverFunction.CREATE_STREAM, 0);
        start = driver.readLong(DriverFunction.CREATE_EVENT, driver.value(Constant.TIMING_EVENT));
        stop = driver.readLong(DriverFunction.CREATE_EVENT, driver.value(Constant.TIMING_EVENT));
    }

    Driver driver() {
        return driver;
    }

    public Card card() {
        return card;
    }

    public long stream() {
        return stream;
    }

    public Memory memory() {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment total = arena.allocate(ValueLayout.JAVA_LONG);
            return new Memory(driver.readLong(DriverFunction.MEMORY, total), total.get(ValueLayout.JAVA_LONG, 0));
        } catch (DriverException _) {
            return new Memory(0, 0);
        }
    }

    /** The address of device memory that is freed with the arena. */
    public long allocate(Arena arena, long bytes) {
        long address;
        try {
            address = driver.readLong(DriverFunction.ALLOCATE, bytes);
        } catch (DriverException error) {
            if (error.status() == driver.value(Constant.OUT_OF_MEMORY)) {
                throw new OutOfMemoryError("the GPU has no room for another " + bytes + " bytes");
            }
            throw error;
        }
        var _ = MemorySegment.NULL.reinterpret(arena, _ -> driver.call(DriverFunction.FREE, address));
        return address;
    }

    /** Likewise from the device's memory pool, in the stream's order, as an exported library gets its scratch memory. */
    public long allocatePooled(Arena arena, long bytes) {
        long address = driver.readLong(DriverFunction.ALLOCATE_POOLED, bytes, stream);
        var _ = MemorySegment.NULL.reinterpret(arena, _ -> driver.call(DriverFunction.FREE_POOLED, address, stream));
        return address;
    }

    public void upload(long to, MemorySegment from) {
        driver.call(DriverFunction.UPLOAD, to, from, from.byteSize());
    }

    public void download(MemorySegment to, long from) {
        driver.call(DriverFunction.DOWNLOAD, to, from, to.byteSize());
    }

    public void copy(long to, long from, long bytes) {
        driver.call(DriverFunction.COPY, to, from, bytes, stream);
    }

    public void fill(long address, long bytes, byte value) {
        driver.call(DriverFunction.FILL, address, Byte.toUnsignedInt(value), bytes, stream);
    }

    /** Holds the stream up, so that what is queued meanwhile runs with no gaps. */
    public void pause(long micros) {
        driver.call(DriverFunction.CALL_HOST, stream, SLEEP, micros);
    }

    public void startClock() {
        driver.call(DriverFunction.RECORD_EVENT, start, stream);
    }

    public void stopClock() {
        driver.call(DriverFunction.RECORD_EVENT, stop, stream);
    }

    /** What the device took between the two, once both have run. */
    public double clockNanos() {
        return nanosBetween(start, stop);
    }

    /** Records one of any number of further events, which are counted from 0. */
    public void markLap(int lap) {
        while (laps.size() <= lap) {
            laps.add(driver.readLong(DriverFunction.CREATE_EVENT, driver.value(Constant.TIMING_EVENT)));
        }
        driver.call(DriverFunction.RECORD_EVENT, laps.get(lap), stream);
    }

    /** From the mark before a lap's to its own, once both have run. */
    public double lapNanos(int lap) {
        return nanosBetween(laps.get(lap - 1), laps.get(lap));
    }

    private double nanosBetween(long first, long second) {
        return 1e6
                * driver.read(DriverFunction.ELAPSED, Float.BYTES, first, second)
                        .get(ValueLayout.JAVA_FLOAT_UNALIGNED, 0);
    }

    /** Queues work that runs kernels, and waits for it. A kernel's fault may show in any later call. */
    public void run(Runnable work) {
        try {
            work.run();
            driver.call(DriverFunction.SYNCHRONIZE);
        } catch (DriverException error) {
            boolean refused = error.status() == driver.value(Constant.OUT_OF_RESOURCES)
                    || error.status() == driver.value(Constant.OUT_OF_MEMORY);
            throw new KernelFault(
                    refused ? Failure.Kind.UNFIT : Failure.Kind.CRASH, String.valueOf(error.getMessage()));
        }
    }
}
