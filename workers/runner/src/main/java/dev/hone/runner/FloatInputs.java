package dev.hone.runner;

import dev.hone.model.Contents;
import dev.hone.model.ElementType;
import dev.hone.model.Elements;
import java.util.List;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.function.DoubleSupplier;

/** Fills float inputs with the values of the edge cases. */
final class FloatInputs {
    /**
     * How large very large inputs are, as shares of their type's greatest exponent. The first is 2^80 for f32: its square
     * overflows, and -1e30 can still stand for minus infinity.
     */
    private static final List<Double> HUGE_EXPONENTS = List.of(0.625, 0.3125, 0.2, 0.1);

    /** Products may reach this share, and their sums have the rest. */
    private static final double MAX_PRODUCT_EXPONENT = 0.85;

    private static final List<Double> INFINITIES =
            List.of(Double.NEGATIVE_INFINITY, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY);

    private FloatInputs() {}

    /** Those at which no product overflows. A cast or a comparison can hide that from the reference's results. */
    static List<Double> hugeExponents(double degree) {
        return HUGE_EXPONENTS.stream()
                .filter(exponent -> exponent * degree <= MAX_PRODUCT_EXPONENT)
                .toList();
    }

    static boolean serves(InputSet set) {
        return set.isEdgeCase() && set != InputSet.ENDS && set != InputSet.WIDE && set != InputSet.UNREAD;
    }

    /** The elements hold ordinary values, which stay where the input's range has no place for the new ones. */
    static void fill(Elements elements, Input input, Draw draw, double hugeExponent, SplittableRandom random) {
        long count = elements.count();
        if (draw.set() == InputSet.NOT_FINITE) {
            if (input.range().isEmpty()) {
                List<Double> specials = draw.round() == 0 ? List.of(Double.NaN) : INFINITIES;
                specials.forEach(value -> elements.set(random.nextLong(count), value));
            }
            return;
        }
        DoubleSupplier values = values(input, draw, hugeExponent, random);
        double low = input.range().map(Contents.Range::low).orElse(Double.NEGATIVE_INFINITY);
        double high = input.range().map(Contents.Range::high).orElse(Double.POSITIVE_INFINITY);
        for (long index = 0; index < count; index++) {
            double value = values.getAsDouble();
            value = low <= value && value <= high ? value : -value;
            if (low <= value && value <= high) {
                elements.set(index, value);
            }
        }
    }

    private static DoubleSupplier values(Input input, Draw draw, double hugeExponent, SplittableRandom random) {
        ElementType type = input.type();
        boolean first = draw.round() == 0;
        Optional<Contents.Range> range = input.range();
        return switch (draw.set()) {
            case TIES ->
                !first
                        ? () -> dyadic(random)
                        : range.<DoubleSupplier>map(own -> () -> random.nextInt(4) == 0
                                        ? 0
                                        : own.low() + (own.high() - own.low()) * random.nextInt(9) / 8)
                                .orElse(() -> random.nextInt(4) == 0 ? 0 : random.nextInt(-5, 6) / 2.0);
            case TINY -> {
                // Squares of the first are near the usual epsilons, and cubes of the second are still normal.
                double scale = Math.scalb(1.0, type == ElementType.F16 ? (first ? -7 : -12) : first ? -11 : -36);
                yield () -> scale * random.nextDouble(-1, 1);
            }
            case OFFSET -> {
                // Around the root of the precision, where a difference of squares has lost all its digits.
                double ratio =
                        Math.scalb(1.0, type.isHalf() ? type.precision() - 3 : type.precision() / 2 + (first ? -2 : 1));
                double mean =
                        range.map(own -> farEnd(own, first) * (1 - 1 / ratio)).orElse(first ? ratio : -ratio);
                yield () -> mean + mean / ratio * random.nextDouble(-1, 1);
            }
            case HUGE -> {
                int greatest = type == ElementType.F16 ? 16 : type == ElementType.F64 ? 1024 : 128;
                double scale = Math.min(
                        Math.scalb(1.0, (int) (hugeExponent * greatest)),
                        range.map(own -> Math.abs(farEnd(own, true))).orElse(Double.MAX_VALUE));
                // Of both signs, then all negative and all positive, which shows a search that starts from a finite
                // value.
                yield () -> scale
                        * random.nextDouble(0.25, 1)
                        * (draw.round() == 1 || (first && random.nextBoolean()) ? -1 : 1);
            }
            default -> () -> 0;
        };
    }

    /** It has few bits, so that its product with a power of two often lies halfway between two integers. */
    private static double dyadic(SplittableRandom random) {
        return Math.scalb(2.0 * random.nextInt(-8, 8) + 1, -random.nextInt(2, 11));
    }

    /** An end of a range, on the preferred side of zero if the range has both. */
    private static double farEnd(Contents.Range range, boolean positive) {
        return range.low() >= 0 || (positive && range.high() > 0) ? range.high() : range.low();
    }
}
