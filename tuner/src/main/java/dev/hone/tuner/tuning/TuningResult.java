package dev.hone.tuner.tuning;

import dev.hone.model.Failure;
import dev.hone.model.Outcome;
import dev.hone.results.StoredTrial;
import dev.hone.results.Winner;
import dev.hone.tuner.plan.Plan;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * How one kernel at one shape ended.
 *
 * @param trials every candidate that was judged, in this run or an earlier one
 * @param measuredNow how many of those this run had to measure
 * @param obstacle why no candidate could be judged, if so
 */
public record TuningResult(
        Plan plan, Optional<Winner> winner, List<StoredTrial> trials, int measuredNow, Optional<String> obstacle) {
    /** The rejected candidates, by cause. */
    public Map<Failure.Kind, List<StoredTrial>> rejections() {
        Map<Failure.Kind, List<StoredTrial>> groups = new EnumMap<>(Failure.Kind.class);
        for (StoredTrial trial : trials) {
            if (trial.outcome() instanceof Outcome.Rejected(Failure failure)) {
                groups.computeIfAbsent(failure.kind(), _ -> new ArrayList<>()).add(trial);
            }
        }
        return groups;
    }

    /** The values that set some rejected candidates apart, by name. */
    public Map<String, List<String>> commonValues(List<StoredTrial> rejected) {
        return new FailurePatterns(trials, plan.space().defaults().values()).of(rejected);
    }

    public int rejected() {
        return rejections().values().stream().mapToInt(List::size).sum();
    }
}
