package dev.hone.tuner.tuning;

import dev.hone.results.StoredTrial;
import dev.hone.tuner.plan.StagePlan;
import dev.hone.tuner.search.Configuration;
import java.util.List;

/**
 * How one of a function's stages ended.
 *
 * @param share of the function's time, under the default schedules
 * @param result of the stage alone. Trials count as measured now for only the first function that has the stage
 */
public record StageResult(StagePlan stage, double share, TuningResult result) {
    /** Its rejected trials, each with the configuration of the function that has that schedule. */
    public List<StoredTrial> rejectedInFunction() {
        return result.trials().stream()
                .filter(trial -> trial.failure().isPresent())
                .filter(trial -> stage.plan().space().contains(new Configuration(trial.configuration())))
                .map(trial -> new StoredTrial(
                        trial.key(),
                        Assembly.withOnly(stage, new Configuration(trial.configuration()))
                                .values(),
                        trial.outcome()))
                .toList();
    }
}
