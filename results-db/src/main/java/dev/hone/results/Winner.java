package dev.hone.results;

import dev.hone.model.Cache;
import dev.hone.model.Interval;
import dev.hone.model.Outcome;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.SequencedMap;

/**
 * The best candidate for a subject, as measured in its final.
 *
 * @param interval of its median, unless it is from a database of the first formats
 * @param ties the finalists that could not be told from it
 * @param tried how many candidates had been judged when it won
 * @param field a digest of those candidates
 * @param warnings the weaknesses of its check and its timing
 */
public record Winner(
        Subject subject,
        String key,
        SequencedMap<String, String> configuration,
        Outcome.Measured measured,
        Optional<Interval> interval,
        List<SequencedMap<String, String>> ties,
        Origin origin,
        int tried,
        String field,
        List<String> warnings) {
    /**
     * What it takes to emit the winner again, and so to tell whether it is still current.
     *
     * @param project the path that was tuned
     */
    public record Origin(String project, int threads, Duration trialTime, Cache cache) {}
}
