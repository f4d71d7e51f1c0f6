package dev.hone.codegen.simt;

import dev.hone.frontend.simt.SimtKernel;
import java.util.List;

/**
 * A SIMT kernel with its arguments.
 *
 * @param arguments one for each of the kernel's parameters
 */
public record Launch(SimtKernel kernel, List<Argument> arguments) {
    /**
     * Where a parameter is found.
     *
     * @param slot its position among the pointers that the entry gets. A scalar is read through its pointer
     * @param bytes the size of what that points to
     */
    public record Argument(int slot, long bytes) {}
}
