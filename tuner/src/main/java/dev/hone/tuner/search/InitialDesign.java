package dev.hone.tuner.search;

import java.util.Comparator;
import java.util.Optional;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Proposes before there are results to learn from. The user's values are spread evenly, since nothing is known of them.
 * The knobs' defaults are known to be good, so few knobs are turned at first, and more as the proposals mount up.
 */
final class InitialDesign implements Proposer {
    private static final int DRAWS = 12;
    private static final int FIRST_TURNS = 2;

    private final Space space;
    private final History history;
    private final RandomGenerator random;
    private final Moves moves;

    /** How often each value of each dimension has been proposed here. */
    private final int[][] uses;

    private int proposed;

    InitialDesign(Space space, History history, RandomGenerator random) {
        this.space = space;
        this.history = history;
        this.random = random;
        moves = new Moves(space, random);
        uses = space.dimensions().stream()
                .map(dimension -> new int[dimension.size()])
                .toArray(int[][]::new);
    }

    /** Of a few draws, the one whose values have had the least of their share. */
    @Override
    public Optional<Point> next() {
        int turns = turns();
        Optional<Point> chosen = Stream.generate(() -> draw(turns))
                .limit(DRAWS)
                .filter(history::isNew)
                .min(Comparator.comparingDouble(this::usage));
        chosen.ifPresent(point -> {
            for (int dimension = 0; dimension < uses.length; dimension++) {
                uses[dimension][point.get(dimension)]++;
            }
        });
        proposed++;
        return chosen;
    }

    /** Where the knobs are so few that all would be turned, any number of them. */
    private int turns() {
        int knobs = space.width() - space.firstKnob();
        int turns = FIRST_TURNS + (int) Math.log1p(proposed / 16.0);
        return turns < knobs ? turns : knobs == 0 ? 0 : random.nextInt(knobs + 1);
    }

    private Point draw(int turns) {
        Point point = space.drawVariant(random);
        for (int turned = 0; turned < turns && hasKnobToTurn(point); ) {
            int knob = random.nextInt(space.firstKnob(), space.width());
            if (canTurn(point, knob)) {
                point = space.canonical(moves.change(point, knob));
                turned++;
            }
        }
        return point;
    }

    private boolean hasKnobToTurn(Point point) {
        return IntStream.range(space.firstKnob(), space.width()).anyMatch(knob -> canTurn(point, knob));
    }

    private boolean canTurn(Point point, int knob) {
        return point.get(knob) == 0 && space.isActive(point, knob);
    }

    /** A knob's part also counts how often it has been turned at all, so that each gets its turn. */
    private double usage(Point point) {
        double usage = 0;
        for (int dimension = 0; dimension < uses.length; dimension++) {
            int[] counts = uses[dimension];
            if (dimension < space.firstKnob()) {
                usage += counts[point.get(dimension)] * counts.length;
            } else if (point.get(dimension) != 0) {
                usage += counts[point.get(dimension)] + (proposed - counts[0]) / Math.sqrt(counts.length - 1);
            }
        }
        return usage;
    }
}
