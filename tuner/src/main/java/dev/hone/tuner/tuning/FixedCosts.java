package dev.hone.tuner.tuning;

import java.util.concurrent.TimeUnit;

/**
 * Estimates what a plan costs apart from its search: its first trial, its final's checks and its part of the export.
 * All three are mostly compiling and running the reference, so the first trial is the measure of the other two. Times
 * are one worker's nanoseconds.
 */
final class FixedCosts {
    /** The export compiles a winner again and checks it on a few inputs, for about this part of its first trial. */
    private static final double EXPORT = 0.5;

    /** Until finals have been timed, their checks are taken to cost between these multiples of a first trial. */
    private static final double MIN_CHECKS = 1.5;

    private static final double MAX_CHECKS = 8;

    /** About what a first trial spends on starting the tools and the runner. The rest is the reference's. */
    private static final double START_NANOS = 1e9;

    /** A final's edge cases cost about this many times that rest. A slow reference meets none, which gives the limit below. */
    private static final double EDGE_CASES = 3.5;

    private static final double MAX_EDGE_CASE_NANOS = 6e9;

    /** So many first trials stand for the rest, or as many as take the time below. */
    private static final int SAMPLE = 16;

    private static final long SAMPLE_NANOS = TimeUnit.SECONDS.toNanos(5);

    /** Timing a final ends its plan's search, so one plan in this many is spent on it, up to the number below. */
    private static final int PLANS_PER_SAMPLED_FINAL = 8;

    private static final int MAX_SAMPLED_FINALS = 6;

    private final int plans;
    private int firstTrials;

    /** The very first also starts the runner, and so stands for no other. */
    private long earliest;

    private long later;
    private int finals;
    private double checks;
    private double firstTrialsOfFinals;

    FixedCosts(int plans) {
        this.plans = plans;
    }

    void addFirstTrial(long nanos) {
        if (firstTrials++ == 0) {
            earliest = nanos;
        } else {
            later += nanos;
        }
    }

    void addFinal(long firstTrial, double checkNanos) {
        // The first makes the runner load and compile its code for edge cases, and so gives way to any others.
        if (finals++ == 1) {
            firstTrialsOfFinals = 0;
            checks = 0;
        }
        firstTrialsOfFinals += (double) firstTrial;
        checks += checkNanos;
    }

    /** Of a plan that has had none. */
    double firstTrial() {
        return firstTrials > 1 ? (double) later / (firstTrials - 1) : (double) earliest;
    }

    /**
     * An estimate that is too high only ends the first plans' searches early, after which their finals correct it. One
     * that is too low is found out too late. So the more plans there are, the higher it starts.
     */
    double finalChecks(double firstTrial) {
        if (knowsFinals()) {
            return firstTrial * checks / firstTrialsOfFinals;
        }
        double edgeCases = Math.clamp(EDGE_CASES * (firstTrial - START_NANOS), 0, MAX_EDGE_CASE_NANOS);
        return Math.max(MIN_CHECKS * firstTrial + edgeCases, Math.min(plans / 3.0, MAX_CHECKS) * firstTrial);
    }

    double export(double firstTrial) {
        return EXPORT * firstTrial;
    }

    boolean knowsFirstTrials() {
        return firstTrials >= Math.min(plans, SAMPLE) || later >= SAMPLE_NANOS;
    }

    boolean knowsFinals() {
        return finals >= Math.clamp(plans / PLANS_PER_SAMPLED_FINAL, 1, MAX_SAMPLED_FINALS);
    }
}
