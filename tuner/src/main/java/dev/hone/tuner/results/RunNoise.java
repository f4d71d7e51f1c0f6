package dev.hone.tuner.results;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import com.google.common.math.Quantiles;
import dev.hone.results.RunResult;
import java.util.List;
import java.util.Map;
import java.util.stream.DoubleStream;

/**
 * Estimates by what ratio a machine's speed may differ between two runs. A final's interval cannot tell, since it speaks
 * for a few seconds.
 */
final class RunNoise {
    /** A machine that moves by more than this has changed, and that must not hide a regression. */
    static final double MOST = 1.5;

    private final Side before;
    private final Side after;

    /** By the old side's device, how far apart the two sides timed each finalist that they share. */
    private final ListMultimap<String, Double> shifts = ArrayListMultimap.create();

    /** The pairs are all that will be judged. */
    RunNoise(Side before, Side after, List<Change> pairs) {
        this.before = before;
        this.after = after;
        for (Change pair : pairs) {
            Map<String, Double> later = after.store().finalists(pair.newWinner().orElseThrow());
            before.store().finalists(pair.oldWinner().orElseThrow()).forEach((key, median) -> {
                // Equal medians are one measurement, which the later run took over.
                double apart = apart(median, later.getOrDefault(key, median));
                if (apart > 1) {
                    shifts.put(device(pair), apart);
                }
            });
        }
    }

    /** Not yet limited to {@link #MOST}. */
    double of(Change pair) {
        RunResult.Best old = pair.oldWinner().orElseThrow();
        RunResult.Best now = pair.newWinner().orElseThrow();
        List<Double> shared = shifts.get(device(pair));
        return DoubleStream.of(
                        drift(before.store().paces(old)),
                        drift(after.store().paces(now)),
                        shared.isEmpty() ? 1 : Quantiles.median().compute(shared),
                        pair.isSameCode() ? apart(old.medianNanos(), now.medianNanos()) : 1)
                .max()
                .orElseThrow();
    }

    /** From the 10th percentile to the 90th, so that one disturbed trial does not decide. */
    private static double drift(List<Double> paces) {
        if (paces.isEmpty()) {
            return 1;
        }
        return Quantiles.percentiles().index(90).compute(paces)
                / Quantiles.percentiles().index(10).compute(paces);
    }

    private static double apart(double one, double other) {
        return Math.max(one / other, other / one);
    }

    private static String device(Change pair) {
        return pair.before().orElseThrow().subject().device();
    }
}
