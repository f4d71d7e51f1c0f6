package dev.hone.codegen.ir;

import com.google.common.math.LongMath;
import dev.hone.codegen.ir.Index.Atom;
import dev.hone.codegen.ir.Index.Quotient;
import dev.hone.codegen.ir.Index.Remainder;
import dev.hone.model.Extent;
import java.util.Map;

/** The two results of dividing an index, rounded down. Whole multiples of the divisor leave the dividend first. */
record IndexDivision(Index quotient, Index remainder) {
    static IndexDivision of(Index dividend, Extent divisor) {
        return divisor.isFixed() ? byFixed(dividend, divisor.fixed()) : byRanged(dividend, divisor);
    }

    private static IndexDivision byFixed(Index dividend, long divisor) {
        Index whole = dividend.map(each -> each.mapCoefficients(coefficient -> Math.floorDiv(coefficient, divisor)));
        // In a flipped row, (6 i + 5 - j) / 6 is i.
        Index truncated = dividend.map(each -> each.wholeMultiples(Extent.of(divisor)));
        IndexDivision signed =
                taking(dividend, truncated.plus(whole.constant().minus(truncated.constant())), Extent.of(divisor));
        if (signed.remainder.isWithin(divisor)) {
            return signed;
        }
        Index rest = modulo(dividend, divisor);
        if (rest.isWithin(divisor)) {
            return new IndexDivision(whole, rest);
        }
        // (4 a + b) / 12 is a / 3, if b is less than 4.
        for (Extent coefficient : rest.terms().values()) {
            long common = LongMath.gcd(coefficient.factor(), divisor);
            if (common > 1 && modulo(rest, common).isWithin(common)) {
                return inTwoSteps(whole, rest, Extent.of(common), Extent.of(divisor / common));
            }
        }
        return withAtoms(whole, rest, Extent.of(divisor));
    }

    private static IndexDivision byRanged(Index dividend, Extent divisor) {
        IndexDivision divided = taking(dividend, dividend.map(each -> each.wholeMultiples(divisor)), divisor);
        Extent least = divided.remainder.min();
        if (least.min() < 0) {
            // A flipped row of T elements starts at T - 1, which is no whole T less one.
            long borrowed = least.plus(divisor).min() >= 0 ? 1 : Math.ceilDiv(-least.min(), divisor.min());
            divided = taking(dividend, divided.quotient.plus(-borrowed), divisor);
        }
        Index rest = divided.remainder;
        if (rest.isWithin(divisor)) {
            return divided;
        }
        // (T a + b) / (3 T) is a / 3, if b is less than T.
        for (Extent coefficient : rest.terms().values()) {
            if (coefficient.min() > 0 && !coefficient.is(1) && divisor.isMultipleOf(coefficient)) {
                Index low = taking(rest, rest.map(each -> each.wholeMultiples(coefficient)), coefficient).remainder;
                Extent high = divisor.floorDiv(coefficient);
                if (low.isWithin(coefficient) && high.min() > 0) {
                    return inTwoSteps(divided.quotient, rest, coefficient, high);
                }
            }
        }
        return withAtoms(divided.quotient, rest, divisor);
    }

    /** What is left after any quotient. */
    private static IndexDivision taking(Index dividend, Index quotient, Extent divisor) {
        return new IndexDivision(quotient, dividend.add(quotient.times(divisor.times(-1))));
    }

    private static IndexDivision inTwoSteps(Index whole, Index rest, Extent first, Extent second) {
        IndexDivision low = of(rest, first);
        IndexDivision high = of(low.quotient, second);
        return new IndexDivision(
                whole.add(high.quotient), high.remainder.times(first).add(low.remainder));
    }

    private static IndexDivision withAtoms(Index whole, Index rest, Extent divisor) {
        return new IndexDivision(whole.add(Index.of(quotient(rest, divisor))), Index.of(new Remainder(rest, divisor)));
    }

    /** An index that leaves the same remainder, with no negative coefficient. */
    static Index modulo(Index index, long divisor) {
        return index.map(each -> each.mapCoefficients(coefficient -> Math.floorMod(coefficient, divisor)));
    }

    private static Quotient quotient(Index dividend, Extent divisor) {
        return dividend.terms().size() == 1
                        && dividend.terms().keySet().asList().getFirst() instanceof Quotient inner
                        && dividend.equals(Index.of(inner))
                ? new Quotient(inner.dividend(), inner.divisor().times(divisor))
                : new Quotient(dividend, divisor);
    }

    /** Puts neighbouring digits together: n (x / n) + x % n is x, and n (x / n % m) + x % n is x % (n m). */
    static Index recombined(Index sum) {
        for (Map.Entry<Atom, Extent> term : sum.terms().entrySet()) {
            if (term.getKey() instanceof Remainder(Index dividend, Extent divisor)) {
                Index upper = Index.of(quotient(dividend, divisor));
                for (Map.Entry<Atom, Extent> other : sum.terms().entrySet()) {
                    Atom digit = other.getKey();
                    boolean isLast = Index.of(digit).equals(upper);
                    if (other.getValue().equals(term.getValue().times(divisor))
                            && (isLast
                                    || (digit instanceof Remainder next
                                            && next.dividend().equals(upper)))) {
                        Index both = isLast ? dividend : of(dividend, divisor.times(digit.extent())).remainder;
                        Index apart = Index.of(digit).times(divisor).add(Index.of(term.getKey()));
                        return sum.plus(both.add(apart.times(-1)).times(term.getValue()));
                    }
                }
            }
        }
        return sum;
    }
}
