package dev.hone.tuner.search;

import java.util.Arrays;
import java.util.List;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

/**
 * How alike the objectives of two points are expected to be. That falls with their distance, a weighted sum over the features.
 * The weights are learnt, so a name that does not matter ends up with almost none.
 */
final class Covariance {
    private static final double USUAL_REACH = 0.7;
    private static final double USUAL_NOISE = 0.02;
    private static final double MIN_NOISE = 1e-4;

    /** How far the logarithm of a weight is expected to stray from the usual. */
    private static final double SPREAD = 1.1;

    private static final double FIRST_STEP = 0.3;

    private final List<Feature> features;
    private final PriorMean[] priors;

    /** Each feature's weight, then the objective's variance, then the noise's. */
    private final double[] weights;

    private final double[] usual;

    Covariance(Space space, List<PriorMean> priors) {
        this.priors = priors.toArray(PriorMean[]::new);
        features = IntStream.range(0, space.width())
                .boxed()
                .flatMap(index -> Feature.of(index, space.dimensions().get(index)).stream())
                .toList();
        // The more names there are, the less each is expected to matter.
        double scale = USUAL_REACH
                / Math.sqrt(features.stream().mapToDouble(Feature::usualWeight).sum());
        usual = DoubleStream.concat(
                        features.stream().mapToDouble(feature -> scale * feature.usualWeight()),
                        DoubleStream.of(1, USUAL_NOISE))
                .toArray();
        weights = usual.clone();
    }

    List<Feature> features() {
        return features;
    }

    double weight(int feature) {
        return weights[feature];
    }

    double variance() {
        return weights[weights.length - 2];
    }

    double noise() {
        return weights[weights.length - 1] + MIN_NOISE;
    }

    /** Between two points that are this far apart, without the priors: the rational quadratic of order 2. */
    double at(double distance) {
        double base = 1 + distance * 0.5;
        return variance() / (base * base);
    }

    /** The derivative of {@link #at}. */
    double slope(double distance) {
        return -at(distance) / (1 + distance * 0.5);
    }

    double distance(Point left, Point right) {
        double distance = 0;
        for (int index = 0; index < features.size(); index++) {
            Feature feature = features.get(index);
            distance +=
                    weights[index] * feature.distance(left.get(feature.dimension()), right.get(feature.dimension()));
        }
        return distance;
    }

    /** One dimension's part of the distances from a value to each of the points. */
    double[] distances(int dimension, int code, List<Point> points) {
        double[] distances = new double[points.size()];
        for (int index = 0; index < features.size(); index++) {
            Feature feature = features.get(index);
            if (feature.dimension() == dimension) {
                for (int other = 0; other < distances.length; other++) {
                    distances[other] += weights[index]
                            * feature.distance(code, points.get(other).get(dimension));
                }
            }
        }
        return distances;
    }

    /** Each prior's guess. */
    double[] guesses(Point point) {
        double[] guesses = new double[priors.length];
        Arrays.setAll(guesses, index -> priors[index].guess().applyAsDouble(point));
        return guesses;
    }

    /** The objective expected before any result. */
    double mean(double[] guesses) {
        double mean = 0;
        for (int index = 0; index < guesses.length; index++) {
            mean += priors[index].trust() * guesses[index];
        }
        return mean;
    }

    /** What the uncertainty of the priors adds to the covariance of two points. */
    double shared(double[] left, double[] right) {
        double shared = 0;
        for (int index = 0; index < left.length; index++) {
            shared += priors[index].doubt() * priors[index].doubt() * left[index] * right[index];
        }
        return shared;
    }

    /** The variance of a point's objective before any result. */
    double own(double[] guesses) {
        return variance() + shared(guesses, guesses);
    }

    /**
     * Moves the weights towards the most probable for a sample. Each has its own step, which grows while its slope keeps
     * its sign and shrinks when that turns. No surrogate made before may be used after.
     */
    void adapt(Sample sample, int rounds) {
        Likelihood likelihood = new Likelihood(this, sample);
        double[] steps = new double[weights.length];
        double[] slopes = new double[weights.length];
        Arrays.fill(steps, FIRST_STEP);
        for (int round = 0; round < rounds; round++) {
            double[] gradient = likelihood.gradient();
            for (int index = 0; index < weights.length; index++) {
                double slope =
                        weights[index] * gradient[index] - Math.log(weights[index] / usual[index]) / (SPREAD * SPREAD);
                steps[index] *= slope * slopes[index] < 0 ? 0.5 : slope * slopes[index] > 0 ? 1.2 : 1;
                slopes[index] = slope;
                weights[index] *= Math.exp(Math.signum(slope) * steps[index]);
            }
        }
    }
}
