package dev.hone.model;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * A size, stride or offset that is fixed, or is a polynomial in sizes that a call gives within their ranges. Equal
 * polynomials are equal records. A method that asks whether something holds answers true only if it holds for every call.
 *
 * <p>Heuristics read {@link #typical}, memory is planned for {@link #max}, and code {@linkplain #evaluate evaluates} it.
 *
 * @param terms in descending {@link #ORDER}, with no zero coefficient
 */
public record Extent(long constant, List<Term> terms) implements Serializable {
    public static final Extent ZERO = of(0);
    public static final Extent ONE = of(1);

    private static final Comparator<Atom> ATOM_ORDER =
            Comparator.comparing((Atom atom) -> !(atom instanceof Symbol)).thenComparing(Atom::toString);

    /** By degree, and then factor by factor. Multiplying two products by a third keeps their order. */
    static final Comparator<List<Atom>> ORDER = (left, right) -> {
        int order = Integer.compare(left.size(), right.size());
        for (int index = 0; order == 0 && index < left.size(); index++) {
            order = left.get(index).equals(right.get(index))
                    ? 0
                    : ATOM_ORDER.compare(right.get(index), left.get(index));
        }
        return order;
    };

    public record Term(long coefficient, List<Atom> factors) implements Serializable {}

    /** An integer that is never negative. */
    public sealed interface Atom extends Serializable {}

    /**
     * A size that a call gives, from {@code min} through {@code max}. As an atom it stands for that size divided by
     * {@code multipleOf}, so that coefficients show what divides an extent.
     */
    public record Symbol(String name, long min, long max, long typical, long multipleOf) implements Atom {
        public Symbol {
            if (min < 0 || typical < min || max < typical || (min % multipleOf | max % multipleOf) != 0) {
                throw new IllegalArgumentException(
                        "%s: %d, %d, %d by %d".formatted(name, min, typical, max, multipleOf));
            }
        }

        public boolean contains(long size) {
            return SizeBounds.of(this).contains(size);
        }
    }

    /** Rounded down. */
    public record Quotient(Extent dividend, Extent divisor) implements Atom {}

    public record Minimum(Extent left, Extent right) implements Atom {}

    /** The arithmetic of some language, in which an extent is computed. */
    public interface Evaluator<T> {
        T constant(long value);

        /** The size that the call gave. */
        T size(Symbol symbol);

        T add(T left, T right);

        T multiply(T left, T right);

        /** Neither is negative. */
        T divide(T dividend, T divisor);

        /** Neither is negative. */
        T min(T left, T right);
    }

    public static Extent of(long value) {
        return new Extent(value, List.of());
    }

    /** The size itself. */
    public static Extent of(Symbol symbol) {
        return symbol.min == symbol.max ? of(symbol.min) : term(symbol.multipleOf, List.of(symbol));
    }

    static Extent term(long coefficient, List<Atom> factors) {
        return factors.isEmpty() || coefficient == 0
                ? of(coefficient)
                : new Extent(
                        0,
                        List.of(new Term(
                                coefficient, factors.stream().sorted(ATOM_ORDER).toList())));
    }

    public static List<Extent> listOf(List<Long> values) {
        return values.stream().map(Extent::of).toList();
    }

    public static Extent product(List<Extent> factors) {
        Extent product = ONE;
        for (Extent factor : factors) {
            product = product.times(factor);
        }
        return product;
    }

    public boolean isFixed() {
        return terms.isEmpty();
    }

    /** For code that ranges never reach. */
    public long fixed() {
        if (!isFixed()) {
            throw new IllegalStateException(this + " is not fixed");
        }
        return constant;
    }

    public static List<Long> fixed(List<Extent> extents) {
        return extents.stream().map(Extent::fixed).toList();
    }

    public boolean is(long value) {
        return isFixed() && constant == value;
    }

    public Extent plus(long other) {
        return new Extent(Math.addExact(constant, other), terms);
    }

    public Extent plus(Extent other) {
        if (isFixed() || other.isFixed()) {
            return isFixed() ? other.plus(constant) : plus(other.constant);
        }
        Map<List<Atom>, Long> sum = new TreeMap<>(ORDER.reversed());
        Stream.concat(terms.stream(), other.terms.stream())
                .forEach(term -> sum.merge(term.factors, term.coefficient, Math::addExact));
        return new Extent(
                Math.addExact(constant, other.constant),
                sum.entrySet().stream()
                        .filter(entry -> entry.getValue() != 0)
                        .map(entry -> new Term(entry.getValue(), entry.getKey()))
                        .toList());
    }

    public Extent minus(long other) {
        return plus(Math.negateExact(other));
    }

    public Extent minus(Extent other) {
        return plus(other.times(-1));
    }

    public Extent times(long factor) {
        return isFixed() || factor == 0
                ? of(Math.multiplyExact(constant, factor))
                : mapCoefficients(coefficient -> Math.multiplyExact(coefficient, factor));
    }

    public Extent times(Extent other) {
        if (isFixed() || other.isFixed()) {
            return isFixed() ? other.times(constant) : times(other.constant);
        }
        Extent product = ZERO;
        for (Term left : allTerms()) {
            for (Term right : other.allTerms()) {
                product = product.plus(term(
                        Math.multiplyExact(left.coefficient, right.coefficient),
                        Stream.concat(left.factors.stream(), right.factors.stream())
                                .toList()));
            }
        }
        return product;
    }

    /** The divisor is positive, here and in the methods below. */
    public Extent floorDiv(long divisor) {
        return isFixed() ? of(Math.floorDiv(constant, divisor)) : ExtentDivision.floor(this, of(divisor));
    }

    public Extent floorDiv(Extent divisor) {
        return divisor.isFixed() ? floorDiv(divisor.constant) : ExtentDivision.floor(this, divisor);
    }

    public Extent ceilDiv(long divisor) {
        return plus(divisor - 1).floorDiv(divisor);
    }

    public Extent ceilDiv(Extent divisor) {
        return plus(divisor).minus(1).floorDiv(divisor);
    }

    public Extent floorMod(long divisor) {
        return floorMod(of(divisor));
    }

    public Extent floorMod(Extent divisor) {
        return minus(floorDiv(divisor).times(divisor));
    }

    /** The quotient of a long division of polynomials, in which each coefficient is rounded toward zero. */
    public Extent wholeMultiples(Extent divisor) {
        return isFixed() && divisor.isFixed()
                ? of(constant / divisor.constant)
                : ExtentDivision.wholeMultiples(this, divisor);
    }

    /** Changes each coefficient, and the constant. */
    public Extent mapCoefficients(Function<Long, Long> change) {
        List<Term> changed = new ArrayList<>();
        for (Term term : terms) {
            long coefficient = change.apply(term.coefficient);
            if (coefficient != 0) {
                changed.add(new Term(coefficient, term.factors));
            }
        }
        return new Extent(change.apply(constant), List.copyOf(changed));
    }

    /** The lesser of the two. */
    public Extent atMost(Extent other) {
        if (isAtMost(other) || other.isAtMost(this)) {
            return isAtMost(other) ? this : other;
        }
        long shift = Math.min(0, Math.min(min(), other.min()));
        List<Extent> both = Stream.of(minus(shift), other.minus(shift))
                .sorted(Comparator.comparing(Extent::toString))
                .toList();
        return term(1, List.of(new Minimum(both.getFirst(), both.getLast()))).plus(shift);
    }

    /** The greater of the two. */
    public Extent atLeast(Extent other) {
        return isFixed() && other.isFixed()
                ? of(Math.max(constant, other.constant))
                : plus(other).minus(atMost(other));
    }

    /** No call gives less, though perhaps none gives as little. */
    public long min() {
        return isFixed() ? constant : ExtentBounds.lower(this);
    }

    /** No call gives more, though perhaps none gives as much. It saturates at {@code Long.MAX_VALUE}. */
    public long max() {
        return isFixed() ? constant : -ExtentBounds.lower(times(-1));
    }

    public long typical() {
        return at(Symbol::typical);
    }

    public boolean isAtMost(Extent other) {
        return (isFixed() && other.isFixed())
                ? constant <= other.constant
                : other.minus(this).min() >= 0;
    }

    public boolean isLessThan(Extent other) {
        return plus(1).isAtMost(other);
    }

    /** The greatest number that divides all its coefficients, and so itself. It is 0 only for zero. */
    public long factor() {
        long factor = Math.abs(constant);
        for (Term term : terms) {
            factor = ExtentDivision.gcd(factor, Math.abs(term.coefficient));
        }
        return factor;
    }

    public boolean isMultipleOf(long divisor) {
        return factor() % divisor == 0;
    }

    public boolean isMultipleOf(Extent divisor) {
        return dividedExactly(divisor).isPresent();
    }

    public Optional<Extent> dividedExactly(Extent divisor) {
        return Optional.of(wholeMultiples(divisor))
                .filter(quotient -> quotient.times(divisor).equals(this));
    }

    /** With repeats. */
    public Stream<Symbol> symbols() {
        return terms.stream().flatMap(term -> term.factors.stream()).flatMap(atom -> switch (atom) {
            case Symbol symbol -> Stream.of(symbol);
            case Quotient(Extent dividend, Extent divisor) -> Stream.concat(dividend.symbols(), divisor.symbols());
            case Minimum(Extent left, Extent right) -> Stream.concat(left.symbols(), right.symbols());
        });
    }

    /** Its value for one call. */
    public long at(Function<Symbol, Long> sizes) {
        return isFixed()
                ? constant
                : substitute(symbol -> of(sizes.apply(symbol))).fixed();
    }

    /** With another extent for each size, such as the same size within a narrower range. */
    public Extent substitute(Function<Symbol, Extent> sizes) {
        return evaluate(new Evaluator<>() {
            @Override
            public Extent constant(long value) {
                return of(value);
            }

            @Override
            public Extent size(Symbol symbol) {
                return sizes.apply(symbol);
            }

            @Override
            public Extent add(Extent left, Extent right) {
                return left.plus(right);
            }

            @Override
            public Extent multiply(Extent left, Extent right) {
                return left.times(right);
            }

            @Override
            public Extent divide(Extent dividend, Extent divisor) {
                return dividend.floorDiv(divisor);
            }

            @Override
            public Extent min(Extent left, Extent right) {
                return left.atMost(right);
            }
        });
    }

    public <T> T evaluate(Evaluator<T> evaluator) {
        return allTerms().stream()
                .map(term -> evaluate(term, evaluator))
                .reduce(evaluator::add)
                .orElseGet(() -> evaluator.constant(0));
    }

    private static <T> T evaluate(Term term, Evaluator<T> evaluator) {
        long coefficient = term.coefficient;
        List<T> factors = new ArrayList<>();
        for (Atom atom : term.factors) {
            switch (atom) {
                case Symbol symbol -> {
                    boolean whole = coefficient % symbol.multipleOf == 0;
                    T size = evaluator.size(symbol);
                    factors.add(whole ? size : evaluator.divide(size, evaluator.constant(symbol.multipleOf)));
                    coefficient /= whole ? symbol.multipleOf : 1;
                }
                case Quotient(Extent dividend, Extent divisor) ->
                    factors.add(evaluator.divide(dividend.evaluate(evaluator), divisor.evaluate(evaluator)));
                case Minimum(Extent left, Extent right) ->
                    factors.add(evaluator.min(left.evaluate(evaluator), right.evaluate(evaluator)));
            }
        }
        if (coefficient != 1 || factors.isEmpty()) {
            factors.addFirst(evaluator.constant(coefficient));
        }
        return factors.stream().reduce(evaluator::multiply).orElseThrow();
    }

    /** The constant comes last, as a term with no factors, unless it is zero. */
    List<Term> allTerms() {
        return constant == 0
                ? terms
                : Stream.concat(terms.stream(), Stream.of(new Term(constant, List.of())))
                        .toList();
    }

    /** As source would have it: {@code 12 * T * T + (T + 1) / 2}. */
    @Override
    public String toString() {
        return isFixed()
                ? Long.toString(constant)
                : evaluate(new ExtentPrinter()).text();
    }
}
