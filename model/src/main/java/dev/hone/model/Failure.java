package dev.hone.model;

import java.io.Serializable;
import java.util.Locale;

/** Why a candidate cannot win. */
public record Failure(Kind kind, String message) implements Serializable {
    /** How the message ends if a SIMT kernel is right as written, so that another schedule may pass. */
    public static final String RIGHT_IN_CHECKED_MODE =
            "checked mode, which runs one thread at a time, gives the right result";

    public enum Kind {
        /** The front end or the toolchain refused it. */
        COMPILE("did not compile"),
        /** It needs more threads, registers or shared memory than the GPU has, and was not launched. */
        UNFIT("does not fit the device"),
        /** Its output differs from the reference's. */
        WRONG("gave a wrong result"),
        /** It touched memory that is not its own, or ended the runner in another way. */
        CRASH("crashed"),
        /** Checked mode found an access out of bounds, a race or a divergent barrier. */
        UNSAFE("failed in checked mode"),
        /** It was still running at its deadline. */
        TIMEOUT("ran past the deadline"),
        /** Every worker that took it was lost. */
        LOST("took down the workers that ran it");

        private final String phrase;

        Kind(String phrase) {
            this.phrase = phrase;
        }

        /** As options, JSON and CSV have it. */
        public String word() {
            return name().toLowerCase(Locale.ROOT);
        }

        /** Completes "The candidate ...". */
        public String phrase() {
            return phrase;
        }
    }
}
