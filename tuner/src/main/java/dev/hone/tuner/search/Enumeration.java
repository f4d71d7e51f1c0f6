package dev.hone.tuner.search;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.List;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;

/**
 * One depth-first pass over the combinations that meet some constraints. A constraint is tested as soon as its last name
 * has a value. Where nothing can follow a value, and no constraint to blame reads that name, its other values are skipped.
 */
final class Enumeration {
    private final int[] sizes;
    private final List<Constraint> constraints;

    /** By the number of dimensions that have values, the constraints that can then be tested. */
    private final int[][] due;

    /** By dimension, the constraints that read it. */
    private final BitSet[] readers;

    private final int[] codes;
    private final List<Point> found = new ArrayList<>();
    private final long[] tests;
    private final long[] refusals;
    private final int maxFound;
    private final IntUnaryOperator start;
    private final BitSet blamed = new BitSet();
    private long stepsLeft;

    /**
     * Runs until it has found enough, has tried {@code steps} values or is through.
     *
     * @param start gives the code to begin with, from a dimension's size
     */
    Enumeration(
            List<Dimension> dimensions,
            List<Constraint> constraints,
            int maxFound,
            long steps,
            IntUnaryOperator start) {
        sizes = dimensions.stream().mapToInt(Dimension::size).toArray();
        this.constraints = constraints;
        this.maxFound = maxFound;
        this.start = start;
        stepsLeft = steps;
        codes = new int[sizes.length];
        tests = new long[constraints.size()];
        refusals = new long[constraints.size()];
        readers = IntStream.range(0, sizes.length).mapToObj(_ -> new BitSet()).toArray(BitSet[]::new);
        int[] depths = new int[constraints.size()];
        for (int index = 0; index < depths.length; index++) {
            for (int dimension : constraints.get(index).dimensions()) {
                readers[dimension].set(index);
                depths[index] = Math.max(depths[index], dimension + 1);
            }
        }
        due = IntStream.rangeClosed(0, sizes.length)
                .mapToObj(depth -> IntStream.range(0, depths.length)
                        .filter(index -> depths[index] == depth)
                        .toArray())
                .toArray(int[][]::new);
        descend(0, blamed);
    }

    /** If nothing is found from here, adds to {@code culprits} the constraints that together are the cause. */
    private void descend(int depth, BitSet culprits) {
        for (int index : due[depth]) {
            tests[index]++;
            if (!constraints.get(index).test().test(codes)) {
                refusals[index]++;
                culprits.set(index);
                return;
            }
        }
        if (depth == sizes.length) {
            found.add(new Point(codes.clone()));
            return;
        }
        int before = found.size();
        int first = start.applyAsInt(sizes[depth]);
        BitSet causes = new BitSet();
        BitSet cause = new BitSet();
        for (int offset = 0; offset < sizes[depth] && !isCutShort(); offset++) {
            stepsLeft--;
            codes[depth] = (first + offset) % sizes[depth];
            cause.clear();
            descend(depth + 1, cause);
            if (found.size() == before && !isCutShort() && !cause.intersects(readers[depth])) {
                culprits.or(cause);
                return;
            }
            causes.or(cause);
        }
        culprits.or(causes);
    }

    /** Whether there may be more than were found. */
    boolean isCutShort() {
        return stepsLeft <= 0 || found.size() >= maxFound;
    }

    /** The last dimension varies fastest. */
    List<Point> found() {
        return Collections.unmodifiableList(found);
    }

    /** Why nothing was found. */
    List<Combinations.BlockingConstraint> culprits() {
        return blamed.stream()
                .mapToObj(index -> new Combinations.BlockingConstraint(index, refusals[index], tests[index]))
                .toList();
    }
}
