package dev.hone.model;

import static java.util.Objects.requireNonNull;

import java.io.Serializable;
import java.util.List;
import java.util.Map;

/**
 * An export before it is linked.
 *
 * @param dispatcher MLIR for the public functions, which call the variants by their symbols
 */
public record Library(LibraryName name, String dispatcher, List<Variant> variants) implements Serializable {
    /** A function that the linker supplies for a CPU: {@code i32 ()}, which is 0 if this one cannot run the variants. */
    public static final String CPU_CHECK = "cpuIsSupported";

    /** Added to a public function's name, for the one that lists its exact shapes. */
    public static final String SHAPES = "_shapes";

    /** Likewise for its ranges, if it has any. */
    public static final String RANGES = "_ranges";

    /**
     * A winner, and how a C program reaches it. It serves one shape, or every shape in a box of sizes.
     *
     * @param function the public function
     * @param signature the code's, whose types may be ranged. A parameter that is none of the arguments is the ranged
     *     size of its name
     * @param arguments the public function's
     * @param checks at least one
     */
    public record Variant(
            String symbol,
            Candidate candidate,
            String function,
            Signature signature,
            List<Argument> arguments,
            List<Check> checks)
            implements Serializable {
        public boolean isRanged() {
            return arguments.stream().anyMatch(Argument.Range.class::isInstance);
        }

        /** With a value in the place of each range. */
        public List<Argument> argumentsOf(Check check) {
            return arguments.stream()
                    .map(argument -> argument instanceof Argument.Range(Extent.Symbol size, ElementType type)
                            ? new Argument.Size(requireNonNull(check.sizes.get(size.name())), type)
                            : argument)
                    .toList();
        }
    }

    /**
     * A call by which the linked library is checked.
     *
     * @param problem at those sizes, with its parameters where the variant's signature has them
     * @param sizes a value for each of the variant's ranges
     */
    public record Check(Problem problem, Map<String, Long> sizes) implements Serializable {}

    public sealed interface Argument extends Serializable {
        /** A value on which the function dispatches. */
        record Size(long value, ElementType type) implements Argument {}

        /** Likewise any value of a range, which the code is given too. */
        record Range(Extent.Symbol size, ElementType type) implements Argument {}

        /** One of the signature's parameters: a scalar by value, a buffer by pointer. */
        record Parameter(int index) implements Argument {}
    }

    public boolean usesThreads() {
        return variants.stream()
                .anyMatch(variant -> variant.candidate.code() instanceof CpuCode code && code.usesThreads());
    }
}
