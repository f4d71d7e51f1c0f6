package dev.hone.model;

import java.io.Serializable;

/**
 * A CPU as a compilation target. Results from devices that are not equal are never ranked together.
 *
 * @param name names the device's folder in an export, such as {@code cpu-znver3}
 * @param description the maker's name for the processor that runs the code
 * @param model what LLVM is told to compile for: a processor's name, or {@code native}
 * @param features the instruction sets that the operating system reports, without those that the model lacks
 */
public record Device(
        String name,
        String description,
        String model,
        String features,
        int vectorBits,
        int vectorRegisters,
        long level1Bytes,
        long level2Bytes)
        implements Serializable {
    public Device named(String other) {
        return new Device(other, description, model, features, vectorBits, vectorRegisters, level1Bytes, level2Bytes);
    }
}
