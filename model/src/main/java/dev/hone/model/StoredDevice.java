package dev.hone.model;

import java.util.List;

/**
 * A {@link Device} as results.db and a bundle's results file hold it. The database compares devices by their JSON, so
 * these names, their order and the values that a GPU is given are part of its format.
 */
public record StoredDevice(
        String name,
        String description,
        String model,
        String features,
        int vectorBits,
        int vectorRegisters,
        long level1Bytes,
        long level2Bytes) {
    public static StoredDevice of(Device device) {
        return switch (device) {
            case CpuDevice cpu ->
                of(cpu, cpu.vectorBits(), cpu.vectorRegisters(), cpu.level1Bytes(), cpu.level2Bytes());
            case GpuDevice gpu -> of(gpu, 128, 255, gpu.sharedBytes(), gpu.level2Bytes());
        };
    }

    private static StoredDevice of(Device device, int bits, int registers, long level1, long level2) {
        return new StoredDevice(
                device.name(), device.description(), device.model(), device.details(), bits, registers, level1, level2);
    }

    public Device device() {
        List<String> extensions = features.isEmpty() ? List.of() : List.of(features.split(" ", -1));
        return Gpu.named(model)
                .<Device>map(gpu -> new GpuDevice(name, description, gpu, features, level1Bytes, level2Bytes))
                .orElseGet(() -> new CpuDevice(
                        name, description, model, extensions, vectorBits, vectorRegisters, level1Bytes, level2Bytes));
    }
}
