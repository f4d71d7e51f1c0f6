package dev.hone.tuner.search;

import java.util.Arrays;

/** A configuration as a position in each dimension's list of values. The user's own names come first. */
public final class Point {
    private final int[] codes;
    private final int hash;

    /** Keeps the array, which must not change afterwards. */
    Point(int[] codes) {
        this.codes = codes;
        int mixed = 0;
        for (int code : codes) {
            // Arrays.hashCode multiplies by 31, which collides once a dimension has more values than that.
            mixed = (mixed + code) * 0x9E3779B1;
        }
        hash = mixed;
    }

    public int get(int dimension) {
        return codes[dimension];
    }

    int[] codes() {
        return codes.clone();
    }

    Point with(int dimension, int code) {
        int[] changed = codes();
        changed[dimension] = code;
        return new Point(changed);
    }

    /** Without its last dimensions, or with more that are at their defaults. */
    Point resized(int width) {
        return width == codes.length ? this : new Point(Arrays.copyOf(codes, width));
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof Point point && hash == point.hash && Arrays.equals(codes, point.codes);
    }

    @Override
    public int hashCode() {
        return hash;
    }
}
