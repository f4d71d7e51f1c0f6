package dev.hone.tuner.results;

import dev.hone.model.HoneException;
import dev.hone.results.RunResult;
import dev.hone.results.SizeTime;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.Set;
import java.util.stream.Stream;

/** Two sides' results, subject by subject. */
public record Comparison(Side before, Side after, List<Change> changes) {
    /** A regression is large from this ratio on, or from {@link #MARGIN} above the threshold if that is more. */
    private static final double LARGE = 1.5;

    private static final double MARGIN = 0.4;

    /** Keeps rounding from putting a ratio past a limit that was worked out from that very ratio. */
    private static final double SLACK = 1 + 1e-9;

    /**
     * Refuses an old side that has no winner, against which anything would pass.
     *
     * @param threshold the least ratio that counts as a change, however quiet the machine was
     * @param anyDevice whether results of unlike devices are compared
     */
    public static Comparison of(Side before, Side after, SubjectFilter filter, double threshold, boolean anyDevice) {
        List<RunResult> old = before.resultsBefore(after, filter);
        if (old.stream().allMatch(result -> result.winner().isEmpty())) {
            throw HoneException.usage(before + " has no winner to compare with"
                    + (filter.picksAll() ? "" : " among the kernels, shapes and devices named"));
        }
        // The filter names the old side's devices, whose likes may have other names on the new side.
        List<RunResult> now = after.results(new SubjectFilter(filter.kernels(), filter.shapes(), List.of()));
        List<Change> pairs = Pairing.of(old, now, anyDevice).stream()
                .filter(pair -> pair.before().isPresent() || filter.test(pair.subject()))
                .toList();
        RunNoise noise = new RunNoise(
                before, after, pairs.stream().filter(Comparison::isTimed).toList());
        List<Change> judged = pairs.stream()
                .map(pair ->
                        isTimed(pair) ? judge(pair, commonSizes(before, after, pair), threshold, noise.of(pair)) : pair)
                .toList();
        return new Comparison(before, after, judged);
    }

    private static boolean isTimed(Change pair) {
        return pair.kind() == Change.Kind.SAME;
    }

    /** A change counts if the two intervals are further apart than the machine's speed may have moved. */
    private static Change judge(Change pair, List<Timed> common, double threshold, double noise) {
        RunResult.Best old = pair.oldWinner().orElseThrow();
        RunResult.Best now = pair.newWinner().orElseThrow();
        double allowance = Math.max(threshold, Math.min(noise, RunNoise.MOST));
        double rise = allowance * reach(old, now);
        double fall = allowance * reach(now, old);
        double ratio = now.medianNanos() / old.medianNanos();
        double large = Math.max(LARGE, threshold + MARGIN);
        // A range's mean can hide a cliff. Its sizes are many and briefly timed, so only a large change at one counts.
        List<Change.AtSize> sizes = common.stream()
                .map(size -> new Change.AtSize(
                        size.shape,
                        size.now.nanos() / size.old.nanos(),
                        !pair.isSameCode()
                                && size.now.interval().low()
                                        > Math.max(large, allowance)
                                                * size.old.interval().high()))
                .toList();
        Change.Kind kind;
        if (ratio > rise * SLACK || sizes.stream().anyMatch(Change.AtSize::isSlower)) {
            kind = Change.Kind.SLOWER;
        } else if (1 / ratio > fall * SLACK) {
            // A machine that became faster by more than the allowance can make slower code look like a gain.
            kind = !pair.isSameCode() && ratio * noise >= large ? Change.Kind.INCONCLUSIVE : Change.Kind.FASTER;
        } else {
            kind = !pair.isSameCode() && Math.max(rise, fall) >= large ? Change.Kind.INCONCLUSIVE : Change.Kind.SAME;
        }
        return new Change(pair.before(), pair.after(), kind, OptionalDouble.of(ratio >= 1 ? rise : 1 / fall), sizes);
    }

    private record Timed(String shape, SizeTime old, SizeTime now) {}

    private static List<Timed> commonSizes(Side before, Side after, Change pair) {
        if (!pair.subject().isRange()) {
            return List.of();
        }
        Map<String, SizeTime> now = after.times(pair.newWinner().orElseThrow());
        return before.times(pair.oldWinner().orElseThrow()).entrySet().stream()
                .flatMap(old -> Stream.ofNullable(now.get(old.getKey()))
                        .map(time -> new Timed(old.getKey(), old.getValue(), time)))
                .toList();
    }

    /** The ratio of the medians at which the faster one's interval touches the slower one's. */
    private static double reach(RunResult.Best fast, RunResult.Best slow) {
        return (fast.interval().high() / fast.medianNanos())
                * (slow.medianNanos() / slow.interval().low());
    }

    public long count(Change.Kind kind) {
        return changes.stream().filter(change -> change.kind() == kind).count();
    }

    public List<String> warnings() {
        Set<String> warnings = new LinkedHashSet<>();
        before.caveat().ifPresent(warnings::add);
        after.caveat().ifPresent(warnings::add);
        for (Change change : changes) {
            double ratio = change.ratio().orElse(1);
            if (change.isSameCode() && Math.max(ratio, 1 / ratio) > RunNoise.MOST) {
                warnings.add(String.format(
                        Locale.ROOT,
                        "%s: the same code took %.2f times as long, so it is the machine or its load that has changed",
                        change.subject(),
                        ratio));
            }
        }
        return List.copyOf(warnings);
    }
}
