package dev.hone.model;

import java.io.Serializable;
import java.util.List;

/**
 * The independent statement of what a kernel must compute.
 *
 * @param wide computes and returns floats in f64. After the inputs it takes an i64 probe: 0 for the exact result, n to
 *     disturb every rounding with the n-th pattern of noise, and -n for the opposite disturbance
 * @param plain the same loops in the kernel's own precision
 * @param arguments for each input of the two, which of the kernel's inputs it is
 * @param checks what went wrong when either returns {@code n}, at index {@code n - 1}
 */
public record Reference(Code wide, Code plain, List<Integer> arguments, Traits traits, List<String> checks)
        implements Oracle {
    @Override
    public List<Code> kernels() {
        return List.of(wide, plain);
    }

    /**
     * How the program responds to rounding.
     *
     * @param polynomial it is sums of products, so on small integers it is exact in any order
     * @param stepped a comparison, a cast or the edge of a function's domain can turn a small error into a jump
     * @param transcendental it has a function, such as exp, that a rewrite may reach by adding or subtracting 1
     * @param rounding the relative error of one operation of its most precise arithmetic, or 0 if nothing rounds
     * @param longestSum the most terms that one sum of floats adds up
     * @param fewestExtrema the fewest results that one search for a maximum or a minimum has, or 0 if there is none
     * @param degree the highest power of the inputs' size that a value on the way reaches, such as 2 for a product
     */
    public record Traits(
            boolean polynomial,
            boolean stepped,
            boolean transcendental,
            double rounding,
            long longestSum,
            long fewestExtrema,
            double degree)
            implements Serializable {}
}
