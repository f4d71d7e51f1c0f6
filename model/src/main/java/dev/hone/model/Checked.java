package dev.hone.model;

import java.io.Serializable;
import java.util.List;
import java.util.regex.Pattern;

/**
 * A SIMT kernel in checked mode: slow, and ending at the first thing that a GPU would not get right.
 *
 * <p>After the kernel's own arguments the code takes as many again, of the same sizes, in which it sets each byte that
 * it reads of a buffer. The last argument has a byte for each block, and only blocks whose byte is not 0 run.
 *
 * @param key equal for kernels that differ only in names and source positions
 * @param faults what went wrong when the code returns {@code n}, at index {@code n - 1}
 * @param blocks of its grid
 * @param dataDependent whether any input decides a branch, a loop or an address
 */
public record Checked(String key, Code code, List<Fault> faults, Extent blocks, boolean dataDependent)
        implements Serializable {
    /** How many i64 details a kernel that fails leaves at the start of its scratch memory. */
    public static final int DETAILS = 8;

    /** How the message of an access outside its memory starts. */
    public static final String OUT_OF_BOUNDS = "out of bounds";

    private static final Pattern DETAIL = Pattern.compile("\\{([0-7])}");

    /** In the message, and only there, {@code {n}} stands for the n-th detail. */
    public record Fault(String position, String message, String excerpt) implements Serializable {
        public String describe(List<Long> details) {
            return position + ": " + fill(message, details) + "\n" + excerpt;
        }
    }

    public static String fill(String message, List<Long> details) {
        return DETAIL.matcher(message)
                .replaceAll(
                        match -> details.get(Integer.parseInt(match.group(1))).toString());
    }
}
