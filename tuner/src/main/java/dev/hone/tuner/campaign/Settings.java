package dev.hone.tuner.campaign;

import dev.hone.tuner.project.Profile;
import dev.hone.tuner.search.Strategy;

/** How hard a run searches, and in what order. */
public record Settings(Profile profile, Strategy strategy, long seed) {
    long trials() {
        return profile.trials().isPresent() ? profile.trials().getAsInt() : Long.MAX_VALUE;
    }
}
