package dev.hone.tuner.search;

import java.util.Arrays;
import java.util.List;
import java.util.function.ToDoubleFunction;

/**
 * A guess at each point's objective that needs no result. The model learns by what factor to multiply it, which for a
 * misleading guess is zero or less.
 *
 * @param trust the factor before any result is known
 * @param doubt the standard deviation of that factor
 */
record PriorMean(ToDoubleFunction<Point> guess, double trust, double doubt) {
    /** What holds for most kernels. The first stands for the unknown mean of all objectives. */
    static List<PriorMean> usual(Space space) {
        return List.of(new PriorMean(_ -> 1, 0, 1), defaultKnobsAreGood(space), powersOfTwoAreGood(space));
    }

    private static PriorMean defaultKnobsAreGood(Space space) {
        return new PriorMean(
                point -> {
                    int turned = 0;
                    for (int knob = space.firstKnob(); knob < space.width(); knob++) {
                        turned += point.get(knob) == 0 ? 0 : 1;
                    }
                    return -turned;
                },
                0.25,
                0.1);
    }

    /** Among the user's values, since vectors, warps and cache lines come in those sizes. */
    private static PriorMean powersOfTwoAreGood(Space space) {
        double[][] roundness = space.dimensions().stream()
                .limit(space.firstKnob())
                .map(PriorMean::roundness)
                .toArray(double[][]::new);
        return new PriorMean(
                point -> {
                    double sum = 0;
                    for (int name = 0; name < roundness.length; name++) {
                        sum += roundness[name][point.get(name)];
                    }
                    return sum;
                },
                0.3,
                0.2);
    }

    /** For each value. Their mean is zero. */
    private static double[] roundness(Dimension dimension) {
        double[] round = dimension.values().stream()
                .mapToDouble(value -> Dimension.numbers(value).stream().allMatch(Feature::isRound) ? 1 : 0)
                .toArray();
        double mean = Arrays.stream(round).average().orElseThrow();
        return Arrays.stream(round).map(value -> value - mean).toArray();
    }
}
