package dev.hone.node;

import dev.hone.model.Code;
import dev.hone.model.Failure;
import dev.hone.runner.CompiledKernel;
import java.io.Serializable;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** Where a machine gets the files that its runner loads. */
public interface KernelSource {
    sealed interface Result extends Serializable {}

    record Built(CompiledKernel entry) implements Result {}

    record Refused(Failure failure) implements Result {}

    /** A result for each kernel. Any new file goes into the directory, which the caller may remove. */
    Map<Code, Result> compile(List<Code> kernels, Path directory);

    /** The library with the runner's timing loops. */
    Path supportLibrary();

    /** Variables for the runner, which decide the GPU driver and the GPUs that it finds. */
    default Map<String, String> environment() {
        return Map.of();
    }
}
