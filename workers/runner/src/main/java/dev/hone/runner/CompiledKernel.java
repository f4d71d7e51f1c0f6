package dev.hone.runner;

import dev.hone.model.GpuLaunch;
import java.io.Serializable;
import java.util.List;
import java.util.function.UnaryOperator;

/** A compiled kernel in a file. */
public sealed interface CompiledKernel extends Serializable {
    String file();

    long scratchBytes();

    /** For kernels that take turns on one scratch memory. */
    static long scratchBytes(List<CompiledKernel> kernels) {
        return kernels.stream().mapToLong(kernel -> kernel.scratchBytes()).max().orElseThrow();
    }

    default CompiledKernel relocated(UnaryOperator<String> move) {
        return switch (this) {
            case OnHost host -> new OnHost(move.apply(file()), host.symbol, scratchBytes());
            case OnGpu gpu -> new OnGpu(move.apply(file()), gpu.launches, scratchBytes());
        };
    }

    /** A function in a shared library. */
    record OnHost(String file, String symbol, long scratchBytes) implements CompiledKernel {}

    /** The functions of a PTX module or an AMD code object. */
    record OnGpu(String file, List<GpuLaunch> launches, long scratchBytes) implements CompiledKernel {}
}
