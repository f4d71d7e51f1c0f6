package dev.hone.model;

import java.util.List;

/** A {@code gpu.module}. The kernel is its launches, run in order. */
public record GpuCode(Gpu architecture, String mlir, long scratchBytes, List<GpuLaunch> launches) implements Code {}
