package dev.hone.tuner.campaign;

import dev.hone.tuner.project.Profile;
import dev.hone.tuner.search.Search;
import dev.hone.tuner.search.Space;
import dev.hone.tuner.search.Strategy;

/** How hard a run searches, and in what order. */
public record Settings(Profile profile, Strategy strategy, long seed) {
    /** How many trials a budget allows is not known ahead, so under one no space counts as covered. */
    Search search(Space space) {
        return new Search(space, strategy, profile.budget().isPresent() ? 0 : trials(), seed);
    }

    long trials() {
        return profile.trials().isPresent() ? profile.trials().getAsInt() : Long.MAX_VALUE;
    }
}
