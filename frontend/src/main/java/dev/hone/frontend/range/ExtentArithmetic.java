package dev.hone.frontend.range;

import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.model.Extent;
import java.util.Optional;

/** Integer operations on extents, where an extent can hold the result. */
public final class ExtentArithmetic {
    /** Bounding an extent takes time exponential in its degree, and in its quotients and minima. */
    public static final int MAX_DEGREE = 12;

    private static final int MAX_WEIGHT = 150;

    /** Bounds saturate at the ends of an i64, so what is simplified by them stays well within. */
    private static final long MAX_BOUNDED = 1L << 60;

    private ExtentArithmetic() {}

    /** Empty also if it may overflow or divide by zero. A function of one operand is given it twice. */
    public static Optional<Extent> apply(ScalarOp function, Extent left, Extent right) {
        try {
            return result(function, left, right).filter(result -> isSimple(result) && fitsThroughout(result));
        } catch (ArithmeticException _) {
            return Optional.empty();
        }
    }

    /** Whether every step of its computation fits an i64. Simplifying a quotient can leave it a far larger dividend. */
    private static boolean fitsThroughout(Extent extent) {
        return magnitude(extent) < Long.MAX_VALUE
                && extent.terms().stream()
                        .flatMap(term -> term.factors().stream())
                        .allMatch(atom -> switch (atom) {
                            case Extent.Symbol _ -> true;
                            case Extent.Quotient(Extent left, Extent right) ->
                                fitsThroughout(left) && fitsThroughout(right);
                            case Extent.Minimum(Extent left, Extent right) ->
                                fitsThroughout(left) && fitsThroughout(right);
                        });
    }

    /** No partial sum of its terms is greater. */
    public static long magnitude(Extent extent) {
        return extent.mapCoefficients(Math::absExact).max();
    }

    /** The outcome of a comparison, if the bounds show that it is the same at every size. */
    public static Optional<Boolean> decide(ScalarOp comparison, Extent left, Extent right) {
        return apply(ScalarOp.SUBTRACT, left, right).flatMap(difference -> {
            long least = difference.min();
            long greatest = difference.max();
            boolean outcome = comparison.holds(Long.signum(least), 0);
            return outcome == comparison.holds(Long.signum(greatest), 0)
                            && outcome == comparison.holds(Long.signum(Math.clamp(0, least, greatest)), 0)
                    ? Optional.of(outcome)
                    : Optional.empty();
        });
    }

    public static boolean isSimple(Extent extent) {
        return degree(extent) <= MAX_DEGREE && weight(extent) <= MAX_WEIGHT;
    }

    public static int degree(Extent extent) {
        return extent.isFixed() ? 0 : extent.terms().getFirst().factors().size();
    }

    private static int weight(Extent extent) {
        return extent.terms().stream()
                .flatMap(term -> term.factors().stream())
                .mapToInt(atom -> switch (atom) {
                    case Extent.Symbol _ -> 1;
                    case Extent.Quotient(Extent left, Extent right) -> 8 + 2 * (weight(left) + weight(right));
                    case Extent.Minimum(Extent left, Extent right) -> 8 + 2 * (weight(left) + weight(right));
                })
                .sum();
    }

    private static Optional<Extent> result(ScalarOp function, Extent left, Extent right) {
        long reach = switch (function) {
            case ABS, MIN, MIN_NUMBER, MAX, MAX_NUMBER -> Math.max(magnitude(left), magnitude(right));
            // Simplifying a quotient may multiply a term of the dividend by the divisor.
            case DIVIDE, FLOOR_DIVIDE, REMAINDER, AND -> Math.multiplyExact(magnitude(left), magnitude(right));
            case SHIFT_RIGHT -> Math.multiplyExact(magnitude(left), power(right).orElse(1L));
            default -> 0;
        };
        if (reach > MAX_BOUNDED) {
            return Optional.empty();
        }
        return switch (function) {
            case NEGATE -> Optional.of(left.times(-1));
            case ABS -> Optional.of(left.atLeast(left.times(-1)));
            case ADD -> Optional.of(left.plus(right));
            case SUBTRACT -> Optional.of(left.minus(right));
            case MULTIPLY -> Optional.of(left.times(right));
            case MIN, MIN_NUMBER -> Optional.of(left.atMost(right));
            case MAX, MAX_NUMBER -> Optional.of(left.atLeast(right));
            case DIVIDE -> quotient(left, right);
            case FLOOR_DIVIDE ->
                right.max() < 0
                        ? result(function, left.times(-1), right.times(-1))
                        : Optional.of(right)
                                .filter(divisor -> divisor.min() > 0)
                                .map(left::floorDiv);
            case REMAINDER -> quotient(left, right).map(quotient -> left.minus(quotient.times(right)));
            case SHIFT_LEFT -> power(right).map(left::times);
            case SHIFT_RIGHT -> power(right).map(left::floorDiv);
            case AND -> left.isFixed() ? masked(right, left) : masked(left, right);
            default -> Optional.empty();
        };
    }

    /** Rounded toward zero. */
    private static Optional<Extent> quotient(Extent dividend, Extent divisor) {
        if (divisor.max() < 0) {
            return quotient(dividend.times(-1), divisor.times(-1));
        }
        if (divisor.min() < 1) {
            return Optional.empty();
        }
        return dividend.dividedExactly(divisor)
                .or(() -> Optional.of(dividend.atLeast(Extent.ZERO)
                        .floorDiv(divisor)
                        .minus(dividend.times(-1).atLeast(Extent.ZERO).floorDiv(divisor))));
    }

    private static Optional<Long> power(Extent count) {
        return count.isFixed() && count.constant() >= 0 && count.constant() < Long.SIZE - 1
                ? Optional.of(1L << count.constant())
                : Optional.empty();
    }

    /** For a mask that keeps the lowest bits, or clears them. */
    private static Optional<Extent> masked(Extent value, Extent mask) {
        long bits = mask.constant();
        long modulus = bits < 0 ? -bits : bits + 1;
        if (!mask.isFixed() || modulus < 0 || Long.bitCount(modulus) != 1) {
            return Optional.empty();
        }
        return Optional.of(bits < 0 ? value.floorDiv(modulus).times(modulus) : value.floorMod(modulus));
    }
}
