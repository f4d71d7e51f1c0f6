package dev.hone.codegen.numerics;

import dev.hone.model.CpuDevice;
import dev.hone.model.Gpu;

/** How the transcendental functions are computed. */
public enum MathStyle {
    /** By the C library, an element at a time. */
    LIBRARY,
    /** By polynomials, for any CPU. */
    POLYNOMIAL,
    /** Likewise, with AVX-512's instruction for scaling by a power of two. */
    AVX512,
    /** Likewise, but f32 takes the GPU's own power of two and reciprocal where their error allows. So does the next. */
    NVIDIA,
    AMD;

    /** A GPU's instruction for the approximate reciprocal of an f32. */
    public String reciprocal() {
        return switch (this) {
            case NVIDIA -> "llvm.nvvm.rcp.approx.ftz.f";
            case AMD -> "llvm.amdgcn.rcp";
            case LIBRARY, POLYNOMIAL, AVX512 -> throw new IllegalStateException(this + " is no GPU's style");
        };
    }

    boolean isGpu() {
        return this == NVIDIA || this == AMD;
    }

    public static MathStyle of(Gpu gpu) {
        return switch (gpu.vendor()) {
            case CUDA -> NVIDIA;
            case HIP -> AMD;
        };
    }

    public static MathStyle of(CpuDevice device) {
        return device.vectorBits() == 512 && device.has(CpuDevice.Feature.AVX512) ? AVX512 : POLYNOMIAL;
    }
}
