package dev.hone.tuner.search;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** What related problems suggest about this one: points to try first, and a prior from each problem. */
final class Transfer {
    private static final int MAX_PROBLEMS = 4;
    private static final int SEEDS = 4;
    private static final int FAVOURITES = 32;
    private static final int MAX_SAMPLED = 128;
    private static final int ADAPTING_STEPS = 10;

    /** Of all problems together. With a doubt this close to the trust, a few contrary results cancel it. */
    private static final double TRUST = 0.5;

    private static final double DOUBT = 0.4;

    private final Space space;

    /** For each problem, its results at the nearest points of this space, the best first. */
    private final List<List<Result>> problems;

    Transfer(Space space, List<PriorResults> related) {
        this.space = space;
        problems = related.stream()
                .map(this::translate)
                .filter(results -> !results.isEmpty() && results.getFirst().passed())
                .limit(MAX_PROBLEMS)
                .toList();
    }

    /** Where several land on one point, the best speaks for it. Ties go by the point, since a map need have no order. */
    private List<Result> translate(PriorResults priorResults) {
        Set<Point> seen = new HashSet<>();
        return priorResults.scores().entrySet().stream()
                .map(entry -> new Result(space.nearest(entry.getKey()), entry.getValue()))
                .sorted(Comparator.comparingDouble(Result::score)
                        .thenComparingInt(result -> result.point().hashCode()))
                .filter(result -> seen.add(result.point()))
                .toList();
    }

    /** The best of each problem, then the second best of each, and so on. */
    List<Point> seeds() {
        return best(SEEDS + 1)
                .filter(point -> !point.equals(space.origin()))
                .limit(SEEDS)
                .toList();
    }

    /** Candidates for the first model. */
    List<Point> favourites() {
        return best(FAVOURITES).toList();
    }

    private Stream<Point> best(int places) {
        return IntStream.range(0, places)
                .boxed()
                .flatMap(place -> problems.stream()
                        .flatMap(results -> results.stream().skip(place).limit(1)))
                .filter(Result::passed)
                .map(Result::point)
                .distinct();
    }

    /** The first problem gets twice the trust of the second, three times that of the third, and so on. */
    List<PriorMean> priors(RandomGenerator random) {
        double total = IntStream.rangeClosed(1, problems.size())
                .mapToDouble(place -> 1.0 / place)
                .sum();
        List<PriorMean> priors = new ArrayList<>();
        for (List<Result> results : problems) {
            // Each prior is asked about every candidate, so the less trusted get smaller models.
            int place = priors.size() + 1;
            Sample sample = new Sample(results, MAX_SAMPLED / place, random);
            Covariance covariance = new Covariance(space, PriorMean.usual(space));
            covariance.adapt(sample, ADAPTING_STEPS);
            double share = 1 / (place * total);
            priors.add(new PriorMean(
                    new Surrogate(space, covariance, sample)::mean, TRUST * share, DOUBT * Math.sqrt(share)));
        }
        return priors;
    }
}
