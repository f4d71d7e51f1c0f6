package dev.hone.runner;

import dev.hone.model.Job;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/**
 * A candidate's time on the scale of its search: its ratio to a baseline, times the baseline's score.
 *
 * @param baselineScore the score that the baseline came with, which may be from another moment or another worker
 */
public record Score(Timing timing, Timing baseline, double baselineScore) {
    /** A score and a median differ by the machine's drift. By more than this factor, one of them is suspect. */
    private static final double MAX_DRIFT = 2;

    /** A baseline that runs this many times slower than its score is stalled, and says nothing of the machine's speed. */
    private static final double MAX_SLOWDOWN = 4;

    private static final int MAX_ATTEMPTS = 3;

    /**
     * Times the pair until the score agrees with the candidate's samples. If two attempts give the same ratio, the
     * machine's speed has really changed. If none do, the middle one counts.
     *
     * @param timePair gives the timings of the candidate and of the baseline, or nothing if one of them failed
     */
    public static Optional<Score> measure(Supplier<Optional<List<Timing>>> timePair, double baselineScore) {
        List<Score> attempts = new ArrayList<>();
        while (attempts.size() < MAX_ATTEMPTS) {
            Optional<Score> attempt =
                    timePair.get().map(pair -> new Score(pair.getFirst(), pair.getLast(), baselineScore));
            if (attempt.isEmpty()
                    || attempt.get().fitsSamples()
                    || attempts.stream().anyMatch(attempt.get()::confirms)) {
                return attempt;
            }
            attempts.add(attempt.get());
        }
        attempts.sort(Comparator.comparingDouble(Score::ratio));
        return Optional.of(attempts.get(MAX_ATTEMPTS / 2));
    }

    private boolean fitsSamples() {
        return timing.isSteadyBeside(baseline) && Timing.within(MAX_DRIFT, ratio() * baselineScore, timing.median());
    }

    private boolean confirms(Score earlier) {
        return timing.isSteadyBeside(baseline)
                && !isBaselineStalled()
                && Timing.within(Timing.MAX_DISAGREEMENT, ratio(), earlier.ratio());
    }

    private double ratio() {
        return timing.robustRatioTo(baseline);
    }

    /**
     * Whether the baseline runs far faster than its score. Other work only ever slows a kernel, so it is the score that is
     * wrong, and the baseline's median here takes its place.
     */
    public boolean isBaselineStale() {
        return ratio() * baselineScore > MAX_DRIFT * timing.median();
    }

    private boolean isBaselineStalled() {
        return MAX_SLOWDOWN * ratio() * baselineScore < timing.median();
    }

    public double nanos() {
        if (isBaselineStale()) {
            return ratio() * baseline.median();
        }
        if (isBaselineStalled()) {
            return timing.median();
        }
        double score = ratio() * baselineScore;
        // Perhaps only the baseline was slowed. A lead that would make a new baseline must then show in the samples.
        return MAX_DRIFT * score < timing.median()
                ? Math.max(score, Math.min(timing.median(), Job.TimingBaseline.CLEARLY_FASTER * baselineScore))
                : score;
    }
}
