package dev.hone.codegen.schedule.gpu.kernel;

import static dev.hone.frontend.scalar.ScalarOp.ABS;
import static dev.hone.frontend.scalar.ScalarOp.AND;
import static dev.hone.frontend.scalar.ScalarOp.EQUAL;
import static dev.hone.frontend.scalar.ScalarOp.FUSED_MULTIPLY_ADD;
import static dev.hone.frontend.scalar.ScalarOp.GREATER;
import static dev.hone.frontend.scalar.ScalarOp.LESS;
import static dev.hone.frontend.scalar.ScalarOp.MULTIPLY;
import static dev.hone.frontend.scalar.ScalarOp.NEGATE;
import static dev.hone.frontend.scalar.ScalarOp.OR;
import static dev.hone.frontend.scalar.ScalarOp.SELECT;
import static dev.hone.frontend.scalar.ScalarOp.SHIFT_LEFT;
import static dev.hone.frontend.scalar.ScalarOp.SHIFT_RIGHT;
import static dev.hone.frontend.scalar.ScalarOp.SUBTRACT;
import static dev.hone.frontend.scalar.ScalarOp.XOR;
import static dev.hone.model.ElementType.BOOL;
import static dev.hone.model.ElementType.F64;
import static dev.hone.model.ElementType.I64;
import static dev.hone.model.ElementType.U64;

import com.google.common.math.LongMath;
import dev.hone.frontend.simt.Register;
import dev.hone.frontend.simt.Term;
import dev.hone.model.ElementType;
import java.math.BigInteger;
import java.util.List;
import java.util.stream.IntStream;

/** Sine and cosine of any angle, with no vendor's library. The angle is reduced to within an eighth of a turn in f64. */
record Trigonometry(KernelBuilder kernel) {
    /** Past this, three parts of pi / 2 are too few to reduce an angle. */
    private static final double LARGEST_ANGLE = 0x1p20;

    private static final List<Double> QUARTER_TURN =
            List.of(Math.PI / 2, 6.123233995736766e-17, -1.4973849048591698e-33);

    private static final int FRACTION_BITS = 52;
    private static final int WINDOW_BITS = 48;
    private static final int WINDOWS = 4;
    private static final int WORDS = 21;

    /** A word of zeros, and then the bits of 1 / (2 pi). */
    private static final List<Long> TURNS = turnsPerRadian();

    Term sin(Term x) {
        return x.apply(EQUAL, 0).apply(SELECT, x, wave(x, 0));
    }

    Term cos(Term x) {
        return wave(x, 1);
    }

    /** The sine of an angle that is some quarter turns larger. */
    private Term wave(Term angle, int phase) {
        ElementType type = angle.type();
        Term x = kernel.let(angle.to(F64));
        Term nearest = nearestInteger(x.apply(MULTIPLY, real(2 / Math.PI)));
        Register quarters = kernel.variable(nearest.to(I64));
        Register rest = kernel.variable(x);
        QUARTER_TURN.forEach(part -> kernel.assign(rest, nearest.apply(FUSED_MULTIPLY_ADD, real(-part), rest)));
        Term size = kernel.let(x.apply(ABS));
        kernel.when(
                size.apply(GREATER, real(LARGEST_ANGLE)).apply(AND, size.apply(LESS, real(Double.POSITIVE_INFINITY))),
                () -> reduceLarge(x, type == F64 ? Double.MAX_EXPONENT : Float.MAX_EXPONENT, quarters, rest));

        Term r = kernel.let(rest.to(type));
        Term square = kernel.let(r.apply(MULTIPLY, r));
        int terms = type == F64 ? 9 : 5;
        Term sine = r.apply(MULTIPLY, square).apply(FUSED_MULTIPLY_ADD, polynomial(square, taylor(3, terms - 1)), r);
        Term cosine = square.apply(FUSED_MULTIPLY_ADD, polynomial(square, taylor(2, terms)), Term.of(type, 1));
        Term quadrant = kernel.let(quarters.plus(phase));
        Term value = kernel.let(quadrant.apply(AND, 1).to(BOOL).apply(SELECT, cosine, sine));
        return quadrant.apply(AND, 2).to(BOOL).apply(SELECT, value.apply(NEGATE), value);
    }

