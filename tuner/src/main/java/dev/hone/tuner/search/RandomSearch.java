package dev.hone.tuner.search;

import java.util.Optional;
import java.util.random.RandomGenerator;
import java.util.stream.Stream;

/** Draws from the whole space. */
record RandomSearch(Space space, History history, RandomGenerator random) implements Proposer {
    /** Once this many draws in a row are known ones, the space is nearly used up. */
    private static final int DRAWS = 32;

    @Override
    public Optional<Point> next() {
        return Stream.generate(() -> space.draw(random))
                .limit(DRAWS)
                .filter(history::isNew)
                .findFirst();
    }
}
