package dev.hone.codegen.ir;

import com.google.common.collect.ImmutableMap;
import com.google.common.math.LongMath;
import dev.hone.frontend.graph.Value;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * An integer as a function of a stage's loop counters: a constant, plus each atom times its coefficient. Every atom knows
 * its range, so a quotient or a remainder appears only where it is needed.
 *
 * <pre>
 * (6 i + j) / 3 with j in 0..3   is   2 i
 * 3 (k / 3) + k % 3              is   k
 * </pre>
 *
 * @param terms have no zero coefficient. The counters come first, in order
 */
public record Index(long constant, ImmutableMap<Atom, Long> terms) {
    public static final Index ZERO = of(0);

    /** The loop that counts the points of a run, in {@link #inRuns}. */
    static final int LANE = -1;

    /** A value in [0, extent). The extent is only a bound, so a loop may stop short of it. */
    public sealed interface Atom {
        long extent();
    }

    public record Counter(int loop, long extent) implements Atom {}

    /** The counter of a loop around the stage, as in {@link Stage.RowTiles}. */
    public record Outer(int loop, long extent) implements Atom {}

    /** An integer that is read at run time, and clamped to its extent. A step before the stage checks it. */
    public sealed interface Dynamic extends Atom {
        Value source();
    }

    /** An i64 scalar, which a stage reads once. */
    public record Computed(Value source, long extent) implements Dynamic {}

    /** The element at a row-major position of a tensor of integers. */
    public record Loaded(Value source, Index position, long extent) implements Dynamic {}

    /** The dividend is never negative. */
    public sealed interface Division extends Atom {
        Index dividend();

        long divisor();
    }

    public record Quotient(Index dividend, long divisor) implements Division {
        @Override
        public long extent() {
            return dividend.max() / divisor + 1;
        }
    }

    public record Remainder(Index dividend, long divisor) implements Division {
        @Override
        public long extent() {
            return divisor;
        }
    }

    public static Index of(long constant) {
        return new Index(constant, ImmutableMap.of());
    }

    public static Index of(Atom atom) {
        return atom.extent() == 1 ? ZERO : new Index(0, ImmutableMap.of(atom, 1L));
    }

    public static List<Index> counters(List<Long> extents) {
        return IntStream.range(0, extents.size())
                .mapToObj(loop -> of(new Counter(loop, extents.get(loop))))
                .toList();
    }

    /** The position of a point of some loops, in row-major order. */
    public static Index rowMajor(List<Long> extents) {
        return flatten(counters(extents), extents);
    }

    /** The row-major position of the element that has an index along each axis. */
    public static Index flatten(List<Index> indices, List<Long> shape) {
        Index position = ZERO;
        for (int axis = 0; axis < shape.size(); axis++) {
            position = position.times(shape.get(axis)).plus(indices.get(axis));
        }
        return position;
    }

    /** The inverse of {@link #flatten}, for a position within the shape. */
    public List<Index> unflatten(List<Long> shape) {
        List<Index> indices = new ArrayList<>();
        Index rest = this;
        for (int axis = shape.size() - 1; axis >= 0; axis--) {
            Divided divided = axis == 0 ? new Divided(ZERO, rest) : rest.divide(shape.get(axis));
            indices.addFirst(divided.remainder);
            rest = divided.quotient;
        }
        return List.copyOf(indices);
    }

    public Index plus(long more) {
        return new Index(constant + more, terms);
    }

    public Index plus(Index other) {
        return add(other).recombined();
    }

    public Index times(long factor) {
        return factor == 1 || equals(ZERO) ? this : map(constant * factor, coefficient -> coefficient * factor);
    }

