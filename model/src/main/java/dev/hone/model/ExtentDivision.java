package dev.hone.model;

import dev.hone.model.Extent.Atom;
import dev.hone.model.Extent.Quotient;
import dev.hone.model.Extent.Term;
import java.util.ArrayList;
import java.util.List;

/**
 * Divides extents, and leaves as little as it can inside a {@link Quotient}, so that two ways to one size meet.
 *
 * <pre>
 * (6 T + 4) / 4   is   T + T / 2 + 1        (H T - 1) / T   is   H - 1        T / 2 / 2   is   T / 4
 * </pre>
 */
final class ExtentDivision {
    private ExtentDivision() {}

    static Extent floor(Extent dividend, Extent divisor) {
        if (divisor.min() < 1) {
            throw new ArithmeticException("the divisor " + divisor + " may not be positive");
        }
        Extent whole = divisor.isFixed()
                ? dividend.mapCoefficients(coefficient -> Math.floorDiv(coefficient, divisor.constant()))
                : wholeMultiples(dividend, divisor);
        Extent rest = dividend.minus(whole.times(divisor));
        if (rest.min() < 0) {
            long borrowed = rest.plus(divisor).min() >= 0 ? 1 : Math.ceilDiv(-rest.min(), divisor.min());
            whole = whole.minus(borrowed);
            rest = rest.plus(divisor.times(borrowed));
        }
        return whole.plus(quotient(rest, divisor));
    }

    private static Extent quotient(Extent dividend, Extent divisor) {
        if (dividend.isLessThan(divisor)) {
            return Extent.ZERO;
        }
        if (dividend.min() / divisor.max() == dividend.max() / divisor.min()) {
            return Extent.of(dividend.min() / divisor.max());
        }
        long common = gcd(dividend.minus(dividend.constant()).factor(), divisor.factor());
        if (common > 1) {
            return quotient(
                    dividend.mapCoefficients(coefficient -> Math.floorDiv(coefficient, common)),
                    divisor.mapCoefficients(coefficient -> coefficient / common));
        }
        if (dividend.terms().size() == 1
                && dividend.terms().getFirst() instanceof Term(long coefficient, List<Atom> factors)
                && coefficient == 1
                && factors.size() == 1
                && factors.getFirst() instanceof Quotient inner) {
            return floor(
                    inner.dividend().plus(inner.divisor().times(dividend.constant())),
                    inner.divisor().times(divisor));
        }
        return Extent.term(1, List.of(new Quotient(dividend, divisor)));
    }

    static Extent wholeMultiples(Extent dividend, Extent divisor) {
        Term leading = divisor.allTerms().getFirst();
        for (Term term : dividend.allTerms()) {
            List<Atom> others = new ArrayList<>(term.factors());
            long times = term.coefficient() / leading.coefficient();
            if (times != 0 && leading.factors().stream().allMatch(others::remove)) {
                Extent part = Extent.term(times, others);
                return part.plus(wholeMultiples(dividend.minus(part.times(divisor)), divisor));
            }
        }
        return Extent.ZERO;
    }

    static long gcd(long left, long right) {
        return right == 0 ? left : gcd(right, left % right);
    }
}
