package dev.hone.tuner.bundle;

import dev.hone.results.Subject;
import java.util.List;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.SequencedMap;

/**
 * A bundle's candidates for one kernel at one shape, or for one stage, in the order in which they are measured.
 *
 * @param defaults the default configuration, which ties are broken towards
 * @param winner the key of the winner that the device had when the bundle was made
 */
record BundleTask(
        String kernel,
        String shape,
        SequencedMap<String, String> defaults,
        List<Entry> candidates,
        Optional<String> winner) {
    /**
     * A candidate.
     *
     * @param key covers the code, the check and the settings, and nothing of the node
     * @param score of one that the device has measured before, and that is here as a baseline and a finalist
     */
    record Entry(String key, SequencedMap<String, String> configuration, OptionalDouble score) {}

    boolean isStage() {
        return new Subject(kernel, shape, "").isStage();
    }

    boolean isAnchor() {
        return new Subject(kernel, shape, "").isAnchor();
    }

    /** For another device than the one whose results the bundle builds on. */
    BundleTask afresh() {
        List<Entry> unscored = candidates.stream()
                .map(each -> new Entry(each.key(), each.configuration(), OptionalDouble.empty()))
                .toList();
        return new BundleTask(kernel, shape, defaults, unscored, Optional.empty());
    }

    @Override
    public String toString() {
        return shape.isEmpty() ? kernel : kernel + " " + shape;
    }
}
