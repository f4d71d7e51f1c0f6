package dev.hone.tuner.search;

import dev.hone.tuner.search.Surrogate.Forecast;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.Set;

/**
 * One fitted model and the candidates that it has judged, in order of the improvement to expect from trying them. Several
 * proposals are taken from it. Settling a forecast can only lower its promise, so only those that reach the front are settled.
 */
final class Round {
    /** How many of the proposals that await a result the model keeps clear of. */
    private static final int AWAITED = 16;

    /** The objective by which a candidate should beat the best, so that trials do not go to its near copies. */
    private static final double MARGIN = 0.25;

    private record Entry(Forecast forecast, double promise) {}

    private final Space space;
    private final History history;
    private final Surrogate model;
    private final PriorityQueue<Entry> shortlist =
            new PriorityQueue<>(Comparator.comparingDouble(entry -> -entry.promise()));

    /** The objective to improve on. */
    private final double bar;

    private final Set<Point> seen = new HashSet<>();
    private final int results;
    private int taken;

    Round(Space space, History history, Covariance covariance, Sample sample) {
        this.space = space;
        this.history = history;
        results = history.ranked().size();
        model = new Surrogate(space, covariance, sample);
        history.pending(AWAITED).forEach(model::await);
        bar = model.mean(sample.points().getFirst()) + MARGIN;
    }

    /** Ignores a point that is known or not allowed. */
    void consider(Point candidate) {
        Point point = space.canonical(candidate);
        if (seen.add(point) && history.isNew(point) && space.allows(point)) {
            add(model.forecast(point));
        }
    }

    private void add(Forecast forecast) {
        shortlist.add(new Entry(forecast, promise(forecast.mean() - bar, forecast.deviation())));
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
    private Optional<Forecast> removeBest() {
        while (!shortlist.isEmpty()) {
            Forecast forecast = shortlist.remove().forecast();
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
    List<Point> leaders(int count) {
        List<Forecast> leaders = new ArrayList<>();
        for (int index = 0; index < count; index++) {
            removeBest().ifPresent(leaders::add);
        }
        leaders.forEach(this::add);
        return leaders.stream().map(Forecast::point).toList();
    }

    /** The most promising candidate, given that those taken before will be measured. */
    Optional<Point> take() {
        taken++;
        Optional<Point> next = removeBest().map(Forecast::point);
        next.ifPresent(model::await);
        return next;
    }

    int taken() {
        return taken;
    }

    boolean lacksResults() {
        return history.ranked().size() > results;
    }
}
