package dev.hone.runner;

import java.io.Serializable;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Nanoseconds a call.
 *
 * @param samples each is the mean of one batch of calls
 * @param rounds the median sample of each round. Round n of every kernel that was timed together ran at about the same time. One
 *     that sat out a round of a final has its previous time there
 */
public record Timing(List<Double> samples, List<Double> rounds) implements Serializable {
    /** The factor by which two estimates of one ratio may differ. */
    static final double MAX_DISAGREEMENT = 1.25;

    /** The median, over the rounds, of this kernel's time over the other's. */
    double ratioTo(Timing other) {
        return median(IntStream.range(0, rounds.size())
                .mapToObj(round -> rounds.get(round) / other.rounds.get(round))
                .toList());
    }

    /** Whether the rounds and the samples tell the same ratio. They do not where stalls took most rounds of one kernel. */
    boolean isSteadyBeside(Timing other) {
        return within(MAX_DISAGREEMENT, ratioTo(other), median() / other.median());
    }

    /** Whether each of some kernels that were timed together is steady beside the fastest. */
    public static boolean areSteady(List<Timing> timings) {
        Timing fastest = Collections.min(timings, Comparator.comparingDouble(Timing::median));
        return timings.stream().allMatch(timing -> timing.isSteadyBeside(fastest));
    }

    /** By the rounds, which cancel drift, unless the samples contradict them. */
    public double robustRatioTo(Timing other) {
        return isSteadyBeside(other) ? ratioTo(other) : median() / other.median();
    }

    public double median() {
        return median(samples);
    }

    static boolean within(double factor, double one, double other) {
        return one <= factor * other && other <= factor * one;
    }

    static double median(List<Double> values) {
        List<Double> sorted = values.stream().sorted().toList();
        return (sorted.get((sorted.size() - 1) / 2) + sorted.get(sorted.size() / 2)) / 2;
    }
}
