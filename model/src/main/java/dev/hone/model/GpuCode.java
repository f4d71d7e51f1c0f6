package dev.hone.model;

import java.util.List;

/** A module of functions for a GPU. The kernel is its launches, run in order. */
public record GpuCode(Gpu architecture, String mlir, long scratchBytes, List<GpuLaunch> launches) implements Code {}
