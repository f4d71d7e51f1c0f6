package dev.hone.tuner.tuning;

import dev.hone.model.Candidate;
import dev.hone.model.Job;
import dev.hone.model.Outcome;
import dev.hone.results.StoredTrial;
import dev.hone.tuner.search.Configuration;
import java.time.Duration;
import java.util.List;

/** Where a {@link TuningTask} gets its candidates, as far as there is time for them: a live search, or a fixed list. */
public interface CandidateSource {
    /** Adds up to a batch of new candidates. If that leaves none pending, the search is over. */
    void propose(PendingCandidates pending, int batch, long now, int workers);

    /** Whether it has nothing to propose until other tasks get further. */
    default boolean isWaiting() {
        return false;
    }

    /** The code of a trial that passed. */
    Candidate candidate(StoredTrial trial);

    /** Whether a final that has just ended undecided may be held again, for longer. */
    boolean hasTimeForLongFinal();

    default Job.Checks finalChecks() {
        return Job.Checks.ALL;
    }

    /** How long a final among so many is timed, given the profile's time. */
    default Duration finalTime(Duration usual, int finalists) {
        return usual;
    }

    /** How many stale trials may be measured again. */
    default long maxRemeasured(long now, int workers) {
        return Long.MAX_VALUE;
    }

    /** Hears the outcome of a pending candidate, with each configuration that gave its code. */
    default void measured(List<Configuration> configurations, Outcome outcome) {}

    /** Hears that a trial which had passed has failed since, or has had its score corrected. */
    default void revised(Configuration configuration, Outcome outcome) {}
}
