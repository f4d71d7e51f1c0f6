package dev.hone.tuner.search;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.random.RandomGenerator;

/** The results that a model is fitted to. Their objectives have mean 0 and deviation 1, and higher is better. */
final class Sample {
    private final List<Point> points;
    private final double[] objectives;

    /** Takes results with the best first. Of too many, it keeps the best and an even spread of the others. */
    Sample(List<Result> ranked, int max, RandomGenerator random) {
        List<Result> kept = ranked.size() <= max ? ranked : thin(ranked, max, random);
        points = kept.stream().map(Result::point).toList();
        objectives = standardized(speeds(kept));
        Cholesky.addScaled(objectives, 1, standardized(rankScores(kept)), objectives.length);
        standardized(objectives);
    }

    /** Keeps the size of a lead, and makes little of how slow the slow are. A failure counts as the slowest. */
    private static double[] speeds(List<Result> ranked) {
        double best = ranked.getFirst().score();
        double[] speeds = new double[ranked.size()];
        for (int index = 0;
                index < speeds.length && best > 0 && ranked.getFirst().passed();
                index++) {
            speeds[index] =
                    ranked.get(index).passed() ? best / ranked.get(index).score() : speeds[index - 1];
        }
        return speeds;
    }

    /** From ranks alone, spread out among the best, whose scores may be close. Those that tie share a rank. */
    private static double[] rankScores(List<Result> ranked) {
        double[] rankScores = new double[ranked.size()];
        int first = 0;
        for (int end = 1; end <= rankScores.length; end++) {
            if (end == rankScores.length
                    || ranked.get(end).score() > ranked.get(first).score()) {
                Arrays.fill(rankScores, first, end, -Math.log(0.1 + (first + end) / 2.0 / rankScores.length));
                first = end;
            }
        }
        return rankScores;
    }

    private static List<Result> thin(List<Result> ranked, int max, RandomGenerator random) {
        int best = max / 2;
        List<Result> kept = new ArrayList<>(ranked.subList(0, best));
        long others = (long) ranked.size() - best;
        int strata = max - best;
        for (int stratum = 0; stratum < strata; stratum++) {
            kept.add(ranked.get(
                    best + (int) random.nextLong(others * stratum / strata, others * (stratum + 1) / strata)));
        }
        return kept;
    }

    /** Changes the array, and returns it. */
    private static double[] standardized(double[] values) {
        double mean = Arrays.stream(values).average().orElseThrow();
        double deviation = Math.sqrt(Arrays.stream(values)
                .map(value -> (value - mean) * (value - mean))
                .average()
                .orElseThrow());
        Arrays.setAll(values, index -> deviation < 1e-12 ? 0 : (values[index] - mean) / deviation);
        return values;
    }

    int size() {
        return points.size();
    }

    /** The best first. */
    List<Point> points() {
        return points;
    }

    double objective(int index) {
        return objectives[index];
    }
}
