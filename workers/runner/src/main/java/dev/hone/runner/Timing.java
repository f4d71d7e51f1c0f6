package dev.hone.runner;

import java.io.Serializable;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Nanoseconds a call.
 *
 * @param samples each is the mean of one batch of calls
 * @param rounds the median sample of each round. Round n of every kernel in a contest ran at about the same time
 */
public record Timing(List<Double> samples, List<Double> rounds) implements Serializable {
    /** The median, over the rounds, of this kernel's time over the other's. */
    public double ratioTo(Timing other) {
        return median(IntStream.range(0, rounds.size())
                .mapToObj(round -> rounds.get(round) / other.rounds.get(round))
                .toList());
    }

    public double median() {
        return median(samples);
    }

    static double median(List<Double> values) {
        List<Double> sorted = values.stream().sorted().toList();
        return (sorted.get((sorted.size() - 1) / 2) + sorted.get(sorted.size() / 2)) / 2;
    }
}
