package dev.hone.tuner.bundle;

import dev.hone.model.Cache;
import dev.hone.model.Candidate;
import dev.hone.model.Device;
import dev.hone.model.Problem;
import dev.hone.tuner.plan.Keys;
import dev.hone.tuner.plan.Plan;
import dev.hone.tuner.plan.Target;
import java.time.Duration;

/**
 * How a bundle was made, which is what it takes to emit its candidates again.
 *
 * @param project the path that was bundled
 * @param compiledFor an architecture, and no particular machine
 */
record Origin(
        String project,
        Device compiledFor,
        String toolchain,
        int threads,
        Duration trialTime,
        Cache cache,
        String strategy,
        long seed) {
    static final String KEY_PREFIX = Problem.CHECKER_VERSION + "-";

    /** With no limit on memory, which is the node's to judge. */
    Target on(Device device) {
        return on(device, Long.MAX_VALUE);
    }

    Target on(Device device, long memoryBytes) {
        return new Target(device, toolchain, memoryBytes, threads, trialTime, cache);
    }

    /**
     * A candidate's key in a bundle, given the plan for the architecture. It may have been emitted for any device. It
     * starts with the checker's version, which tells the results of another release from those of other sources.
     */
    static String key(Plan portable, Candidate candidate) {
        return KEY_PREFIX + Keys.candidate(portable.problem().key(), candidate.code(), candidate.checked());
    }
}
