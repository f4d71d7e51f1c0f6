package dev.hone.tuner.search;

import java.util.Arrays;
import java.util.List;

/** How well a covariance explains a sample: the logarithm of the sample's probability under the Gaussian process. */
final class Likelihood {
    private final Covariance covariance;
    private final int features;
    private final double[][] guesses;
    private final double[] surprises;

    /** By point and feature, the distances to the points before it. */
    private final double[][][] gaps;

    Likelihood(Covariance covariance, Sample sample) {
        this.covariance = covariance;
        features = covariance.features().size();
        List<Point> points = sample.points();
        guesses = points.stream().map(covariance::guesses).toArray(double[][]::new);
        surprises = new double[sample.size()];
        Arrays.setAll(surprises, index -> sample.objective(index) - covariance.mean(guesses[index]));
        gaps = new double[sample.size()][features][];
        for (int index = 0; index < features; index++) {
            Feature feature = covariance.features().get(index);
            int[] codes = points.stream()
                    .mapToInt(point -> point.get(feature.dimension()))
                    .toArray();
            for (int row = 0; row < codes.length; row++) {
                gaps[row][index] = new double[row];
                for (int column = 0; column < row; column++) {
                    gaps[row][index][column] = feature.distance(codes[row], codes[column]);
                }
            }
        }
    }

    /** At the covariance's present weights: by each feature's, then by the objective's variance, then by the noise's. */
    double[] gradient() {
        int size = surprises.length;
        double[][] distances = new double[size][];
        Cholesky factor = new Cholesky();
        for (int row = 0; row < size; row++) {
            distances[row] = new double[row + 1];
            for (int feature = 0; feature < features; feature++) {
                Cholesky.addScaled(distances[row], covariance.weight(feature), gaps[row][feature], row);
            }
            double[] entries = new double[row + 1];
            for (int column = 0; column <= row; column++) {
                entries[column] =
                        covariance.at(distances[row][column]) + covariance.shared(guesses[row], guesses[column]);
            }
            entries[row] += covariance.noise();
            factor.add(entries);
        }
        // With a = K⁻¹y, the derivative by each entry of K is half that entry of a aᵀ - K⁻¹.
        double[] solved = factor.solve(surprises);
        double[][] inverse = factor.inverse();
        double[] gradient = new double[features + 2];
        double[] pulls = new double[size];
        for (int row = 0; row < size; row++) {
            for (int column = 0; column < row; column++) {
                double pull = solved[row] * solved[column] - inverse[row][column];
                gradient[features] += pull * covariance.at(distances[row][column]) / covariance.variance();
                pulls[column] = pull * covariance.slope(distances[row][column]);
            }
            for (int feature = 0; feature < features; feature++) {
                gradient[feature] += Cholesky.dot(pulls, gaps[row][feature], row);
            }
            double own = (solved[row] * solved[row] - inverse[row][row]) / 2;
            gradient[features] += own;
            gradient[features + 1] += own;
        }
        return gradient;
    }
}
