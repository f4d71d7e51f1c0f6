package dev.hone.tuner.search;

import java.util.Optional;

/** One strategy's choice of the next point. */
interface Proposer {
    /** A point that is new to the history, or empty if the strategy finds none at the moment. */
    Optional<Point> next();
}
