package dev.hone.runner;

import dev.hone.model.Contents;
import dev.hone.model.ElementType;
import dev.hone.model.Elements;
import dev.hone.model.Problem;
import dev.hone.model.Reference;
import dev.hone.model.TensorType;
import java.util.List;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.stream.LongStream;

/**
 * One round of inputs on which single elements decide a maximum or a minimum. Random integers and bools reach their
 * extremes within a few elements, and random floats seldom have theirs in a tail, so neither shows that a reduction
 * skips some. Here every element lies at one end of the range, but for a few at the other.
 */
public record Spikes(Reference.Traits traits, int round) {
    private static final int MAX_LAYOUTS = 12;

    /** What the layouts past the first few may add up to. Where nothing rounds, a round is far cheaper. */
    private static final long ROUNDED_ELEMENTS = 1 << 20;

    private static final long EXACT_ELEMENTS = 1 << 24;
    private static final long ORACLE_NANOS = 50_000_000;

    /** The oracle is timed once, so on a problem this small, a time this short may be a stall of a loaded machine. */
    private static final long FEW_ELEMENTS = 1 << 14;

    private static final long STALL_NANOS = 250_000_000;

    /** Of unequal size, so that a spike stands out in absolute value too. */
    private static final Contents.Range FLOATS = new Contents.Range(-0.5, 1);

    /** The share of a range of floats over which the values at one end are spread. */
    private static final double SPREAD = 1.0 / 12;

    private enum Layout {
        LAST,
        FIRST,
        /** The first and the last element, which serve at once where they fall to different results. */
        ENDS,
        /** No spike, which finds a reduction that starts from zero, or pads with it. */
        NONE,
        /** The last element of the first tensor alone, which shows in a comparison of two. */
        LONE,
        SCATTERED
    }

    /** Each layout has two rounds: spikes above the rest, and below. */
    private Layout layout() {
        List<Layout> layouts = traits.fewestExtrema() == 1
                ? List.of(Layout.LAST, Layout.FIRST, Layout.NONE, Layout.LONE)
                : List.of(Layout.ENDS, Layout.SCATTERED, Layout.LONE);
        return round / 2 < layouts.size() ? layouts.get(round / 2) : Layout.SCATTERED;
    }

    /** How many rounds a problem gets, given how long its oracle takes. */
    public static int rounds(Problem problem, long oracleNanos) {
        Reference.Traits traits = problem.oracle().traits();
        boolean drawn = Input.of(problem).stream().anyMatch(input -> input.count() > 1 && input.isDrawn());
        if (traits.fewestExtrema() == 0 || !drawn) {
            return 0;
        }
        long elements =
                problem.signature().all().stream().mapToLong(TensorType::count).sum();
        boolean mayBeStall = elements <= FEW_ELEMENTS && oracleNanos < STALL_NANOS;
        long affordable = Math.min(
                (traits.rounding() == 0 ? EXACT_ELEMENTS : ROUNDED_ELEMENTS) / elements,
                mayBeStall ? MAX_LAYOUTS : ORACLE_NANOS / Math.max(1, oracleNanos));
        return 2 * Math.clamp(affordable, traits.fewestExtrema() == 1 ? 3 : 1, MAX_LAYOUTS);
    }

    /** Integers start below zero where some results get no spike, and otherwise at it, since kernels test for zero. */
    List<Recipe> fallbacks() {
        List<Recipe> fallbacks = Recipe.fallbacks(InputSet.SPIKES);
        boolean belowZero = layout() == Layout.NONE || layout() == Layout.SCATTERED;
        return belowZero ? fallbacks : fallbacks.subList(1, fallbacks.size());
    }

    /** Fills the n-th of the tensors that are drawn. Those of one size have their spikes in the same places. */
    void fill(Elements elements, int tensor, Optional<Contents.Range> own, Recipe recipe, SplittableRandom random) {
        Contents.Range range =
                own.orElseGet(() -> elements.type().isFloat() ? FLOATS : recipe.integers(elements.type()));
        boolean above = round % 2 == 0;
        for (long index = 0, count = elements.count(); index < count; index++) {
            elements.set(index, value(elements.type(), range, !above, random));
        }
        places(elements.count(), tensor)
                .forEach(index -> elements.set(index, value(elements.type(), range, above, random)));
    }

    private LongStream places(long count, int tensor) {
        return switch (layout()) {
            case LAST -> LongStream.of(count - 1);
            case FIRST -> LongStream.of(0);
            case ENDS -> LongStream.of(0, count - 1);
            case NONE -> LongStream.empty();
            case LONE -> tensor == 0 ? LongStream.of(count - 1) : LongStream.empty();
            case SCATTERED -> new SplittableRandom(round).longs(Math.min(traits.fewestExtrema(), count / 2), 0, count);
        };
    }

    private static double value(ElementType type, Contents.Range range, boolean high, SplittableRandom random) {
        if (!type.isFloat()) {
            return high ? Math.max(range.low(), range.high() - 1) : range.low();
        }
        double share = high ? 1 - random.nextDouble(SPREAD) : random.nextDouble(SPREAD);
        return range.low() * (1 - share) + range.high() * share;
    }
}
