package dev.hone.tuner.tuning;

import dev.hone.tuner.plan.RangePlan;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** One device's ranges, which are split and checked once all its searches are done. A rejection reopens an anchor's search. */
final class RangeRuns {
    /** The part of the progress that they stand for, beside the searches. */
    private static final double SHARE = 0.3;

    private final List<RangePlan> plans;
    private final PlanRuns searches;
    private final Function<RangePlan, RangeRun> start;
    private final List<RangeRun> begun = new ArrayList<>();

    RangeRuns(List<RangePlan> plans, PlanRuns searches, RunConfig config, long run) {
        this.plans = plans;
        this.searches = searches;
        start = plan -> new RangeRun(plan, searches, config, run);
    }

    /** The next job of a range or of a search. Empty while all that is left waits for reports, and once all is done. */
    Optional<DeviceRun.Assignment> next(long now, int workers) {
        while (true) {
            // Ranges go first, so that candidates with a known fault are out before an anchor holds another final.
            Optional<DeviceRun.Assignment> next = ofRanges(now, workers);
            boolean waited = !searches.isDone() || begun.size() < plans.size();
            next = next.or(() -> searches.next(now, workers));
            // The searches may have ended without a job.
            if (next.isPresent() || !waited || !searches.isDone()) {
                return next;
            }
            plans.stream().skip(begun.size()).map(start).toList().forEach(begun::add);
        }
    }

    private Optional<DeviceRun.Assignment> ofRanges(long now, int workers) {
        for (RangeRun range : begun) {
            Optional<DeviceRun.Assignment> next = range.search().next(now, workers);
            if (next.isPresent()) {
                return next;
            }
        }
        return Optional.empty();
    }

    /** With the searches. */
    boolean isDone() {
        return searches.isDone()
                && begun.size() == plans.size()
                && begun.stream().allMatch(range -> range.search().isDone());
    }

    /** From 0 to 1, with the searches. */
    double progress(long now) {
        double share = plans.isEmpty() ? 0 : SHARE;
        return (1 - share) * searches.progress(now)
                + share
                        * begun.stream()
                                .mapToDouble(range -> range.search().progress())
                                .average()
                                .orElse(0);
    }

    Optional<String> activity() {
        return begun.stream()
                .flatMap(range -> range.activity().stream())
                .findFirst()
                .or(searches::activity);
    }

    /** Given the results of all plans. */
    List<RangeResult> results(List<TuningResult> all) {
        return begun.isEmpty()
                ? plans.stream()
                        .map(plan -> RangeResult.among(all, plan, Optional.empty(), Optional.of(RangeRun.UNFINISHED)))
                        .toList()
                : begun.stream().map(range -> range.result(all)).toList();
    }
}
