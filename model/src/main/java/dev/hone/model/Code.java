package dev.hone.model;

import java.io.Serializable;

/**
 * A kernel as MLIR. Its entry is {@code i32 kernel(void **arguments, void *scratch)}: a pointer for each parameter of
 * its {@link Signature}, and scratch memory aligned to 64 bytes. It returns 0, or the number of the check that failed.
 *
 * <p>So that kernels can share one module, the text is a list of top-level operations, every symbol that it defines
 * starts with {@code kernel}, and each external function is declared on a line of its own.
 */
public record Code(String mlir, long scratchBytes) implements Serializable {
    public static final String ENTRY = "kernel";
    public static final int SCRATCH_ALIGNMENT = 64;

    /** The text with {@code entry} in place of the usual prefix. */
    public String mlirNamed(String entry) {
        return mlir.replace("@" + ENTRY, "@" + entry);
    }
}
