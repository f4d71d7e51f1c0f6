package dev.hone.tuner.report;

import java.util.Arrays;
import java.util.List;

/** A ridge regression in which each value of each parameter adds its own amount to the logarithm of the time. */
final class AdditiveFit {
    private static final int SWEEPS = 50;

    /** One trial: the index of each parameter's value. */
    @SuppressWarnings("ArrayRecordComponent") // Read in the innermost loop, and never compared.
    record Sample(int[] values, double logTime) {}

    private final double[][] effects;
    private double base;

    /** An effect is pulled toward nothing as if by {@code shrinkage} more trials that showed none. */
    AdditiveFit(List<Sample> samples, int[] valueCounts, double shrinkage) {
        effects = Arrays.stream(valueCounts).mapToObj(double[]::new).toArray(double[][]::new);
        int[][] rows = samples.stream().map(Sample::values).toArray(int[][]::new);
        double[] residuals = samples.stream().mapToDouble(Sample::logTime).toArray();
        for (int sweep = 0; sweep < SWEEPS; sweep++) {
            centre(residuals);
            for (int parameter = 0; parameter < effects.length; parameter++) {
                refit(parameter, rows, residuals, shrinkage);
            }
        }
    }

    private void centre(double[] residuals) {
        double mean = 0;
        for (double residual : residuals) {
            mean += residual / residuals.length;
        }
        base += mean;
        for (int row = 0; row < residuals.length; row++) {
            residuals[row] -= mean;
        }
    }

    private void refit(int parameter, int[][] rows, double[] residuals, double shrinkage) {
        double[] old = effects[parameter];
        double[] fresh = new double[old.length];
        int[] counts = new int[old.length];
        for (int row = 0; row < rows.length; row++) {
            int value = rows[row][parameter];
            fresh[value] += residuals[row] + old[value];
            counts[value]++;
        }
        for (int value = 0; value < fresh.length; value++) {
            fresh[value] /= counts[value] + shrinkage;
        }
        for (int row = 0; row < rows.length; row++) {
            int value = rows[row][parameter];
            residuals[row] -= fresh[value] - old[value];
        }
        effects[parameter] = fresh;
    }

    double effect(int parameter, int value) {
        return effects[parameter][value];
    }

    /** A negative index stands for a value with no effect. */
    double predict(int[] values) {
        double sum = base;
        for (int parameter = 0; parameter < values.length; parameter++) {
            sum += values[parameter] < 0 ? 0 : effects[parameter][values[parameter]];
        }
        return sum;
    }
}
