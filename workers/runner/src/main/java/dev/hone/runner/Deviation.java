package dev.hone.runner;

import java.io.Serializable;

/**
 * How wrong results differ from the reference's.
 *
 * @param largestError among the finite results that are wrong
 * @param share the largest as a share of its element's size and a typical element's
 * @param rtol how much more of it would let those pass
 */
public record Deviation(Kind kind, double largestError, double share, double rtol) implements Serializable {
    static Deviation of(Kind kind) {
        return new Deviation(kind, 0, 0, 0);
    }

    /** From the least to the most serious. */
    public enum Kind {
        /** The reference has NaN or an infinity there. */
        NOT_FINITE,
        /** Floats differ by a finite amount, which may be rounding. */
        INEXACT,
        /** An integer differs, or an element was not written. */
        GROSS,
        /** The reference is finite there, and the result is not. */
        OVERFLOW
    }

    public Deviation and(Deviation other) {
        return new Deviation(
                kind.compareTo(other.kind) >= 0 ? kind : other.kind,
                Math.max(largestError, other.largestError),
                Math.max(share, other.share),
                Math.max(rtol, other.rtol));
    }
}
