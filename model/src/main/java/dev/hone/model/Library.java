package dev.hone.model;

import static java.util.Objects.requireNonNull;

import java.io.Serializable;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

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

        /** What it serves of each size, in the order of the arguments. */
        public List<SizeBounds> box() {
            return arguments.stream()
                    .filter(Argument.Dispatched.class::isInstance)
                    .map(size -> ((Argument.Dispatched) size).bounds())
                    .toList();
        }

        /** The argument at this position must be no size. */
        public Signature.Parameter parameterAt(int position) {
            return signature.parameters().get(((Argument.Parameter) arguments.get(position)).index());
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
        sealed interface Dispatched extends Argument {
            ElementType type();

            SizeBounds bounds();
        }

        record Size(long value, ElementType type) implements Dispatched {
            @Override
            public SizeBounds bounds() {
                return SizeBounds.of(value);
            }
        }

        /** Any value of a range, which the code is given too. */
        record Range(Extent.Symbol size, ElementType type) implements Dispatched {
            @Override
            public SizeBounds bounds() {
                return SizeBounds.of(size);
            }
        }

        /** One of the signature's parameters: a scalar by value, a buffer by pointer. */
        record Parameter(int index) implements Argument {}
    }

    /** One variant for each symbol. The parts of a range that have the same code share theirs. */
    public static List<Variant> withDistinctCode(List<Variant> variants) {
        Set<String> seen = new HashSet<>();
        return variants.stream().filter(variant -> seen.add(variant.symbol)).toList();
    }

    public boolean usesThreads() {
        return variants.stream()
                .anyMatch(variant -> variant.candidate.code() instanceof CpuCode code && code.usesThreads());
    }
}
