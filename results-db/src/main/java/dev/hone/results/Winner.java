package dev.hone.results;

import dev.hone.model.Outcome;
import java.time.Duration;
import java.util.List;
import java.util.SequencedMap;

/**
 * The best candidate for a subject, as measured in its final.
 *
 * @param tried how many candidates had been judged when it won
 * @param warnings the weaknesses of its check
 */
public record Winner(
        Subject subject,
        String key,
        SequencedMap<String, String> configuration,
        Outcome.Measured measured,
        Origin origin,
        int tried,
        List<String> warnings) {
    /**
     * What it takes to emit the winner again, and so to tell whether it is still current.
     *
     * @param project the path that was tuned
     */
    public record Origin(String project, int threads, Duration trialTime) {}
}
