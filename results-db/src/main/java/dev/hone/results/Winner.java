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
 * @param interval of its median
 * @param ties the finalists that could not be told from it
 * @param rule why it won and they did not, unless it is from a database that did not record it
 * @param tried how many candidates had been judged when it won
 * @param field a digest of those candidates
 * @param warnings the weaknesses of its check and its timing
 */
public record Winner(
        Subject subject,
        String key,
        SequencedMap<String, String> configuration,
        Outcome.Measured measured,
        Interval interval,
        List<SequencedMap<String, String>> ties,
        Optional<Rule> rule,
        Origin origin,
        int tried,
        String field,
        List<String> warnings) {
    public enum Rule {
        /** It was the fastest, round by round. */
        FASTEST,
        /** It was the stored winner, and the fastest did not beat it. */
        STORED,
        /** It was within a negligible margin of the fastest, and came first by its changes from the default. */
        SIMPLEST
    }

    /**
     * What it takes to emit the winner again, and so to tell whether it is still current.
     *
     * @param project the path that was tuned
     */
    public record Origin(String project, int threads, Duration trialTime, Cache cache) {}
}
