package dev.hone.tuner.search;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.SequencedSet;
import java.util.Set;

/** What a search has proposed, learnt and abandoned. */
final class History {
    private final Space space;
    private final SequencedSet<Point> pending = new LinkedHashSet<>();
    private final Map<Point, Result> results = new HashMap<>();
    private final List<Result> ranked = new ArrayList<>();
    private final Set<Point> abandoned = new HashSet<>();
    private int passed;

    History(Space space) {
        this.space = space;
    }

    void propose(Point point) {
        pending.add(point);
    }

    /** A later result for a point replaces the earlier. */
    void learn(Result result) {
        pending.remove(result.point());
        Result earlier = results.put(result.point(), result);
        if (earlier != null) {
            ranked.remove(earlier);
            passed -= earlier.passed() ? 1 : 0;
        }
        // The comparison never says equal, so a result goes after those that it ties with.
        int place = Collections.binarySearch(ranked, result, (other, key) -> other.score() <= key.score() ? -1 : 1);
        ranked.add(-place - 1, result);
        passed += result.passed() ? 1 : 0;
    }

    void abandon(Point variant) {
        abandoned.add(variant);
    }

    boolean isAbandoned(Point point) {
        return !abandoned.isEmpty() && abandoned.contains(space.variant(point));
    }

    boolean isAllAbandoned() {
        return abandoned.size() == space.variantCount();
    }

    boolean isNew(Point point) {
        return !results.containsKey(point) && !pending.contains(point) && !isAbandoned(point);
    }

    /** How many points have been proposed or learnt. */
    int size() {
        return pending.size() + ranked.size();
    }

    /** The best first, and the failures last. */
    List<Result> ranked() {
        return Collections.unmodifiableList(ranked);
    }

    /** The best first. */
    List<Result> passed() {
        return ranked().subList(0, passed);
    }

    /** Of the proposals that have no result, the newest. */
    List<Point> pending(int max) {
        return pending.reversed().stream().limit(max).toList();
    }
}
