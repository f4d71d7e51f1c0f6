package dev.hone.runner;

import dev.hone.model.GpuLaunch;
import java.io.Serializable;
import java.util.List;
import java.util.function.UnaryOperator;

/** A compiled kernel in a file. */
public sealed interface CompiledKernel extends Serializable {
    String file();

    long scratchBytes();

    CompiledKernel relocated(UnaryOperator<String> move);

    /** A function in a shared library. */
    record OnHost(String file, String symbol, long scratchBytes) implements CompiledKernel {
        @Override
        public CompiledKernel relocated(UnaryOperator<String> move) {
            return new OnHost(move.apply(file), symbol, scratchBytes);
        }
    }

    /** The functions of a PTX module or an AMD code object. */
    record OnGpu(String file, List<GpuLaunch> launches, long scratchBytes) implements CompiledKernel {
        @Override
        public CompiledKernel relocated(UnaryOperator<String> move) {
            return new OnGpu(move.apply(file), launches, scratchBytes);
        }
    }
}
