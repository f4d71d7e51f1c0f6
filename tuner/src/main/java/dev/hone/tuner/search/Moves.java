package dev.hone.tuner.search;

import java.util.ArrayList;
import java.util.List;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;

/** Makes points from other points. What it makes may be known already, ruled out by a constraint, or not canonical. */
final class Moves {
    /** Of a dimension with more values, this many are drawn as neighbours. */
    private static final int MAX_NEIGHBOURS = 32;

    private final Space space;
    private final RandomGenerator random;
    private final int[] variable;

    Moves(Space space, RandomGenerator random) {
        this.space = space;
        this.random = random;
        variable = IntStream.range(0, space.width())
                .filter(dimension -> size(dimension) > 1)
                .toArray();
    }

    private int size(int dimension) {
        return space.dimensions().get(dimension).size();
    }

    /** Changes of one name. */
    List<Point> around(Point centre) {
        List<Point> neighbours = new ArrayList<>();
        for (int dimension : variable) {
            int size = size(dimension);
            for (int step = 1; step < Math.min(size, MAX_NEIGHBOURS + 1); step++) {
                int shift = size > MAX_NEIGHBOURS + 1 ? random.nextInt(1, size) : step;
                neighbours.add(centre.with(dimension, (centre.get(dimension) + shift) % size));
            }
        }
        return neighbours;
    }

    /** Changes one name, and with even odds another, and so on. */
    Point mutate(Point parent) {
        Point child = parent;
        for (boolean more = variable.length > 0; more; more = random.nextBoolean()) {
            child = change(child, variable[random.nextInt(variable.length)]);
        }
        return child;
    }

    /** Moves two names to the next larger or smaller value, which can follow a ridge that either alone would leave. */
    Point nudge(Point parent) {
        Point child = parent;
        for (int count = 0; count < 2 && variable.length > 0; count++) {
            int dimension = variable[random.nextInt(variable.length)];
            child = child.with(
                    dimension, space.dimensions().get(dimension).beside(child.get(dimension), random.nextBoolean()));
        }
        return child;
    }

    Point change(Point point, int dimension) {
        return point.with(dimension, (point.get(dimension) + random.nextInt(1, size(dimension))) % size(dimension));
    }

    /** Takes each value from either parent. */
    Point cross(Point left, Point right) {
        int[] codes = left.codes();
        for (int dimension : variable) {
            if (random.nextBoolean()) {
                codes[dimension] = right.get(dimension);
            }
        }
        return new Point(codes);
    }

    /** Any of the results, and most often one of the first. */
    Point parent(List<Result> ranked) {
        return ranked.get((int) Math.pow(ranked.size() + 1, random.nextDouble()) - 1)
                .point();
    }
}
