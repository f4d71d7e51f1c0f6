package dev.hone.tuner.campaign;

import java.time.Duration;

/** The time that one plan's search has, and how many trials are likely to fit in what is left of it. */
final class Allowance {
    /** The part of a shape's time that goes to the search. The rest is for the final and the export's check. */
    static final double SEARCH_SHARE = 0.75;

    /** For each worker, before any trial has shown how long one takes. */
    private static final int FIRST_TRIALS = 2;

    private final long start;
    private final long end;
    private int measured;

    private Allowance(long start, long end) {
        this.start = start;
        this.end = end;
    }

    static Allowance unlimited() {
        return new Allowance(0, Long.MAX_VALUE);
    }

    static Allowance of(long now, long nanos, Duration finalsTime) {
        return new Allowance(now, now + (long) (SEARCH_SHARE * nanos) - finalsTime.toNanos());
    }

    void count() {
        measured++;
    }

    /** Those that are under way included. */
    long trialsLeft(long now, int workers) {
        if (end == Long.MAX_VALUE) {
            return Long.MAX_VALUE;
        }
        if (now >= end) {
            return 0;
        }
        return measured < workers
                ? (long) FIRST_TRIALS * workers
                : Math.round((double) (end - now) * measured / Math.max(1, now - start));
    }

    /** From 0 to 1, and past it once the time is up. */
    double used(long now) {
        return (double) (now - start) / Math.max(1, end - start);
    }
}
