package dev.hone.model;

import java.io.Serializable;

/** A kernel in a form that a worker can make runnable. */
public sealed interface Code extends Serializable permits CpuCode, GpuCode, Code.Precompiled {
    int SCRATCH_ALIGNMENT = 64;

    long scratchBytes();

    /** The kernel as a module of its own. */
    String mlir();

    /** The characters of its MLIR, which is a measure of the time that it takes to compile. */
    default long size() {
        return mlir().length();
    }

    /** Stands for code that a bundle holds compiled. Its MLIR would be of no use on a machine with no toolchain. */
    record Precompiled(String digest, long scratchBytes) implements Code {
        @Override
        public String mlir() {
            throw new IllegalStateException("a bundle holds no MLIR");
        }

        @Override
        public long size() {
            return 0;
        }
    }
}
