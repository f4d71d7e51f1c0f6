package dev.hone.results;

import dev.hone.model.Failure;
import dev.hone.model.Outcome;
import java.util.Optional;
import java.util.SequencedMap;

/** A candidate's configuration and what became of it. */
public record StoredTrial(String key, SequencedMap<String, String> configuration, Outcome outcome) {
    /** Empty if it was rejected. */
    public Optional<Outcome.Measured> measured() {
        return outcome instanceof Outcome.Measured measured ? Optional.of(measured) : Optional.empty();
    }

    /** Empty if it passed. */
    public Optional<Failure> failure() {
        return outcome instanceof Outcome.Rejected(Failure failure) ? Optional.of(failure) : Optional.empty();
    }
}
