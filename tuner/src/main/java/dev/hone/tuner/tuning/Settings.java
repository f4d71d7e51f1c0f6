package dev.hone.tuner.tuning;

import dev.hone.model.Cache;
import dev.hone.tuner.config.Profile;
import dev.hone.tuner.plan.Target;
import dev.hone.tuner.search.Search;
import dev.hone.tuner.search.Space;
import dev.hone.tuner.search.Strategy;

/**
 * How hard a run searches, in what order, and how it times.
 *
 * @param growsWithVariants whether the profile's trials are only a default, which grows to cover the user's own values
 * @param byStage whether a function of several large stages is tuned stage by stage, and not searched whole
 * @param effort the part of one shape's trials and time that a plan gets, which is less than 1 for an anchor of a range
 */
public record Settings(
        Profile profile,
        Strategy strategy,
        long seed,
        boolean growsWithVariants,
        Cache cache,
        boolean byStage,
        double effort) {
    private static final int MAX_VARIANTS_COVERED = 256;

    /** What is left for the schedule's knobs, once every variant has been tried. */
    private static final int KNOB_TRIALS = 12;

    public Settings(
            Profile profile, Strategy strategy, long seed, boolean growsWithVariants, Cache cache, boolean byStage) {
        this(profile, strategy, seed, growsWithVariants, cache, byStage, 1);
    }

    public Settings(Profile profile, Strategy strategy, long seed, boolean growsWithVariants, Cache cache) {
        this(profile, strategy, seed, growsWithVariants, cache, true);
    }

    Settings withEffort(double part) {
        return new Settings(profile, strategy, seed, growsWithVariants, cache, byStage, part);
    }

    /** How many trials a budget allows is not known ahead, so under one no space counts as covered. */
    Search search(Space space) {
        return new Search(space, strategy, profile.budget().isPresent() ? 0 : trials(space), seed);
    }

    public TuningTask.Options options(Target target) {
        return new TuningTask.Options(profile.finalists(), target.trialTime(), profile.finalsTime(), profile.timeout());
    }

    long trials(Space space) {
        long trials = profile.trials().isPresent()
                ? (long) Math.ceil(effort * profile.trials().getAsInt())
                : Long.MAX_VALUE;
        return growsWithVariants
                ? Math.max(trials, Math.min(space.variantCount(), MAX_VARIANTS_COVERED) + KNOB_TRIALS)
                : trials;
    }
}
