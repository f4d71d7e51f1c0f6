package dev.hone.tuner.search;

import dev.hone.tuner.search.Surrogate.Forecast;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** One fitted model and the candidates that it has judged, from which several proposals are taken. */
final class Round {
    /** How many of the proposals that await a result the model keeps clear of. */
    private static final int AWAITED = 16;

    /** The objective by which a candidate should beat the best, so that trials do not go to its near copies. */
    private static final double MARGIN = 0.25;

    private final Space space;
    private final History history;
    private final Surrogate model;
    private final Shortlist shortlist;
    private final Set<Point> seen = new HashSet<>();
    private final int results;
    private int taken;

    Round(Space space, History history, Covariance covariance, Sample sample) {
        this.space = space;
        this.history = history;
        results = history.ranked().size();
        model = new Surrogate(space, covariance, sample);
        history.pending(AWAITED).forEach(model::await);
        shortlist = new Shortlist(model.mean(sample.points().getFirst()) + MARGIN);
    }

    /** Ignores a point that is known or not allowed. */
    void consider(Point candidate) {
        Point point = space.canonical(candidate);
        if (seen.add(point) && history.isNew(point) && space.allows(point)) {
            shortlist.add(model.forecast(point));
        }
    }

    /** The most promising candidates that are left. */
    List<Point> leaders(int count) {
        return shortlist.leaders(count, history);
    }

    /** The most promising candidate, given that those taken before will be measured. */
    Optional<Point> take() {
        taken++;
        Optional<Point> next = shortlist.take(history).map(Forecast::point);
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
