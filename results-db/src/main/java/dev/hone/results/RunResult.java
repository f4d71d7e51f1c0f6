package dev.hone.results;

import dev.hone.model.Cache;
import dev.hone.model.Device;
import dev.hone.model.Interval;
import java.util.Optional;
import java.util.SequencedMap;

/**
 * What a run left for one subject.
 *
 * @param hardware the device with no name, unless a database of the first format did not keep it
 * @param winner empty if there was none, or if it has since been found wrong
 */
public record RunResult(long run, Subject subject, Optional<Device> hardware, Optional<Best> winner) {
    /**
     * A winner, as timed in its final.
     *
     * @param timedIn the run that held the final, which is an earlier one if the winner was taken over
     * @param interval of its median
     */
    public record Best(
            String key,
            String problem,
            SequencedMap<String, String> configuration,
            long timedIn,
            double medianNanos,
            Interval interval,
            int threads,
            Cache cache) {}
}
