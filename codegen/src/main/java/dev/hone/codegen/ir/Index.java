package dev.hone.codegen.ir;

import com.google.common.collect.ImmutableMap;
import com.google.common.math.LongMath;
import dev.hone.frontend.graph.Value;
import dev.hone.model.Extent;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.UnaryOperator;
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
public record Index(Extent constant, ImmutableMap<Atom, Extent> terms) {
    public static final Index ZERO = of(0);

    /** The loop that counts the points of a run, in {@link #inRuns}. */
    static final int LANE = -1;

    /** A value in [0, extent). The extent is only a bound, so a loop may stop short of it. */
    public sealed interface Atom {
        Extent extent();
    }

    public record Counter(int loop, Extent extent) implements Atom {}

    /** The counter of a loop around the stage, as in {@link Stage.RowTiles}. */
    public record Outer(int loop, Extent extent) implements Atom {}

    /** An integer that is read at run time, and clamped to its extent. A step before the stage checks it. */
    public sealed interface Dynamic extends Atom {
        Value source();
    }

    /** An i64 scalar, which a stage reads once. */
    public record Computed(Value source, Extent extent) implements Dynamic {}

    /** The element at a row-major position of a tensor of integers. */
    public record Loaded(Value source, Index position, Extent extent) implements Dynamic {}

    /** The dividend is never negative. */
    public sealed interface Division extends Atom {
        Index dividend();

        Extent divisor();
    }

    public record Quotient(Index dividend, Extent divisor) implements Division {
        @Override
        public Extent extent() {
            return dividend.max().floorDiv(divisor).plus(1);
        }
    }

    public record Remainder(Index dividend, Extent divisor) implements Division {
        @Override
        public Extent extent() {
            return divisor;
        }
    }

    public static Index of(long constant) {
        return of(Extent.of(constant));
    }

    public static Index of(Extent constant) {
        return new Index(constant, ImmutableMap.of());
    }

    public static Index of(Atom atom) {
        return atom.extent().is(1) ? ZERO : new Index(Extent.ZERO, ImmutableMap.of(atom, Extent.ONE));
    }

    public static List<Index> counters(List<Extent> extents) {
        return IntStream.range(0, extents.size())
                .mapToObj(loop -> of(new Counter(loop, extents.get(loop))))
                .toList();
    }

    /** The position of a point of some loops, in row-major order. */
    public static Index rowMajor(List<Extent> extents) {
        return flatten(counters(extents), extents);
    }

    /** The row-major position of the element that has an index along each axis. */
    public static Index flatten(List<Index> indices, List<Extent> shape) {
        Index position = ZERO;
        for (int axis = 0; axis < shape.size(); axis++) {
            position = position.times(shape.get(axis)).plus(indices.get(axis));
        }
        return position;
    }

    /** The inverse of {@link #flatten}, for a position within the shape. */
    public List<Index> unflatten(List<Extent> shape) {
        List<Index> indices = new ArrayList<>();
        Index rest = this;
        for (int axis = shape.size() - 1; axis >= 0; axis--) {
            IndexDivision divided = axis == 0 ? new IndexDivision(ZERO, rest) : IndexDivision.of(rest, shape.get(axis));
            indices.addFirst(divided.remainder());
            rest = divided.quotient();
        }
        return List.copyOf(indices);
    }

    public Index plus(long more) {
        return plus(Extent.of(more));
    }

    public Index plus(Extent more) {
        return new Index(constant.plus(more), terms);
    }

    public Index plus(Index other) {
        return IndexDivision.recombined(add(other));
    }

    public Index times(long factor) {
        return times(Extent.of(factor));
    }

    public Index times(Extent factor) {
        return factor.is(1) || equals(ZERO) ? this : map(factor::times);
    }

