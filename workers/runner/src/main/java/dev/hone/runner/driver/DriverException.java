package dev.hone.runner.driver;

import dev.hone.model.Gpu;

/** A driver is missing, or one of its calls failed. */
public final class DriverException extends RuntimeException {
    private final int status;

    /** Of a fault that has no status of the driver's. */
    public DriverException(String message) {
        this(message, -1);
    }

    DriverException(String message, int status) {
        super(message);
        this.status = status;
    }

    /** Whether this is how opening a card fails when another process has it to itself, or has all its memory. */
    public boolean meansBusy(Gpu.Vendor vendor) {
        return status == Constant.OUT_OF_MEMORY.value(vendor)
                || (!Constant.DEVICE_UNAVAILABLE.name(vendor).isEmpty()
                        && status == Constant.DEVICE_UNAVAILABLE.value(vendor));
    }

    int status() {
        return status;
    }
}
