package dev.hone.model;

import dev.hone.model.Extent.Atom;
import dev.hone.model.Extent.Minimum;
import dev.hone.model.Extent.Quotient;
import dev.hone.model.Extent.Symbol;
import dev.hone.model.Extent.Term;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Finds a number that an extent is never below. Plain intervals cannot show that {@code T * T - T} or
 * {@code T - 2 * (T / 2)} is never negative, and indices are simplified by just such facts.
 */
final class ExtentBounds {
    private static final BigInteger LIMIT = BigInteger.valueOf(Long.MAX_VALUE);

    /** Stands for any lesser number too, so it must not be scaled or shifted into a bound. */
    private static final long UNBOUNDED = -Long.MAX_VALUE;

    /** The search meets the same parts again and again, and without these takes exponential time over nested atoms. */
    private static final Map<Extent, Long> KNOWN = new ConcurrentHashMap<>();

    private static final int MAX_KNOWN = 1 << 14;

    private static final int MAX_BERNSTEIN_TERMS = 32;

    private ExtentBounds() {}

    static long lower(Extent extent) {
        if (extent.isFixed()) {
            return extent.constant();
        }
        Long bound = KNOWN.get(extent);
        if (bound == null) {
            bound = search(extent);
            if (KNOWN.size() >= MAX_KNOWN) {
                KNOWN.clear();
            }
            KNOWN.put(extent, bound);
        }
        return bound;
    }

    private static long search(Extent extent) {
        long bound = Math.max(
                Math.max(fromCorner(extent, false), fromCorner(extent, true)),
                Math.max(factoring(extent), bernstein(extent)));
        // The longest goes first, since another may be a part of it.
        return extent.terms().stream()
                .flatMap(term -> term.factors().stream())
                .filter(atom -> !(atom instanceof Symbol))
                .max((left, right) ->
                        left.toString().length() - right.toString().length())
                .map(atom -> {
                    try {
                        return Math.max(bound, eliminating(extent, atom));
                    } catch (ArithmeticException _) {
                        return bound;
                    }
                })
                .orElse(bound);
    }

    /** Writes each atom as its distance from one end of its range, multiplies out, and takes the worst of each term. */
    private static long fromCorner(Extent extent, boolean fromTop) {
        Map<Atom, Ends> ranges = new HashMap<>();
        Map<List<Atom>, BigInteger> shifted = new HashMap<>();
        for (Term term : extent.allTerms()) {
            List<Atom> factors = term.factors();
            for (int chosen = 0; chosen < 1 << factors.size(); chosen++) {
                BigInteger coefficient = BigInteger.valueOf(term.coefficient());
                List<Atom> distances = new ArrayList<>();
                for (int index = 0; index < factors.size(); index++) {
                    Ends range = ranges.computeIfAbsent(factors.get(index), ExtentBounds::range);
                    if ((chosen >> index & 1) == 0) {
                        coefficient = coefficient.multiply(BigInteger.valueOf(fromTop ? range.high : range.low));
                    } else {
                        coefficient = coefficient.multiply(
                                BigInteger.valueOf(fromTop ? range.low - range.high : range.high - range.low));
                        distances.add(factors.get(index));
                    }
                }
                shifted.merge(distances, coefficient, BigInteger::add);
            }
        }
        return clamped(shifted.entrySet().stream()
                .map(term -> term.getKey().isEmpty()
                        ? term.getValue()
                        : term.getValue().min(BigInteger.ZERO))
                .reduce(BigInteger.ZERO, BigInteger::add));
    }

    /**
     * The least coefficient in Bernstein's basis. That shows a product of dimensions to be positive where one rises as
     * another falls, as in {@code (T + 1) * (257 - T)}. It is tried only where an atom has a power.
     */
    private static long bernstein(Extent extent) {
        Map<Atom, Integer> degrees = new HashMap<>();
        for (Term term : extent.terms()) {
            term.factors().forEach(atom -> degrees.merge(atom, Collections.frequency(term.factors(), atom), Math::max));
        }
        double terms =
                degrees.values().stream().mapToDouble(degree -> degree + 1).reduce(1, (left, right) -> left * right);
        if (Collections.max(degrees.values()) == 1 || terms > MAX_BERNSTEIN_TERMS) {
            return UNBOUNDED;
        }
        long bound = Long.MAX_VALUE;
        for (int basis = 0; basis < terms; basis++) {
            List<BigInteger> parts = new ArrayList<>(extent.allTerms().stream()
                    .map(term -> BigInteger.valueOf(term.coefficient()))
                    .toList());
            BigInteger scale = BigInteger.ONE;
            int rest = basis;
            for (Map.Entry<Atom, Integer> atom : degrees.entrySet()) {
                int degree = atom.getValue();
                int index = rest % (degree + 1);
                rest /= degree + 1;
                Ends range = range(atom.getKey());
                scale = scale.multiply(binomial(degree, index));
                for (int term = 0; term < parts.size(); term++) {
                    int power =
                            Collections.frequency(extent.allTerms().get(term).factors(), atom.getKey());
                    parts.set(term, parts.get(term).multiply(bernsteinOfPower(range, power, degree, index)));
                }
            }
            // Rounding toward zero is sound, since the extent is an integer.
            bound = Math.min(
                    bound,
                    clamped(parts.stream()
                            .reduce(BigInteger.ZERO, BigInteger::add)
                            .divide(scale)));
        }
        return bound;
    }

