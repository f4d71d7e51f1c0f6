package dev.hone.tuner.search;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/**
 * One way in which a dimension's values are alike or not: being the same, being of a similar size, or being powers of
 * two. Values whose positions are 1 or more apart have nothing in common.
 */
@SuppressWarnings("ArrayRecordComponent") // Read in the model's inner loops, and never compared.
record Feature(int dimension, double[] positions, double usualWeight) {
    // How much each kind is expected to matter before any result is known, in proportion to the others.
    private static final double SIZE = 1;
    private static final double ROUNDNESS = 0.3;
    private static final double WORD = 0.4;
    private static final double IDENTITY_OF_NUMBER = 0.1;

    /** None for a dimension that has one value. */
    static List<Feature> of(int index, Dimension dimension) {
        List<Feature> features = new ArrayList<>();
        List<List<Double>> numbers =
                dimension.values().stream().map(Dimension::numbers).toList();
        int parts = numbers.getFirst().size();
        if (dimension.size() > 2 && numbers.stream().allMatch(value -> value.size() == parts)) {
            for (int part : IntStream.range(0, parts).toArray()) {
                double[] sizes =
                        numbers.stream().mapToDouble(value -> value.get(part)).toArray();
                features.add(new Feature(index, scale(sizes), SIZE / parts));
                features.add(new Feature(
                        index,
                        Arrays.stream(sizes).map(size -> isRound(size) ? 1 : 0).toArray(),
                        ROUNDNESS / parts));
            }
        }
        features.add(new Feature(
                index,
                IntStream.range(0, dimension.size()).asDoubleStream().toArray(),
                features.isEmpty() ? WORD : IDENTITY_OF_NUMBER));
        features.removeIf(feature -> Arrays.stream(feature.positions).distinct().count() == 1);
        return features;
    }

    /** A power of two, or too small to be a size. */
    static boolean isRound(double size) {
        return size <= 2 || size == (double) Long.highestOneBit((long) size);
    }

    /** From 0 for the least to 1 for the greatest: by rank, and for positive sizes halfway to their logarithms. */
    private static double[] scale(double[] sizes) {
        double[] order = Arrays.stream(sizes).distinct().sorted().toArray();
        int last = order.length - 1;
        return Arrays.stream(sizes)
                .map(size -> {
                    double rank = (double) Arrays.binarySearch(order, size) / Math.max(1, last);
                    double span = Math.log(order[last]) - Math.log(order[0]);
                    return order[0] > 0 && span > 0 ? (rank + (Math.log(size) - Math.log(order[0])) / span) / 2 : rank;
                })
                .toArray();
    }

    /** From 0 to 1. */
    double distance(int left, int right) {
        double gap = positions[left] - positions[right];
        return gap * gap < 1 ? gap * gap : 1;
    }
}
