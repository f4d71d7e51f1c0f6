package dev.hone.codegen.schedule.gpu.kernel;

import static dev.hone.frontend.scalar.ScalarOp.AND;
import static dev.hone.frontend.scalar.ScalarOp.DIVIDE;
import static dev.hone.frontend.scalar.ScalarOp.LESS;
import static dev.hone.frontend.scalar.ScalarOp.MIN;
import static dev.hone.frontend.scalar.ScalarOp.REMAINDER;
import static dev.hone.frontend.scalar.ScalarOp.SHIFT_RIGHT;
import static dev.hone.model.ElementType.I64;
import static dev.hone.model.ElementType.U32;
import static dev.hone.model.ElementType.U64;

import dev.hone.frontend.simt.Term;
import dev.hone.model.ElementType;
import dev.hone.model.Extent;
import java.util.ArrayList;
import java.util.List;

/** Arithmetic on i64 terms that are never negative. A shortcut is taken only if it holds in every call. */
public final class Indices {
    public static final Term THREAD = new Term.ThreadIndex();

    private Indices() {}

    public static Term of(long value) {
        return Term.of(I64, value);
    }

    public static Term of(Extent extent) {
        return Term.of(extent);
    }

    public static Term sum(Term left, Term right) {
        if (left instanceof Term.Constant constant) {
            return right instanceof Term.Constant other
                    ? of(constant.bits() + other.bits())
                    : right.plus(constant.bits());
        }
        return right instanceof Term.Constant constant ? left.plus(constant.bits()) : left.plus(right);
    }

    public static Term product(Term term, long factor) {
        return product(term, Extent.of(factor));
    }

    public static Term product(Term term, Extent factor) {
        return term instanceof Term.Constant constant
                ? of(factor.times(constant.bits()))
                : factor.is(0) ? of(0) : term.times(factor);
    }

    public static Term quotient(Term dividend, long divisor, long bound) {
        return quotient(dividend, Extent.of(divisor), Extent.of(bound));
    }

    /** The dividend is less than {@code bound}. A GPU divides 32 bits several times as fast as 64. */
    public static Term quotient(Term dividend, Extent divisor, Extent bound) {
        if (bound.isAtMost(divisor)) {
            return of(0);
        }
        if (isPowerOfTwo(divisor)) {
            return divisor.is(1) ? dividend : dividend.apply(SHIFT_RIGHT, Long.numberOfTrailingZeros(divisor.max()));
        }
        Term quotient = dividend.to(narrowest(bound, divisor)).apply(DIVIDE, divisor);
        // The range analysis would pair the largest dividend with the smallest divisor, and give up 32-bit addresses.
        return (divisor.isFixed() || divisor.min() < 1
                        ? quotient
                        : quotient.apply(MIN, bound.minus(1).floorDiv(divisor).max()))
                .to(I64);
    }

    public static Term remainder(Term dividend, long divisor, long bound) {
        return remainder(dividend, Extent.of(divisor), Extent.of(bound));
    }

    /** The dividend is less than {@code bound}. */
    public static Term remainder(Term dividend, Extent divisor, Extent bound) {
        if (divisor.is(1) || bound.isAtMost(divisor)) {
            return divisor.is(1) ? of(0) : dividend;
        }
        return isPowerOfTwo(divisor)
                ? dividend.apply(AND, divisor.minus(1))
                : dividend.to(narrowest(bound, divisor))
                        .apply(REMAINDER, divisor)
                        .to(I64);
    }

    private static boolean isPowerOfTwo(Extent extent) {
        return extent.isFixed() && Long.bitCount(extent.constant()) == 1;
    }

    public static Term isBelow(Term term, long limit, long bound) {
        return isBelow(term, Extent.of(limit), Extent.of(bound));
    }

    /** Whether a term that is less than {@code bound} is less than {@code limit} too. */
    public static Term isBelow(Term term, Extent limit, Extent bound) {
        return bound.isAtMost(limit)
                ? KernelBuilder.TRUE
                : term.to(narrowest(bound, limit)).apply(LESS, limit);
    }

    public static Term isInTiled(Term position, long extent, long tile) {
        return isInTiled(position, Extent.of(extent), tile);
    }

    /** Whether a position lies within an extent that is covered with tiles of some size. */
    public static Term isInTiled(Term position, Extent extent, long tile) {
        return isBelow(position, extent, extent.ceilDiv(tile).times(tile));
    }

    /** A term that is less than {@code bound}, or failing that the last value below {@code limit}, or 0 if there is none. */
    public static Term clamped(Term term, Extent limit, Extent bound) {
        return bound.isAtMost(limit)
                ? term
                : term.to(narrowest(bound, limit))
                        .apply(MIN, limit.minus(1).atLeast(Extent.ZERO))
                        .to(I64);
    }

    /** Any i64, of which a negative one counts as huge. */
    static Term atMost(Term term, Extent last) {
        if (term instanceof Term.Constant known) {
            return of(known.bits() < 0 ? last : last.atMost(Extent.of(known.bits())));
        }
        return term.to(U64).apply(MIN, last).to(I64);
    }

    /** The counters of the {@code index}-th point of some loops, in row-major order. */
    public static List<Term> unflatten(KernelBuilder kernel, Term index, List<Extent> extents) {
        List<Term> counters = new ArrayList<>();
        Term rest = kernel.let(index);
        for (int loop = extents.size() - 1; loop >= 0; loop--) {
            Extent bound = Extent.product(extents.subList(0, loop + 1));
            counters.addFirst(kernel.let(remainder(rest, extents.get(loop), bound)));
            rest = kernel.let(quotient(rest, extents.get(loop), bound));
        }
        return counters;
    }

    private static ElementType narrowest(Extent bound, Extent operand) {
        return Math.max(bound.max(), operand.max()) < 1L << Integer.SIZE ? U32 : U64;
    }
}
