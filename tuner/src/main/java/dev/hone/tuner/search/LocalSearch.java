package dev.hone.tuner.search;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.random.RandomGenerator;
import java.util.stream.Stream;

/** Changes one name at a time in the best so far, combines changes that helped, and now and then draws at random. */
final class LocalSearch implements Proposer {
    private static final int JUMP_EVERY = 12;
    private static final int COMBINE_EVERY = 3;

    /** How many of the best are combined with the very best. */
    private static final int PARENTS = 3;

    private final Space space;
    private final History history;
    private final RandomGenerator random;
    private final RandomSearch jumps;
    private final int[] timesVaried;

    LocalSearch(Space space, History history, RandomGenerator random) {
        this.space = space;
        this.history = history;
        this.random = random;
        jumps = new RandomSearch(space, history, random);
        timesVaried = new int[space.width()];
    }

    @Override
    public Optional<Point> next() {
        if (history.size() % JUMP_EVERY == 0) {
            return jumps.next();
        }
        List<Result> ranked = history.passed();
        Optional<Point> combined = history.size() % COMBINE_EVERY == 0 ? combine(ranked) : Optional.empty();
        Stream<Point> centres =
                ranked.isEmpty() ? Stream.of(space.origin()) : ranked.stream().map(Result::point);
        return combined.or(
                        () -> centres.flatMap(centre -> vary(centre).stream()).findFirst())
                .or(jumps::next);
    }

    /** The best, with the changes from the default that a runner-up has. */
    private Optional<Point> combine(List<Result> ranked) {
        Point origin = space.origin();
        return ranked.stream()
                .skip(1)
                .limit(PARENTS)
                .map(parent -> {
                    int[] codes = ranked.getFirst().point().codes();
                    for (int dimension = 0; dimension < codes.length; dimension++) {
                        if (parent.point().get(dimension) != origin.get(dimension)) {
                            codes[dimension] = parent.point().get(dimension);
                        }
                    }
                    return space.canonical(new Point(codes));
                })
                .filter(child -> history.isNew(child) && space.allows(child))
                .findFirst();
    }

    /** Changes the name that has been tried least for the number of values that it has. */
    private Optional<Point> vary(Point centre) {
        record Change(int dimension, List<Point> untried, double effort) {}
        List<Change> changes = new ArrayList<>();
        for (int dimension = 0; dimension < space.width(); dimension++) {
            List<Point> neighbours = space.neighbours(centre, dimension);
            List<Point> untried = neighbours.stream().filter(history::isNew).toList();
            changes.add(new Change(dimension, untried, timesVaried[dimension] / Math.sqrt(neighbours.size())));
        }
        Optional<Change> chosen = changes.stream()
                .filter(change -> !change.untried().isEmpty())
                .min(Comparator.comparingDouble(Change::effort));
        chosen.ifPresent(change -> timesVaried[change.dimension()]++);
        return chosen.map(Change::untried).map(untried -> untried.get(random.nextInt(untried.size())));
    }
}
