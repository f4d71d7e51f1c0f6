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

/** Arithmetic on i64 terms that are never negative. */
public final class Indices {
    public static final Term THREAD = new Term.ThreadIndex();

    private Indices() {}

    public static Term of(long value) {
        return Term.of(I64, value);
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
        return term instanceof Term.Constant constant
                ? of(constant.bits() * factor)
                : factor == 0 ? of(0) : term.times(factor);
    }

    /** The dividend is less than {@code bound}. A GPU divides 32 bits several times as fast as 64. */
    public static Term quotient(Term dividend, long divisor, long bound) {
        if (bound <= divisor) {
            return of(0);
        }
        if (Long.bitCount(divisor) == 1) {
            return divisor == 1 ? dividend : dividend.apply(SHIFT_RIGHT, Long.numberOfTrailingZeros(divisor));
        }
        return dividend.to(narrowest(bound)).apply(DIVIDE, divisor).to(I64);
    }

    /** The dividend is less than {@code bound}. */
    public static Term remainder(Term dividend, long divisor, long bound) {
        if (divisor == 1 || bound <= divisor) {
            return divisor == 1 ? of(0) : dividend;
        }
        return Long.bitCount(divisor) == 1
                ? dividend.apply(AND, divisor - 1)
                : dividend.to(narrowest(bound)).apply(REMAINDER, divisor).to(I64);
    }

    /** Whether a term that is less than {@code bound} is less than {@code limit} too. */
    public static Term isBelow(Term term, long limit, long bound) {
        return bound <= limit ? KernelBuilder.TRUE : term.to(narrowest(bound)).apply(LESS, limit);
    }

    /** Whether a position lies within an extent that is covered with tiles of some size. */
    public static Term isInTiled(Term position, long extent, long tile) {
        return isBelow(position, extent, Math.ceilDiv(extent, tile) * tile);
    }

    /** A term that is less than {@code bound}, or failing that the last value below {@code limit}. */
    public static Term clamped(Term term, long limit, long bound) {
        return bound <= limit
                ? term
                : term.to(narrowest(bound)).apply(MIN, limit - 1).to(I64);
    }

    /** Any i64, of which a negative one counts as huge. */
    static Term atMost(Term term, long last) {
        return term instanceof Term.Constant known
                ? of(known.bits() < 0 ? last : Math.min(known.bits(), last))
                : term.to(U64).apply(MIN, last).to(I64);
    }

    /** The counters of the {@code index}-th point of some loops, in row-major order. */
    public static List<Term> unflatten(KernelBuilder kernel, Term index, List<Long> extents) {
        List<Term> counters = new ArrayList<>();
        Term rest = kernel.let(index);
        long bound = Extent.product(Extent.listOf(extents)).fixed();
        for (long extent : extents.reversed()) {
            counters.addFirst(kernel.let(remainder(rest, extent, bound)));
            rest = kernel.let(quotient(rest, extent, bound));
            bound /= extent;
        }
        return counters;
    }

    private static ElementType narrowest(long bound) {
        return bound < 1L << Integer.SIZE ? U32 : U64;
    }
}
