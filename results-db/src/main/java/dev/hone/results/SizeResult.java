package dev.hone.results;

import dev.hone.model.Failure;
import dev.hone.model.Job;
import java.util.Map;

/**
 * What one job found of some ranged candidates at an exact shape, by their keys.
 *
 * @param times of those that passed, which were timed against each other
 */
public record SizeResult(String size, Job.Checks checks, Map<String, SizeTime> times, Map<String, Failure> failures) {
    /** Whether it had a failure that was to be measured again. Only its size is then left, as one to check at. */
    public boolean isForgotten() {
        return times.isEmpty() && failures.isEmpty();
    }
}
