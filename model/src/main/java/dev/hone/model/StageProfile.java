package dev.hone.model;

import java.util.Optional;
import java.util.OptionalDouble;

/**
 * One row of a function's profile: a stage, or a step that is none. Figures are for one call of the function.
 *
 * @param result the type of what it writes. Empty for a row of several steps
 * @param runs how often it runs, as a mean over the timed inputs
 * @param nanos of all those runs. Empty for a function's only stage, whose time is the function's
 * @param work empty where it is not known how often the row's steps run
 */
public record StageProfile(
        StageLabel label,
        String result,
        Optional<Unscheduled> unscheduled,
        double runs,
        OptionalDouble nanos,
        Optional<Work> work) {
    /** Why no tuning can speed a row up. */
    public enum Unscheduled {
        PLAIN("plain lowering"),
        COPY("whole copy");

        private final String phrase;

        Unscheduled(String phrase) {
            this.phrase = phrase;
        }

        public String phrase() {
            return phrase;
        }
    }

    /**
     * The least that one run must do.
     *
     * @param bytes that it reads and writes, each counted once
     * @param firstBytes the bytes of the function's parameters and results that no earlier row has touched, in all its runs
     * @param doubles whether its floats are all f64
     */
    public record Work(double operations, long bytes, long firstBytes, boolean doubles) {}
}
