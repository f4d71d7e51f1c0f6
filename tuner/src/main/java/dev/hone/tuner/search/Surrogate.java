package dev.hone.tuner.search;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A Gaussian process: from a sample, the objective to expect at any point, and how far off that may be. */
final class Surrogate {
    private final Covariance covariance;
    private final List<Point> measured;

    /** The measured points, and then those whose results are awaited. */
    private final List<Point> points;

    private final List<double[]> guesses = new ArrayList<>();
    private final Cholesky factor = new Cholesky();
    private final double[] coefficients;

    /** One over the variance of each measurement. */
    private final double[] precisions;

    /** By dimension and value, that part of the distance to each measured point. Filled on demand. */
    private final double[][] @Nullable [] parts;

    Surrogate(Space space, Covariance covariance, Sample sample) {
        this.covariance = covariance;
        measured = sample.points();
        points = new ArrayList<>(measured);
        parts = space.dimensions().stream()
                .map(dimension -> new double[dimension.size()][])
                .toArray(double[][][]::new);
        measured.forEach(point -> guesses.add(covariance.guesses(point)));
        double[] surprises = new double[sample.size()];
        precisions = new double[sample.size()];
        for (int index = 0; index < sample.size(); index++) {
            double[] row = covariances(measured.get(index), guesses.get(index), index + 1);
            row[index] += covariance.noise();
            precisions[index] = 1 / row[index];
            factor.add(row);
            surprises[index] = sample.objective(index) - covariance.mean(guesses.get(index));
        }
        coefficients = factor.solve(surprises);
    }

    /** With the first {@code count} measured points. */
    private double[] covariances(Point point, double[] guessed, int count) {
        double[] row = new double[count];
        for (int dimension = 0; dimension < parts.length; dimension++) {
            if (parts[dimension].length > 1) {
                double[] part = parts[dimension][point.get(dimension)];
                if (part == null) {
                    part = covariance.distances(dimension, point.get(dimension), measured);
                    parts[dimension][point.get(dimension)] = part;
                }
                Cholesky.addScaled(row, 1, part, count);
            }
        }
        for (int index = 0; index < count; index++) {
            row[index] = covariance.at(row[index]) + covariance.shared(guessed, guesses.get(index));
        }
        return row;
    }

    Forecast forecast(Point point) {
        return new Forecast(point).bounded();
    }

    double mean(Point point) {
        return new Forecast(point).mean();
    }

    /** A point whose result is awaited leaves the means as they are, and makes its surroundings less uncertain. */
    void await(Point point) {
        double[] guessed = covariance.guesses(point);
        points.add(point);
        guesses.add(guessed);
        double[] row = extended(covariances(point, guessed, measured.size()), point, guessed);
        row[row.length - 1] += covariance.noise();
        factor.add(row);
    }

    /** Adds the covariances with the awaited points that the row lacks. */
    private double[] extended(double[] row, Point point, double[] guessed) {
        double[] longer = Arrays.copyOf(row, points.size());
        for (int index = row.length; index < longer.length; index++) {
            longer[index] = covariance.at(covariance.distance(point, points.get(index)))
                    + covariance.shared(guessed, guesses.get(index));
        }
        return longer;
    }

    /** The belief about one point. Its deviation costs far more than its mean, and is worked out on demand. */
    final class Forecast {
        private final Point point;
        private final double[] guessed;
        private final double mean;
        private double[] row;
        private int solved;
        private double variance;

        private Forecast(Point point) {
            this.point = point;
            guessed = covariance.guesses(point);
            row = covariances(point, guessed, measured.size());
            mean = covariance.mean(guessed) + Cholesky.dot(row, coefficients, row.length);
            variance = covariance.own(guessed);
        }

        /** Takes off what the most telling measured point explains alone. All of them together explain more. */
        private Forecast bounded() {
            double explained = 0;
            for (int index = 0; index < row.length; index++) {
                double part = row[index] * row[index] * precisions[index];
                explained = part > explained ? part : explained;
            }
            variance -= explained;
            return this;
        }

        Point point() {
            return point;
        }

        double mean() {
            return mean;
        }

        /** At least the true deviation. It is exact after {@link #settle}, until another point is awaited. */
        double deviation() {
            return Math.sqrt(Math.max(variance, 1e-12));
        }

        boolean isSettled() {
            return solved == points.size();
        }

        void settle() {
            row = extended(row, point, guessed);
            factor.forward(row, solved);
            solved = row.length;
            variance = covariance.own(guessed) - Cholesky.dot(row, row, solved);
        }
    }
}
