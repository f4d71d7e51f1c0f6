package dev.hone.tuner.search;

import java.util.Locale;

/** The order in which a space is tried. Each starts at the default, and in the end reaches every configuration. */
public enum Strategy {
    /** Exhaustive where the trials cover the space. Otherwise the model, after each of the user's variants if they cover those. */
    AUTO,
    EXHAUSTIVE,
    RANDOM,
    /** Changes one thing at a time in the best so far, combines changes that helped, and now and then jumps. */
    LOCAL,
    /** Learns a model of the score from every result, and tries the moves from which that expects most. */
    MODEL;

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