    public Index substitute(Function<Counter, Index> counters) {
        Index result = of(constant);
        for (Map.Entry<Atom, Long> term : terms.entrySet()) {
            Index replaced = switch (term.getKey()) {
                case Counter counter -> counters.apply(counter);
                case Outer _, Computed _ -> of(term.getKey());
                case Loaded(Value source, Index position, long extent) ->
                    of(new Loaded(source, position.substitute(counters), extent));
                case Quotient(Index dividend, long divisor) ->
                    dividend.substitute(counters).divide(divisor).quotient;
                case Remainder(Index dividend, long divisor) ->
                    dividend.substitute(counters).divide(divisor).remainder;
            };
            result = result.add(replaced.times(term.getValue()));
        }
        return result.recombined();
    }

    public long min() {
        return -times(-1).max();
    }

    public long max() {
        return constant
                + terms.entrySet().stream()
                        .mapToLong(term ->
                                Math.max(0, term.getValue()) * (term.getKey().extent() - 1))
                        .sum();
    }

    public boolean isWithin(long size) {
        return min() >= 0 && max() < size;
    }

    /** Every atom, those inside other atoms too. */
    public Stream<Atom> atoms() {
        return terms.keySet().stream()
                .flatMap(atom -> Stream.concat(
                        Stream.of(atom),
                        switch (atom) {
                            case Division division -> division.dividend().atoms();
                            case Loaded loaded -> loaded.position.atoms();
                            case Counter _, Outer _, Computed _ -> Stream.empty();
                        }));
    }

    public boolean uses(int loop) {
        return atoms().anyMatch(atom -> atom instanceof Counter counter && counter.loop == loop);
    }

    /** Whether it has a constant stride along every loop. */
    public boolean isAffine() {
        return !divides()
                && atoms().noneMatch(atom ->
                        atom instanceof Loaded loaded && loaded.position.atoms().anyMatch(Counter.class::isInstance));
    }

    /** Whether it has a quotient or a remainder. */
    public boolean divides() {
        return terms.keySet().stream().anyMatch(Division.class::isInstance);
    }

    /** How far one step of a loop moves it. That holds within each {@link #period}. */
    public long stride(int loop) {
        long stride = 0;
        for (Map.Entry<Atom, Long> term : terms.entrySet()) {
            stride += term.getValue()
                    * switch (term.getKey()) {
                        case Counter counter -> counter.loop == loop ? 1 : 0;
                        case Remainder remainder -> remainder.dividend.stride(loop);
                        case Outer _, Dynamic _, Quotient _ -> 0;
                    };
        }
        return stride;
    }

    /**
     * The greatest common divisor of all that a loop's counter is divided by, or 0 if it is linear in that loop. It is 1 if
     * each step of the loop loads another integer.
     */
    public long period(int loop) {
        return atoms().mapToLong(atom -> switch (atom) {
                    case Division division when division.dividend().uses(loop) -> division.divisor();
                    case Loaded loaded when loaded.position.stride(loop) != 0 -> 1;
                    default -> 0;
                })
                .reduce(0, LongMath::gcd);
    }

    /**
     * The most points along a loop that lie side by side, starting at a multiple of their number whenever the counter does.
     *
     * @param max a power of two
     */
    public int vectorLength(int loop, int max) {
        if (max == 1 || stride(loop) != 1) {
            return 1;
        }
        Index first = inRuns(loop, max).add(of(new Counter(LANE, max)).times(-1));
        return !first.uses(LANE) && first.modulo(max).equals(ZERO) ? max : vectorLength(loop, max / 2);
    }

    Index inRuns(int loop, long length) {
        return substitute(splitting(loop, length, LANE));
    }

    /** Makes two loops of one. It then counts runs of some length, and the inner one counts within a run. */
    static Function<Counter, Index> splitting(int loop, long length, int inner) {
        return counter -> counter.loop != loop
                ? of(counter)
                : of(new Counter(loop, Math.ceilDiv(counter.extent, length)))
                        .times(length)
                        .plus(of(new Counter(inner, length)));
    }

    /** Numbers the loops by their places in a list, which has all that are used. */
    public static Function<Counter, Index> keeping(List<Integer> loops) {
        return counter -> of(new Counter(loops.indexOf(counter.loop), counter.extent));
    }

    private record Divided(Index quotient, Index remainder) {}