    /**
     * For |x| = m 2^e with an integer m, the first e bits of 1 / (2 pi) give only whole turns. The next are multiplied by
     * m a window at a time, exactly, and whole quarter turns are taken out of each product.
     */
    private void reduceLarge(Term x, int greatestExponent, Register quarters, Register rest) {
        Term bits = kernel.let(x.apply(ABS).bitsAs(I64));
        Term magnitude = bits.apply(AND, (1L << FRACTION_BITS) - 1)
                .plus(1L << FRACTION_BITS)
                .to(F64);
        Register factor = kernel.variable(x.apply(LESS, 0).apply(SELECT, magnitude.times(-4), magnitude.times(4)));
        Term first = kernel.let(
                bits.apply(SHIFT_RIGHT, FRACTION_BITS).plus(Long.SIZE - Double.MAX_EXPONENT - FRACTION_BITS));
        int words = (greatestExponent - FRACTION_BITS + (WINDOWS - 1) * WINDOW_BITS) / Long.SIZE + 2;
        Register head = kernel.variable(real(0));
        Register tail = kernel.variable(real(0));
        kernel.assign(quarters, Indices.of(0));
        kernel.loop(first, first.plus(WINDOWS * WINDOW_BITS), WINDOW_BITS, start -> {
            kernel.assign(factor, factor.apply(MULTIPLY, real(Math.scalb(1.0, -WINDOW_BITS))));
            DoubleDouble product = DoubleDouble.product(
                    kernel, factor, kernel.let(window(start, words).to(F64)));
            for (Term part : List.of(product.head(), product.tail())) {
                Term whole = kernel.let(part.to(I64));
                DoubleDouble sum = DoubleDouble.sum(kernel, head, kernel.let(part.apply(SUBTRACT, whole.to(F64))));
                Term carry = nearestInteger(sum.head());
                kernel.assign(head, sum.head().apply(SUBTRACT, carry));
                kernel.assign(tail, tail.plus(sum.tail()));
                kernel.assign(quarters, quarters.plus(whole).plus(carry.to(I64)));
            }
        });
        Term quarter = real(QUARTER_TURN.getFirst());
        kernel.assign(rest, head.apply(FUSED_MULTIPLY_ADD, quarter, tail.apply(MULTIPLY, quarter)));
    }

    /** The bits of {@link #TURNS} from one that lies in its first few words. The form has no constant memory. */
    private Term window(Term start, int words) {
        Term word = kernel.let(start.apply(SHIFT_RIGHT, 6));
        Term high = Term.of(U64, 0);
        Term low = high;
        for (int index = 0; index < words; index++) {
            Term here = kernel.let(word.apply(EQUAL, index));
            high = here.apply(SELECT, Term.of(U64, TURNS.get(index)), high);
            low = here.apply(SELECT, Term.of(U64, TURNS.get(index + 1)), low);
        }
        Term skipped = kernel.let(start.apply(AND, Long.SIZE - 1).to(U64));
        Term following = low.apply(SHIFT_RIGHT, 1).apply(SHIFT_RIGHT, skipped.apply(XOR, Long.SIZE - 1));
        return high.apply(SHIFT_LEFT, skipped).apply(OR, following).apply(SHIFT_RIGHT, Long.SIZE - WINDOW_BITS);
    }

    private Term nearestInteger(Term x) {
        return kernel.let(x.plus(real(0x1.8p52)).plus(real(-0x1.8p52)));
    }

    /** By Horner's rule, with the constant term first. */
    static Term polynomial(Term x, List<Double> coefficients) {
        Term sum = Term.of(x.type(), coefficients.getLast());
        for (double coefficient : coefficients.reversed().subList(1, coefficients.size())) {
            sum = sum.apply(FUSED_MULTIPLY_ADD, x, Term.of(x.type(), coefficient));
        }
        return sum;
    }

    /** -1 / first!, 1 / (first + 2)!, and so on. */
    private static List<Double> taylor(int first, int count) {
        return IntStream.range(0, count)
                .mapToObj(term -> (term % 2 == 0 ? -1.0 : 1.0) / LongMath.factorial(first + 2 * term))
                .toList();
    }

    /** From Machin's formula, pi = 16 atan(1/5) - 4 atan(1/239), in fixed point. */
    private static List<Long> turnsPerRadian() {
        int precision = (WORDS + 1) * Long.SIZE;
        BigInteger turn = arccotangent(5, precision)
                .shiftLeft(5)
                .subtract(arccotangent(239, precision).shiftLeft(3));
        BigInteger inverse = BigInteger.ONE.shiftLeft(2 * precision).divide(turn);
        return IntStream.range(0, WORDS)
                .mapToObj(
                        word -> inverse.shiftRight(precision - word * Long.SIZE).longValue())
                .toList();
    }

    private static BigInteger arccotangent(long n, int precision) {
        BigInteger sum = BigInteger.ZERO;
        BigInteger power = BigInteger.ONE.shiftLeft(precision).divide(BigInteger.valueOf(n));
        for (long odd = 1; power.signum() != 0; odd += 2) {
            sum = sum.add(power.divide(BigInteger.valueOf(odd)));
            power = power.divide(BigInteger.valueOf(-n * n));
        }
        return sum;
    }

    private static Term real(double value) {
        return Term.of(F64, value);
    }
}
