package dev.hone.tuner.search;

import com.google.common.collect.ImmutableSet;
import java.util.List;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.stream.Stream;

/** What some constraints leave of the ways to take one value for each name. */
public sealed interface Combinations {
    record Some(VariantSet variants) implements Combinations {}

    /** Not proven if the combinations were too many to try them all. */
    record None(List<BlockingConstraint> culprits, boolean proven) implements Combinations {}

    /** A constraint, by its position, that refused so many of the choices that it was tested on. */
    record BlockingConstraint(int constraint, long refusals, long tests) {}

    /** Up to this many combinations, counted before the constraints, are always listed. */
    int ALWAYS_LISTED = 100_000;

    /** Of a larger space, this many are listed at most. */
    int MAX_LISTED = 20_000;

    /** How many values are tried in listing a larger space. */
    int STEPS = 100_000;

    /** If that finds nothing, it is tried so many more times, for so many values, each time from somewhere else. */
    int RANDOM_RESTARTS = 2000;

    int RESTART_STEPS = 200;

    static Combinations of(List<Dimension> dimensions, List<Constraint> constraints) {
        double product = dimensions.stream().mapToDouble(Dimension::size).reduce(1, (left, right) -> left * right);
        Enumeration listing = product <= ALWAYS_LISTED
                ? new Enumeration(dimensions, constraints, Integer.MAX_VALUE, Long.MAX_VALUE, _ -> 0)
                : new Enumeration(dimensions, constraints, MAX_LISTED + 1, STEPS, _ -> 0);
        if (!listing.isCutShort()) {
            return listing.found().isEmpty()
                    ? new None(listing.culprits(), true)
                    : new Some(new ListedVariants(dimensions, ImmutableSet.copyOf(listing.found())));
        }
        Optional<List<Point>> known =
                listing.found().isEmpty() ? findByRestarts(dimensions, constraints) : Optional.of(listing.found());
        return known.<Combinations>map(first -> new Some(new SampledVariants(dimensions, constraints, first)))
                .orElseGet(() -> new None(listing.culprits(), false));
    }

    /** From the far end, and then from places that no run's seed changes, since what is found becomes the default. */
    private static Optional<List<Point>> findByRestarts(List<Dimension> dimensions, List<Constraint> constraints) {
        SplittableRandom random = new SplittableRandom(0);
        return Stream.concat(
                        Stream.of(new Enumeration(dimensions, constraints, 1, RESTART_STEPS, size -> size - 1)),
                        Stream.generate(() ->
                                        new Enumeration(dimensions, constraints, 1, RESTART_STEPS, random::nextInt))
                                .limit(RANDOM_RESTARTS))
                .map(Enumeration::found)
                .filter(found -> !found.isEmpty())
                .findFirst();
    }
}
