package dev.hone.codegen.numerics;

/**
 * How schedules add a long sum of floats. An accumulator that took every term would grow until it rounded away much of
 * each. So after each run of terms it is added to a total, and starts the next run from what that addition lost, as in
 * Kahan's summation. The error is that of one run, however many there are.
 *
 * <pre>
 * for each run:
 *     for each term: sum += term
 *     next = total + sum
 *     sum -= next - total          or 0 if that is not finite, so that an infinite total does not become NaN
 *     total = next
 * total + sum
 * </pre>
 */
public final class BlockedSum {
    /** An accumulator may take this many terms with no runs. */
    public static final long MAX_UNCUT = 1024;

    /** The terms that an accumulator takes in one run. */
    public static final long LENGTH = 256;

    private BlockedSum() {}

    /** Of one run, in a loop that adds some terms to an accumulator in each iteration. */
    public static long iterations(long terms) {
        return Math.max(1, LENGTH / terms);
    }
}
