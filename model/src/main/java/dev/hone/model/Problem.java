package dev.hone.model;

import java.io.Serializable;
import java.util.List;
import java.util.Optional;

/**
 * One kernel at one shape: everything that a worker needs to judge a candidate.
 *
 * @param key equal for problems whose candidates are checked and timed alike
 * @param contents one for each input
 * @param asWritten for a SIMT kernel, its default configuration
 */
public record Problem(
        String key,
        Signature signature,
        List<Contents> contents,
        Oracle oracle,
        Tolerance tolerance,
        Optional<Checked> asWritten,
        Cache cache)
        implements Serializable {

    /** Changes whenever the runner's checking or timing does, so that older results are not reused. */
    public static final int CHECKER_VERSION = 6;

    /** How far a float output may lie from the reference. */
    public sealed interface Tolerance extends Serializable {
        /** Worked out for each element from the program, plus a share of the element's size. */
        record Derived(double relative) implements Tolerance {}

        record Fixed(double relative, double absolute) implements Tolerance {}
    }
}
