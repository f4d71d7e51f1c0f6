package dev.hone.tuner.tuning;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import dev.hone.model.Failure;
import dev.hone.results.StoredTrial;
import dev.hone.results.Winner;
import dev.hone.tuner.plan.Plan;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/**
 * How one kernel at one shape ended.
 *
 * @param trials every candidate that was judged, in this run or an earlier one
 * @param measuredNow how many of those this run had to measure
 * @param obstacle why no candidate could be judged, if so
 * @param stages empty unless it was tuned stage by stage
 */
public record TuningResult(
        Plan plan,
        Optional<Winner> winner,
        List<StoredTrial> trials,
        int measuredNow,
        Optional<String> obstacle,
        List<StageResult> stages) {
    public TuningResult(
            Plan plan, Optional<Winner> winner, List<StoredTrial> trials, int measuredNow, Optional<String> obstacle) {
        this(plan, winner, trials, measuredNow, obstacle, List.of());
    }

    TuningResult with(List<StageResult> own) {
        return new TuningResult(plan, winner, trials, measuredNow, obstacle, own);
    }

    /** With those of its stages. */
    public int allMeasuredNow() {
        return measuredNow
                + stages.stream()
                        .mapToInt(stage -> stage.result().measuredNow())
                        .sum();
    }

    /** The rejected trials of its stages, as if they had been the function's. */
    public TuningResult stageRejections() {
        List<StoredTrial> rejected = stages.stream()
                .flatMap(stage -> stage.rejectedInFunction().stream())
                .toList();
        return new TuningResult(plan, Optional.empty(), rejected, 0, Optional.empty());
    }

    public Map<Failure.Kind, List<StoredTrial>> rejections() {
        return trials.stream()
                .filter(trial -> trial.failure().isPresent())
                .collect(groupingBy(trial -> trial.failure().orElseThrow().kind(), TreeMap::new, toList()));
    }

    /** The values that set some rejected candidates apart, by name. */
    public Map<String, List<String>> commonValues(List<StoredTrial> rejected) {
        return new FailurePatterns(trials, plan.space().defaults().values()).of(rejected);
    }

    public int rejected() {
        return rejections().values().stream().mapToInt(List::size).sum();
    }
}
