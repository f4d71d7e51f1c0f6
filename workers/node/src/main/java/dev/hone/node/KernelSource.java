package dev.hone.node;

import dev.hone.model.Code;
import dev.hone.model.Failure;
import dev.hone.runner.CompiledKernel;
import dev.hone.runner.Reply;
import java.io.Serializable;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/** Where a machine gets the files that its runner loads. */
public interface KernelSource {
    sealed interface Result extends Serializable {
        /** What a question about the kernel is answered with, which is its refusal if it was not built. */
        default Reply answer(Function<CompiledKernel, Reply> question) {
            return this instanceof Built built
                    ? question.apply(built.entry)
                    : new Reply.Failed(((Refused) this).failure);
        }

        default Result relocated(UnaryOperator<String> move) {
            return this instanceof Built built ? new Built(built.entry.relocated(move)) : this;
        }
    }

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