    /** The coefficient of {@code v^index} in {@code (low + high v)^power (1 + v)^(degree - power)}. */
    private static BigInteger bernsteinOfPower(Ends range, int power, int degree, int index) {
        BigInteger sum = BigInteger.ZERO;
        for (int highs = Math.max(0, index - degree + power); highs <= Math.min(power, index); highs++) {
            sum = sum.add(binomial(power, highs)
                    .multiply(binomial(degree - power, index - highs))
                    .multiply(BigInteger.valueOf(range.high).pow(highs))
                    .multiply(BigInteger.valueOf(range.low).pow(power - highs)));
        }
        return sum;
    }

    private static BigInteger binomial(int n, int k) {
        long value = 1;
        for (int step = 1; step <= k; step++) {
            value = value * (n - k + step) / step;
        }
        return BigInteger.valueOf(value);
    }

    /** Takes out an atom that every term has, as in {@code T * (256 - T)}. */
    private static long factoring(Extent extent) {
        for (Atom atom : extent.terms().getFirst().factors()) {
            if (extent.terms().size() > 1
                    && extent.terms().stream().allMatch(term -> term.factors().contains(atom))) {
                long other = lower(extent.wholeMultiples(Extent.term(1, List.of(atom))));
                Ends range = range(atom);
                return other == UNBOUNDED
                        ? UNBOUNDED
                        : clamped(BigInteger.valueOf(other)
                                .multiply(BigInteger.valueOf(other < 0 ? range.high : range.low))
                                .add(BigInteger.valueOf(extent.constant())));
            }
        }
        return UNBOUNDED;
    }

    private static long clamped(BigInteger bound) {
        return bound.max(LIMIT.negate()).min(LIMIT).longValue();
    }

    private record Ends(long low, long high) {}

    private static Ends range(Atom atom) {
        return switch (atom) {
            case Symbol symbol -> new Ends(symbol.min() / symbol.multipleOf(), symbol.max() / symbol.multipleOf());
            case Quotient(Extent dividend, Extent divisor) ->
                new Ends(
                        Math.max(0, dividend.min()) / divisor.max(),
                        dividend.max() == Long.MAX_VALUE
                                ? Long.MAX_VALUE
                                : dividend.max() / Math.max(1, divisor.min()));
            case Minimum(Extent left, Extent right) ->
                new Ends(Math.min(left.min(), right.min()), Math.min(left.max(), right.max()));
        };
    }

    /** Reads the extent as {@code rest + weight * atom}, and puts what bounds the atom in its place. */
    private static long eliminating(Extent extent, Atom atom) {
        if (extent.terms().stream().anyMatch(term -> Collections.frequency(term.factors(), atom) > 1)) {
            return UNBOUNDED;
        }
        Extent alone = Extent.term(1, List.of(atom));
        Extent weight = extent.wholeMultiples(alone);
        Extent rest = extent.minus(weight.times(alone));
        boolean falls = weight.max() <= 0;
        if (atom instanceof Minimum(Extent left, Extent right)) {
            long first = lower(rest.plus(weight.times(left)));
            long second = lower(rest.plus(weight.times(right)));
            if (!falls) {
                return Math.min(first, second);
            }
            // The lesser of two is at most their mean, which shows that abs(T - U) is never negative.
            Extent sum = left.plus(right);
            long mean = sum.isFixed() ? lower(rest.plus(weight.times(sum.floorDiv(2)))) : UNBOUNDED;
            return Math.max(mean, Math.max(first, second));
        }
        Quotient quotient = (Quotient) atom;
        Extent divisor = quotient.divisor();
        if (!falls && weight.min() < 0) {
            return UNBOUNDED;
        }
        // The quotient times the divisor lies within a divisor below the dividend.
        Extent multiple = falls ? quotient.dividend() : quotient.dividend().minus(divisor.minus(1));
        long scaled = lower(rest.times(divisor).plus(weight.times(multiple)));
        return scaled == UNBOUNDED ? UNBOUNDED : Math.ceilDiv(scaled, scaled < 0 ? divisor.min() : divisor.max());
    }
}
