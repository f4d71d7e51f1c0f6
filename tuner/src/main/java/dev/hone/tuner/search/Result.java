package dev.hone.tuner.search;

import java.util.OptionalDouble;

/** A point and its score. A lower score is better, and a failure's is infinite. */
record Result(Point point, double score) {
    Result(Point point, OptionalDouble score) {
        this(point, score.stream().filter(Double::isFinite).findAny().orElse(Double.POSITIVE_INFINITY));
    }

    boolean passed() {
        return score < Double.POSITIVE_INFINITY;
    }
}