    public Index substitute(Function<Counter, Index> counters) {
        Index result = of(constant);
        for (Map.Entry<Atom, Extent> term : terms.entrySet()) {
            Index replaced = switch (term.getKey()) {
                case Counter counter -> counters.apply(counter);
                case Outer _, Computed _ -> of(term.getKey());
                case Loaded(Value source, Index position, Extent extent) ->
                    of(new Loaded(source, position.substitute(counters), extent));
                case Quotient(Index dividend, Extent divisor) ->
                    IndexDivision.of(dividend.substitute(counters), divisor).quotient();
                case Remainder(Index dividend, Extent divisor) ->
                    IndexDivision.of(dividend.substitute(counters), divisor).remainder();
            };
            result = result.add(replaced.times(term.getValue()));
        }
        return IndexDivision.recombined(result);
    }

    public Extent min() {
        return times(-1).max().times(-1);
    }

    public Extent max() {
        Extent max = constant;
        for (Map.Entry<Atom, Extent> term : terms.entrySet()) {
            max = max.plus(term.getValue()
                    .atLeast(Extent.ZERO)
                    .times(term.getKey().extent().minus(1)));
        }
        return max;
    }

    public boolean isWithin(long size) {
        return isWithin(Extent.of(size));
    }

    public boolean isWithin(Extent size) {
        return min().min() >= 0 && max().isLessThan(size);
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
    public Extent stride(int loop) {
        Extent stride = Extent.ZERO;
        for (Map.Entry<Atom, Extent> term : terms.entrySet()) {
            Extent steps = switch (term.getKey()) {
                case Counter counter -> counter.loop == loop ? Extent.ONE : Extent.ZERO;
                case Remainder remainder -> remainder.dividend.stride(loop);
                case Outer _, Dynamic _, Quotient _ -> Extent.ZERO;
            };
            stride = stride.plus(term.getValue().times(steps));
        }
        return stride;
    }

    /**
     * The greatest common divisor of all that a loop's counter is divided by, or 0 if it is linear in that loop. It is 1 if
     * each step of the loop loads another integer.
     */
    public long period(int loop) {
        return atoms().mapToLong(atom -> switch (atom) {
                    case Division division
                    when division.dividend().uses(loop) -> division.divisor().factor();
                    case Loaded loaded when !loaded.position.stride(loop).is(0) -> 1;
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
        if (max == 1 || !stride(loop).is(1)) {
            return 1;
        }
        Index first =
                inRuns(loop, max).add(of(new Counter(LANE, Extent.of(max))).times(-1));
        return !first.uses(LANE) && IndexDivision.modulo(first, max).equals(ZERO) ? max : vectorLength(loop, max / 2);
    }

    Index inRuns(int loop, long length) {
        return substitute(splitting(loop, length, LANE));
    }

    /** Makes two loops of one. It then counts runs of some length, and the inner one counts within a run. */
    static Function<Counter, Index> splitting(int loop, long length, int inner) {
        return counter -> counter.loop != loop
                ? of(counter)
                : of(new Counter(loop, counter.extent.ceilDiv(length)))
                        .times(length)
                        .plus(of(new Counter(inner, Extent.of(length))));
    }

    /** Numbers the loops by their places in a list, which has all that are used. */
    public static Function<Counter, Index> keeping(List<Integer> loops) {
        return counter -> of(new Counter(loops.indexOf(counter.loop), counter.extent));
    }

    /** A sum in which no digits are {@linkplain IndexDivision#recombined recombined}. */
    Index add(Index other) {
        if (terms.isEmpty() || other.terms.isEmpty()) {
            return new Index(constant.plus(other.constant), terms.isEmpty() ? other.terms : terms);
        }
        Map<Atom, Extent> sum = new LinkedHashMap<>(terms);
        other.terms.forEach((atom, coefficient) -> sum.merge(atom, coefficient, Extent::plus));
        return normalized(constant.plus(other.constant), sum);
    }

    /** Changes the constant, and each coefficient. */
    Index map(UnaryOperator<Extent> change) {
        Map<Atom, Extent> changed = new LinkedHashMap<>(terms);
        changed.replaceAll((_, coefficient) -> change.apply(coefficient));
        return normalized(change.apply(constant), changed);
    }

    private static Index normalized(Extent constant, Map<Atom, Extent> terms) {
        return new Index(
                constant,
                ImmutableMap.copyOf(terms.entrySet().stream()
                        .filter(term -> !term.getValue().is(0))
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