    /** Rounds down. Whole multiples of the divisor leave the dividend first. */
    private Divided divide(long divisor) {
        // In a flipped row, (6 i + 5 - j) / 6 is i.
        Index signed = map(Math.floorMod(constant, divisor), coefficient -> coefficient % divisor);
        if (signed.isWithin(divisor)) {
            return new Divided(map(Math.floorDiv(constant, divisor), coefficient -> coefficient / divisor), signed);
        }
        Index whole = map(Math.floorDiv(constant, divisor), coefficient -> Math.floorDiv(coefficient, divisor));
        Index rest = modulo(divisor);
        if (rest.max() < divisor) {
            return new Divided(whole, rest);
        }
        // (4 a + b) / 12 is a / 3, if b is less than 4.
        for (long coefficient : rest.terms.values()) {
            long common = LongMath.gcd(coefficient, divisor);
            if (common > 1 && rest.modulo(common).max() < common) {
                Divided low = rest.divide(common);
                Divided high = low.quotient.divide(divisor / common);
                return new Divided(
                        whole.add(high.quotient), high.remainder.times(common).add(low.remainder));
            }
        }
        return new Divided(whole.add(of(quotient(rest, divisor))), of(new Remainder(rest, divisor)));
    }

    private Index modulo(long divisor) {
        return map(Math.floorMod(constant, divisor), coefficient -> Math.floorMod(coefficient, divisor));
    }

    private static Quotient quotient(Index dividend, long divisor) {
        return dividend.terms.keySet().asList().getFirst() instanceof Quotient inner && dividend.equals(of(inner))
                ? new Quotient(inner.dividend, inner.divisor * divisor)
                : new Quotient(dividend, divisor);
    }

    /** Puts neighbouring digits together: n (x / n) + x % n is x, and n (x / n % m) + x % n is x % (n m). */
    private Index recombined() {
        for (Map.Entry<Atom, Long> term : terms.entrySet()) {
            if (term.getKey() instanceof Remainder(Index dividend, long divisor)) {
                Index upper = of(quotient(dividend, divisor));
                for (Map.Entry<Atom, Long> other : terms.entrySet()) {
                    Atom digit = other.getKey();
                    boolean isLast = of(digit).equals(upper);
                    if (other.getValue() == term.getValue() * divisor
                            && (isLast || (digit instanceof Remainder next && next.dividend.equals(upper)))) {
                        Index both = isLast ? dividend : dividend.divide(divisor * digit.extent()).remainder;
                        Index apart = of(digit).times(divisor).add(of(term.getKey()));
                        return plus(both.add(apart.times(-1)).times(term.getValue()));
                    }
                }
            }
        }
        return this;
    }

    private Index add(Index other) {
        if (terms.isEmpty() || other.terms.isEmpty()) {
            return new Index(constant + other.constant, terms.isEmpty() ? other.terms : terms);
        }
        Map<Atom, Long> sum = new LinkedHashMap<>(terms);
        other.terms.forEach((atom, coefficient) -> sum.merge(atom, coefficient, Long::sum));
        return normalized(constant + other.constant, sum);
    }

    private Index map(long otherConstant, Function<Long, Long> change) {
        Map<Atom, Long> changed = new LinkedHashMap<>(terms);
        changed.replaceAll((_, coefficient) -> change.apply(coefficient));
        return normalized(otherConstant, changed);
    }

    private static Index normalized(long constant, Map<Atom, Long> terms) {
        return new Index(
                constant,
                ImmutableMap.copyOf(terms.entrySet().stream()
                        .filter(term -> term.getValue() != 0)
                        .sorted(Map.Entry.comparingByKey(Comparator.comparingInt(Index::order)))
                        .toList()));
    }

    private static int order(Atom atom) {
        return switch (atom) {
            case Outer outer -> Integer.MIN_VALUE + outer.loop;
            case Counter counter -> counter.loop;
            case Dynamic _, Division _ -> Integer.MAX_VALUE;
        };
    }
}
