package dev.hone.model;

import java.io.Serializable;
import java.util.List;

/**
 * An export before it is linked.
 *
 * @param dispatcher MLIR for the public functions, which call the variants by their symbols
 */
public record Library(LibraryName name, String dispatcher, List<Variant> variants) implements Serializable {
    /** A function that the linker supplies for a CPU: {@code i32 ()}, which is 0 if this one cannot run the variants. */
    public static final String CPU_CHECK = "cpuIsSupported";

    /** Added to a public function's name, for the one that lists its shapes. */
    public static final String SHAPES = "_shapes";

    /**
     * A winner, and how a C program reaches it.
     *
     * @param function the public function
     * @param arguments that function's arguments. Those that are the problem's parameters come in the problem's order
     */
    public record Variant(
            String symbol, Candidate candidate, Problem problem, String function, List<Argument> arguments)
            implements Serializable {}

    public sealed interface Argument extends Serializable {
        /** A value on which the function dispatches. */
        record Size(long value, ElementType type) implements Argument {}

        /** One of the problem's parameters: a scalar by value, a buffer by pointer. */
        record Parameter(int index) implements Argument {}
    }

    public boolean usesThreads() {
        return variants.stream()
                .anyMatch(variant -> variant.candidate.code() instanceof CpuCode code && code.usesThreads());
    }
}
