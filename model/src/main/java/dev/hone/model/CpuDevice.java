package dev.hone.model;

import java.util.List;

/**
 * A CPU.
 *
 * @param model LLVM's name for the processor, or {@link #NATIVE}
 * @param extensions the instruction sets that Linux reports, without those that the model lacks
 * @param level1Bytes of one core's data cache, as is the next
 */
public record CpuDevice(
        String name,
        String description,
        String model,
        List<String> extensions,
        int vectorBits,
        int vectorRegisters,
        long level1Bytes,
        long level2Bytes)
        implements Device {
    /** The model of whichever machine compiles the code. */
    public static final String NATIVE = "native";

    /** What a schedule may ask a CPU for. */
    public enum Feature {
        /** x86's vectors, which have a multiply-add of 16-bit pairs, and no float maximum that minds NaN. */
        SSE2("sse2"),
        AVX512("avx512f"),
        /** A multiply-add of bf16 pairs. */
        AVX512_BF16("avx512_bf16");

        private final String extension;

        Feature(String extension) {
            this.extension = extension;
        }
    }

    public boolean has(Feature feature) {
        return extensions.contains(feature.extension);
    }

    public boolean isNative() {
        return model.equals(NATIVE);
    }

    @Override
    public String details() {
        return String.join(" ", extensions);
    }

    @Override
    public String family() {
        return "cpu";
    }

    @Override
    public String target() {
        return isNative() ? family() : Device.super.target();
    }

    @Override
    public boolean isAccelerator() {
        return false;
    }

    @Override
    public CpuDevice named(String other) {
        return new CpuDevice(
                other, description, model, extensions, vectorBits, vectorRegisters, level1Bytes, level2Bytes);
    }

    /** Another processor that runs this model's code. */
    public CpuDevice describedAs(String other, List<String> present) {
        return new CpuDevice(name, other, model, present, vectorBits, vectorRegisters, level1Bytes, level2Bytes);
    }

    public CpuDevice withCaches(long level1, long level2) {
        return new CpuDevice(name, description, model, extensions, vectorBits, vectorRegisters, level1, level2);
    }
}
