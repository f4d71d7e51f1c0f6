package dev.hone.model;

import java.io.Serializable;

/** A processor as a compilation target. Results from devices that are not equal are never ranked together. */
public sealed interface Device extends Serializable permits CpuDevice, GpuDevice {
    /** Names the device's folder in an export, such as {@code cpu-znver3}. */
    String name();

    /** The maker's name for the processor that runs the code. */
    String description();

    /** What sets it apart from other devices of that description, for a message. */
    String details();

    /** {@code cpu}, or the name of a {@link Gpu.Vendor}. */
    String family();

    /** What code is compiled for within the family, such as {@code znver3} or {@code sm_90}. */
    String model();

    /** What {@code --target} says to mean it. */
    default String target() {
        return family() + ":" + model();
    }

    /** Whether it has memory of its own, and a driver launches its kernels. They then use none of the host's threads. */
    boolean isAccelerator();

    Device named(String other);
}
