package dev.hone.tuner.tuning;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Maps;
import com.google.common.math.Quantiles;
import dev.hone.model.Interval;
import dev.hone.model.Report;
import dev.hone.results.Winner;
import dev.hone.tuner.search.Configuration;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * What a final's rounds show. Finalists are known by their keys.
 *
 * @param time the confidence interval of the winner's time
 * @param ties the other finalists that the fastest did not beat
 * @param doubt the most by which one of those, or the winner, may be slower than another, as a ratio
 * @param unsteady whether the machine's speed swung so far that it may have decided among the finalists
 */
public record Ranking(
        String winner, Winner.Rule rule, Interval time, List<String> ties, double doubt, boolean unsteady) {
    /** A final that noise leaves undecided is held once more, for this many times as long. */
    public static final int EXTRA_TIME = 3;

    /** A lead of less than this ratio is a tie, however steady. */
    private static final double NEGLIGIBLE = 1.01;

    private static final double MAX_DOUBT = 1.05;

    /** Of the winner's own time. Other work on the cores costs a threaded kernel far more than it costs the rest. */
    private static final double MAX_SWING = 2;

    /**
     * The stored winner stays unless it is beaten. Otherwise, of those within a negligible margin of the fastest that
     * beat it, the first in the given order wins, so that noise does not pick among equals.
     */
    public static Ranking of(Map<String, List<Double>> rounds, Optional<String> incumbent, Comparator<String> order) {
        List<String> finalists = rounds.keySet().stream().sorted(order).toList();
        List<Double> first = requireNonNull(rounds.get(finalists.getFirst()));
        List<Double> fastest =
                Collections.min(rounds.values(), Comparator.comparingDouble(own -> median(ratios(own, first))));
        Map<String, List<Double>> ratios =
                Maps.toMap(finalists, key -> ratios(requireNonNull(rounds.get(key)), fastest));
        List<String> close = finalists.stream()
                .filter(key -> median(requireNonNull(ratios.get(key))) <= NEGLIGIBLE)
                .toList();
        List<String> unbeaten = finalists.stream()
                .filter(key -> !isBeaten(requireNonNull(ratios.get(key))))
                .toList();
        String winner = incumbent
                .filter(unbeaten::contains)
                .orElseGet(() -> close.stream()
                        .filter(key -> incumbent.map(rounds::get).stream()
                                .allMatch(old -> isBeaten(ratios(old, requireNonNull(rounds.get(key))))))
                        .findFirst()
                        .orElseThrow());
        Interval time = interval(requireNonNull(rounds.get(winner)));
        return new Ranking(
                winner,
                fastest.equals(rounds.get(winner))
                        ? Winner.Rule.FASTEST
                        : incumbent.equals(Optional.of(winner)) ? Winner.Rule.STORED : Winner.Rule.SIMPLEST,
                time,
                unbeaten.stream().filter(key -> !key.equals(winner)).toList(),
                unbeaten.stream()
                        .map(key -> interval(requireNonNull(ratios.get(key))))
                        .mapToDouble(ratio -> Math.max(ratio.high(), 1 / ratio.low()))
                        .max()
                        .orElseThrow(),
                rounds.size() > 1 && time.high() > MAX_SWING * time.low());
    }

    /** Whether finalists' rounds, which a worker or a file gave, are times, equal in number and enough for an interval. */
    public static boolean canRank(Collection<List<Double>> rounds) {
        return rounds.stream().map(List::size).distinct().count() <= 1
                && rounds.stream().allMatch(own -> own.size() >= Report.Finals.MIN_ROUNDS)
                && rounds.stream().flatMap(List::stream).allMatch(Ranking::isTime);
    }

    public static boolean isTime(double nanos) {
        return Double.isFinite(nanos) && nanos > 0;
    }

    /** By the number of changes from the default, and then by the configuration's text. */
    public static Comparator<Configuration> simplestFirst(Configuration defaults) {
        return Comparator.<Configuration>comparingInt(
                        configuration -> configuration.differenceFrom(defaults).size())
                .thenComparing(Configuration::toString);
    }

    private static boolean isBeaten(List<Double> ratios) {
        return median(ratios) > NEGLIGIBLE && interval(ratios).low() > 1;
    }

    private static List<Double> ratios(List<Double> own, List<Double> other) {
        return IntStream.range(0, own.size())
                .mapToObj(round -> own.get(round) / other.get(round))
                .toList();
    }

    /**
     * Consecutive rounds are correlated, so they are grouped into nine batches. Whatever their distribution, the median lies
     * between the second and the eighth of nine independent values 96 times in 100.
     */
    static Interval interval(List<Double> rounds) {
        int batches = Report.Finals.MIN_ROUNDS;
        List<Double> medians = IntStream.range(0, batches)
                .mapToObj(batch ->
                        median(rounds.subList(batch * rounds.size() / batches, (batch + 1) * rounds.size() / batches)))
                .sorted()
                .toList();
        return new Interval(medians.get(1), medians.get(batches - 2));
    }

    private static double median(List<Double> values) {
        return Quantiles.median().compute(values);
    }

    public boolean isNoisy() {
        return doubt > MAX_DOUBT || unsteady;
    }

    List<String> warnings() {
        if (doubt > MAX_DOUBT) {
            return List.of(String.format(
                    Locale.ROOT,
                    "the machine was too noisy to decide: finalists that tied may differ by %.0f%%; stop other work on it, or raise `finals_time` in a profile",
                    100 * (doubt - 1)));
        }
        return unsteady
                ? List.of(String.format(
                        Locale.ROOT,
                        "the machine was busy: the winner's time varied %.1f-fold in the final, and an idle machine may pick another winner",
                        time.high() / time.low()))
                : List.of();
    }
}
