package dev.hone.runner;

import dev.hone.model.Role;
import dev.hone.model.Signature;
import dev.hone.model.Unread;
import java.io.Serializable;
import java.util.List;
import java.util.Optional;

/**
 * Says how to make the inputs of one fixture.
 *
 * @param round counts the draws of a set that has several
 * @param input the one input that gets the set's values while the others get ordinary ones, or {@link #ALL}
 * @param values for {@link InputSet#THRESHOLDS}, what that input holds
 * @param unread for {@link InputSet#UNREAD}, where the outliers go
 */
public record Draw(InputSet set, int round, int input, List<Double> values, Optional<Unread> unread)
        implements Serializable {
    static final int ALL = -1;

    /** The round of {@link InputSet#THRESHOLDS} in which one element has the value, and the others are zero. */
    static final int LONE = 1;

    /** The draw that every other builds on. */
    public static final Draw FIRST = new Draw(InputSet.RANDOM, 0);

    public Draw(InputSet set, int round) {
        this(set, round, ALL);
    }

    Draw(InputSet set, int round, int input) {
        this(set, round, input, List.of(), Optional.empty());
    }

    public boolean isFirst() {
        return equals(FIRST);
    }

    boolean targets(int other) {
        return input == ALL || input == other;
    }

    public String describe(Signature signature) {
        if (input == ALL) {
            return set.description;
        }
        String name = signature.having(Role::isInput).get(input).name();
        return set.description + " in " + name
                + unread.map(Unread::elements)
                        .map(elements -> elements.cardinality() == 1
                                ? " (element %d)".formatted(elements.nextSetBit(0))
                                : " (%d elements, from element %d on)"
                                        .formatted(elements.cardinality(), elements.nextSetBit(0)))
                        .orElse("");
    }
}
