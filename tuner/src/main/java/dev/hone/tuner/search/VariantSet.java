package dev.hone.tuner.search;

import java.util.List;
import java.util.Optional;
import java.util.random.RandomGenerator;

/** The combinations of the user's own values that may be tried. There is always one, and the first is the default. */
public sealed interface VariantSet permits ListedVariants, SampledVariants {
    List<Dimension> dimensions();

    /** All of them, or the first few of a set that is too large to list. */
    List<Point> listed();

    /** The largest int for a set that is too large to list. */
    int count();

    /** Empty past the last that can be found. */
    Optional<Point> at(int index);

    boolean contains(Point variant);

    Point draw(RandomGenerator random);
}
