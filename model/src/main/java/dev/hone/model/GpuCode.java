package dev.hone.model;

import java.util.List;

/**
 * A module of functions for a GPU. The kernel is its launches, run in order.
 *
 * @param exact whether it has instructions that later architectures lack, and so runs only on this one
 */
public record GpuCode(Gpu architecture, String mlir, long scratchBytes, List<GpuLaunch> launches, boolean exact)
        implements Code {
    public GpuCode(Gpu architecture, String mlir, long scratchBytes, List<GpuLaunch> launches) {
        this(architecture, mlir, scratchBytes, launches, false);
    }
}
