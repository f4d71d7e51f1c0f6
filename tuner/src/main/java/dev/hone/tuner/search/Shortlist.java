package dev.hone.tuner.search;

import dev.hone.tuner.search.Surrogate.Forecast;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.PriorityQueue;

/**
 * Forecasts in order of the improvement to expect from trying them. Settling a forecast can only lower that, so only those
 * that reach the front are settled.
 */
final class Shortlist {
    private record Entry(Forecast forecast, double promise) {}

    private final PriorityQueue<Entry> entries =
            new PriorityQueue<>(Comparator.comparingDouble(entry -> -entry.promise()));
    private final double bar;

    /** @param bar the objective to improve on */
    Shortlist(double bar) {
        this.bar = bar;
    }

    void add(Forecast forecast) {
        entries.add(new Entry(forecast, promise(forecast.mean() - bar, forecast.deviation())));
    }

    /**
     * The logarithm of the expected improvement, up to a constant. It takes the objective's distribution to be the logistic
     * one that is nearest the normal, which has it in closed form.
     */
    private static double promise(double lead, double deviation) {
        double scaled = 1.7 * lead / deviation;
        return Math.log(deviation)
                + (scaled < -20 ? scaled : Math.log(scaled > 20 ? scaled : Math.log1p(Math.exp(scaled))));
    }

    /** Removes the most promising that is new. */
    Optional<Forecast> take(History history) {
        while (!entries.isEmpty()) {
            Forecast forecast = entries.remove().forecast();
            if (history.isNew(forecast.point())) {
                if (forecast.isSettled()) {
                    return Optional.of(forecast);
                }
                forecast.settle();
                add(forecast);
            }
        }
        return Optional.empty();
    }

    /** The most promising few, which stay on the list. */
    List<Point> leaders(int count, History history) {
        List<Forecast> leaders = new ArrayList<>();
        for (int index = 0; index < count; index++) {
            take(history).ifPresent(leaders::add);
        }
        leaders.forEach(this::add);
        return leaders.stream().map(Forecast::point).toList();
    }
}
