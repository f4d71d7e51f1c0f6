package dev.hone.tuner.results;

import dev.hone.results.RunResult;
import dev.hone.results.Subject;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalDouble;

/**
 * What became of one kernel at one shape. At least one side has it.
 *
 * @param limit the ratio of the medians, new over old, past which the change in its direction is more than noise
 * @param sizes of a range, those that both sides have timed
 */
public record Change(
        Optional<RunResult> before, Optional<RunResult> after, Kind kind, OptionalDouble limit, List<AtSize> sizes) {
    /** The new time over the old at one size, which is slower if that alone makes its range so. */
    public record AtSize(String shape, double ratio, boolean isSlower) {}

    public enum Kind {
        /** The times are within the noise of each other. */
        SAME,
        /** The code has changed, and the noise could hide a large regression. */
        INCONCLUSIVE,
        FASTER,
        SLOWER,
        /** It had a winner, and has none. */
        LOST,
        /** It had a winner, and the new side does not have it at all. */
        MISSING,
        /** It had no winner, and has one. */
        NEW,
        /** Neither side has a winner. */
        UNSOLVED,
        /** The new side has it only on other devices, or with other threads or caches. */
        UNLIKE;

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    Change(Optional<RunResult> before, Optional<RunResult> after, Kind kind) {
        this(before, after, kind, OptionalDouble.empty(), List.of());
    }

    public Subject subject() {
        return after.or(() -> before).orElseThrow().subject();
    }

    public Optional<RunResult.Best> oldWinner() {
        return before.flatMap(RunResult::winner);
    }

    public Optional<RunResult.Best> newWinner() {
        return after.flatMap(RunResult::winner);
    }

    /** The new median over the old, where the two were compared. */
    public OptionalDouble ratio() {
        return limit.isEmpty()
                ? limit
                : OptionalDouble.of(newWinner().orElseThrow().medianNanos()
                        / oldWinner().orElseThrow().medianNanos());
    }

    /** The worst of the sizes that make a range slower. */
    public Optional<AtSize> slowestSize() {
        return sizes.stream().filter(AtSize::isSlower).max(Comparator.comparingDouble(AtSize::ratio));
    }

    /** Whether both winners are one candidate: the same code and inputs, on the same device and toolchain. */
    public boolean isSameCode() {
        return oldWinner().isPresent()
                && oldWinner().map(RunResult.Best::key).equals(newWinner().map(RunResult.Best::key));
    }
}
