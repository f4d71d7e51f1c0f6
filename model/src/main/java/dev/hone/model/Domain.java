package dev.hone.model;

import java.io.Serializable;
import java.util.List;
import java.util.Optional;

/**
 * What the reference's text says about the values of one input.
 *
 * @param positions for an integer that indexes, bounds a loop or is compared with a position, the values that it may take
 * @param thresholds the values at which the result may change course, such as a constant that the input is compared with
 * @param weightBound for a weight of a deep model, the magnitude of its floats at which a layer keeps the size of its input
 */
public record Domain(Optional<Contents.Range> positions, List<Double> thresholds, Optional<Double> weightBound)
        implements Serializable {
    public static final Domain ANY = new Domain(Optional.empty(), List.of(), Optional.empty());

    /** The user's range, or else the positions. */
    public Optional<Contents.Range> range(Contents contents) {
        return contents instanceof Contents.Range own ? Optional.of(own) : positions;
    }
}
