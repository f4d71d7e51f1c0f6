package dev.hone.tuner.bundle;

import dev.hone.results.StoredTrial;
import dev.hone.tuner.plan.Plan;
import dev.hone.tuner.search.Configuration;
import java.util.HashMap;
import java.util.Map;

/** A task as today's sources give it: which candidates are still the code that was measured, and their keys on the device. */
final class CurrentTask {
    private final Plan plan;

    /** The device's key for each of the bundle's that is current. */
    private final Map<String, String> keys = new HashMap<>();

    CurrentTask(BundledPlans.Found plans, BundleTask task) {
        plan = plans.own();
        for (BundleTask.Entry entry : task.candidates()) {

            plan.offered(new Configuration(entry.configuration()))
                    .filter(candidate -> Origin.key(plans.portable(), candidate).equals(entry.key()))
                    .ifPresent(candidate -> keys.put(entry.key(), candidate.key()));
        }
    }

    Plan plan() {
        return plan;
    }

    /** The device's key for each of the bundle's that is current. */
    Map<String, String> keys() {
        return keys;
    }

    /** A final counts only whole, since its finalists were chosen against each other. */
    boolean isCurrent(ResultRecord.Event event) {
        return switch (event) {
            case ResultRecord.Trial trial -> keys.containsKey(trial.key());
            case ResultRecord.Final held -> held.finalists().stream().allMatch(each -> keys.containsKey(each.key()));
            case ResultRecord.Obstacle _ -> !keys.isEmpty();
        };
    }

    /** A current trial as the database stores it. */
    StoredTrial stored(StoredTrial trial) {
        return new StoredTrial(
                key(trial.key()), trial.configuration(), trial.outcome().withPartner(this::key));
    }

    /** One that is not current, as a baseline may be, keeps the bundle's. */
    private String key(String inBundle) {
        return keys.getOrDefault(inBundle, inBundle);
    }
}
