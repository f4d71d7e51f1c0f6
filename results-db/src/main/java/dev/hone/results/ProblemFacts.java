package dev.hone.results;

import dev.hone.model.Cache;
import java.util.Optional;
import java.util.SequencedMap;

/**
 * What is known of a problem without its source. Results imported from another release's bundle lack the workload.
 *
 * @param project the path that was tuned
 */
public record ProblemFacts(
        StoredProblem problem,
        String project,
        Optional<DeviceKind> hardware,
        int threads,
        Cache cache,
        Optional<Workload> workload,
        SequencedMap<String, String> defaults,
        boolean consistencyOnly) {}
