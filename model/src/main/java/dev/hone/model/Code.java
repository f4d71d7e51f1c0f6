package dev.hone.model;

import java.io.Serializable;
import java.util.List;

/**
 * A kernel as MLIR. Its entry is {@code i32 kernel(void **arguments, void *scratch)}: a pointer for each parameter of
 * its {@link Signature}, and scratch memory aligned to 64 bytes. It returns 0, or the number of the check that failed.
 *
 * <p>So that kernels can share one module, the text is a list of top-level operations, every symbol that it defines
 * starts with {@code kernel}, and each external function is declared on a line of its own.
 *
 * <p>For a GPU the text is a {@code gpu.module} instead, and the kernel is its launches, run in order.
 *
 * @param launches empty for a CPU
 */
public record Code(String mlir, long scratchBytes, List<GpuLaunch> launches) implements Serializable {
    public static final String ENTRY = "kernel";
    public static final int SCRATCH_ALIGNMENT = 64;

    /**
     * The thread pool's {@code void (void function(void *data, i64 part), void *data, i64 parts)}. Parts run in any order,
     * on any number of threads. No library's prefix starts with an underscore, so none exports this symbol.
     */
    public static final String PARALLEL_FOR = "_hone_parallel_for";

    public Code(String mlir, long scratchBytes) {
        this(mlir, scratchBytes, List.of());
    }

    /** Stored results' keys are digests of this text, so a change to it would put them all out of date. */
    @Override
    public String toString() {
        return "Code[mlir=%s, scratchBytes=%s%s]"
                .formatted(mlir, scratchBytes, launches.isEmpty() ? "" : ", launches=" + launches);
    }

    public boolean usesThreads() {
        return mlir.contains("@" + PARALLEL_FOR);
    }

    /** The text with {@code entry} in place of the usual prefix. */
    public String mlirNamed(String entry) {
        return mlir.replace("@" + ENTRY, "@" + entry);
    }
}
