package dev.hone.tuner.tuning;

import java.util.ArrayList;
import java.util.List;

/**
 * Estimates what a plan costs apart from its search: its first trial, its final's checks and its part of the export.
 * All three are mostly compiling and running the reference, so the first trial is the measure of the other two. Times
 * are one worker's nanoseconds.
 */
final class FixedCosts {
    /** The export compiles a winner again and checks it on a few inputs, for about this part of its first trial. */
    private static final double EXPORT = 0.5;

    /** One size of a range takes about this part of a first trial, since it compiles a reference and no candidate. */
    private static final double CHECKED_SIZE = 0.6;

    /** Until finals have been timed, their checks are taken to cost between these multiples of a first trial. */
    private static final double MIN_CHECKS = 1.5;

    private static final double MAX_CHECKS = 8;

    /** About what a first trial spends on starting the tools and the runner. The rest is the reference's. */
    private static final double START_NANOS = 1e9;

    /** A final's edge cases cost about this many times that rest. A slow reference meets none, which gives the limit below. */
    private static final double EDGE_CASES = 3.5;

    private static final double MAX_EDGE_CASE_NANOS = 6e9;

    /** The first trials of one plan in this many stand for the rest, within the limits below. */
    private static final int PLANS_PER_SAMPLED_TRIAL = 6;

    private static final int MIN_SAMPLED_TRIALS = 16;
    private static final int MAX_SAMPLED_TRIALS = 32;

    /** Once they have taken this long, the minimum does not apply. */
    private static final double SAMPLE_NANOS = 5e9;

    /** Timing a final ends its plan's search, so one plan in this many is spent on it, up to the number below. */
    private static final int PLANS_PER_SAMPLED_FINAL = 8;

    private static final int MAX_SAMPLED_FINALS = 12;

    /** The first problems meet a runner whose own code is not compiled yet, so up to half of a sample is left out. */
    private static final class Sample {
        private final List<Double> totals = new ArrayList<>(List.of(0.0));
        private final int warmUp;

        Sample(int usualSize) {
            warmUp = usualSize / 2;
        }

        void add(double nanos) {
            totals.add(totals.getLast() + nanos);
        }

        int size() {
            return totals.size() - 1;
        }

        double mean() {
            int skipped = Math.min(size() / 2, warmUp);
            return (totals.getLast() - totals.get(skipped)) / Math.max(1, size() - skipped);
        }
    }

    private final int plans;
    private int stages;
    private final Sample firstTrials = new Sample(MAX_SAMPLED_TRIALS);
    private final Sample checks = new Sample(MAX_SAMPLED_FINALS);
    private final Sample firstTrialsOfFinals = new Sample(MAX_SAMPLED_FINALS);

    FixedCosts(int plans) {
        this.plans = plans;
    }

    /** Says that one of the plans is a stage, whose final may never be held to correct an estimate. */
    void markStage() {
        stages++;
    }

    void addFirstTrial(long nanos) {
        firstTrials.add((double) nanos);
    }

    void addFinal(long firstTrial, double checkNanos) {
        firstTrialsOfFinals.add((double) firstTrial);
        checks.add(checkNanos);
    }

    /** Of a plan that has had none. */
    double firstTrial() {
        return firstTrials.mean();
    }

    /**
     * An estimate that is too high only ends the first plans' searches early, after which their finals correct it. One
     * that is too low is found out too late. So the more plans there are, the higher it starts.
     */
    double finalChecks(double firstTrial) {
        if (knowsFinals()) {
            return firstTrial * checks.mean() / firstTrialsOfFinals.mean();
        }
        double edgeCases = Math.clamp(EDGE_CASES * (firstTrial - START_NANOS), 0, MAX_EDGE_CASE_NANOS);
        return Math.max(MIN_CHECKS * firstTrial + edgeCases, Math.min((plans - stages) / 3.0, MAX_CHECKS) * firstTrial);
    }

    double export(double firstTrial) {
        return EXPORT * firstTrial;
    }

    double checkedSize(double firstTrial) {
        return CHECKED_SIZE * firstTrial;
    }

    boolean knowsFirstTrials() {
        int least = firstTrials.mean() * firstTrials.size() >= SAMPLE_NANOS ? 2 : MIN_SAMPLED_TRIALS;
        return firstTrials.size()
                >= Math.min(plans, Math.clamp(plans / PLANS_PER_SAMPLED_TRIAL, least, MAX_SAMPLED_TRIALS));
    }

    boolean knowsFinals() {
        return checks.size() >= Math.clamp(plans / PLANS_PER_SAMPLED_FINAL, 1, MAX_SAMPLED_FINALS);
    }
}
