package dev.hone.frontend.range;

import dev.hone.model.Extent;
import dev.hone.model.Extent.Symbol;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.function.Function;
import java.util.function.LongFunction;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * Ranged sizes at which a requirement fails. One that depends on no ranged size fails at the empty set of sizes.
 *
 * @param sizes empty if none was found, but the requirement is not proven either
 */
public record Counterexample(
        List<Symbol> symbols, Predicate<Function<Symbol, Long>> fails, Optional<Function<Symbol, Long>> sizes) {
    /** Up to this many combinations of sizes are all tried. Of more, a sample is. */
    private static final long MAX_TRIED = 16_384;

    private static final int SAMPLES = 96;
    private static final int MAX_SUGGESTED_MULTIPLE = 1024;

    /** Empty only if {@code low <= high} at every size. */
    public static Optional<Counterexample> toAtMost(Extent low, Extent high) {
        return isProvenAtMost(low, high)
                ? Optional.empty()
                : refute(Stream.concat(low.symbols(), high.symbols()), at -> low.at(at) > high.at(at));
    }

    /** Empty only if the two are equal at every size. */
    public static Optional<Counterexample> toEqual(Extent left, Extent right) {
        return left.equals(right) || (isProvenAtMost(left, right) && isProvenAtMost(right, left))
                ? Optional.empty()
                : refute(Stream.concat(left.symbols(), right.symbols()), at -> left.at(at) != right.at(at));
    }

    public static boolean isProvenAtMost(Extent low, Extent high) {
        try {
            return low.isAtMost(high);
        } catch (ArithmeticException _) {
            return false;
        }
    }

    /** Empty only if it fails at no size. */
    public static Optional<Counterexample> refute(Stream<Symbol> symbols, Predicate<Function<Symbol, Long>> fails) {
        List<Symbol> distinct = symbols.distinct().toList();
        Optional<Function<Symbol, Long>> sizes = trials(distinct).filter(fails).findFirst();
        return sizes.isEmpty() && count(distinct) <= MAX_TRIED
                ? Optional.empty()
                : Optional.of(new Counterexample(distinct, fails, sizes));
    }

    /** For a requirement that makes no code wrong if its failure is missed. */
    public static Optional<Counterexample> search(Stream<Symbol> symbols, Predicate<Function<Symbol, Long>> fails) {
        return refute(symbols, fails).filter(Counterexample::isFound);
    }

    public boolean isFound() {
        return sizes.isPresent();
    }

    /** Where it fails, and a change of one range that cures it. */
    public List<String> notes() {
        if (symbols.isEmpty()) {
            return List.of();
        }
        if (sizes.isEmpty()) {
            return List.of(
                    "note: no size that was tried fails, but Hone cannot prove that none does",
                    "write it more simply, or narrow the ranges to %d sizes in all".formatted(MAX_TRIED));
        }
        String where = symbols.stream()
                .map(symbol -> symbol.name() + " = " + sizes.get().apply(symbol))
                .collect(Collectors.joining(", "));
        return Stream.concat(Stream.of("note: this fails at " + where), cure().stream())
                .toList();
    }

    private record Narrowing(Symbol from, Symbol to) {
        double kept() {
            return (double) count(to) / (double) count(from);
        }

        @Override
        public String toString() {
            List<String> keys = new ArrayList<>();
            if (to.min() != from.min()) {
                keys.add("min = " + to.min());
            }
            if (to.max() != from.max()) {
                keys.add("max = " + to.max());
            }
            if (to.multipleOf() != from.multipleOf()) {
                keys.add("multiple_of = " + to.multipleOf());
            }
            return "give the range of %s `%s`".formatted(from.name(), String.join(", ", keys));
        }
    }

    /** The one that keeps most sizes. */
    private Optional<String> cure() {
        return symbols.stream()
                .flatMap(symbol -> narrower(symbol).map(to -> new Narrowing(symbol, to)))
                .sorted(Comparator.comparingDouble(Narrowing::kept).reversed())
                .filter(change -> passes(change.to(), Counterexample::trials))
                .findFirst()
                .map(Narrowing::toString);
    }

    private Stream<Symbol> narrower(Symbol symbol) {
        long step = symbol.multipleOf();
        Optional<Symbol> multiples = LongStream.rangeClosed(2, MAX_SUGGESTED_MULTIPLE)
                .filter(times -> step <= symbol.max() / times)
                .map(times -> times * step)
                .filter(multiple -> Math.ceilDiv(symbol.min(), multiple) < symbol.max() / multiple)
                .mapToObj(multiple -> within(
                        symbol,
                        Math.ceilDiv(symbol.min(), multiple) * multiple,
                        symbol.max() / multiple * multiple,
                        multiple))
                .filter(narrowed -> passes(narrowed, Counterexample::sample))
                .findFirst();
        return Stream.of(
                        widest(symbol, dropped -> within(symbol, symbol.min() + dropped * step, symbol.max(), step)),
                        widest(symbol, dropped -> within(symbol, symbol.min(), symbol.max() - dropped * step, step)),
                        multiples)
                .flatMap(Optional::stream);
    }

    /** Bisects for how few sizes must be dropped from one end. Two or more remain. */
    private Optional<Symbol> widest(Symbol symbol, LongFunction<Symbol> dropping) {
        long failing = 0;
        long passing = count(symbol) - 1;
        while (passing - failing > 1) {
            long middle = failing + (passing - failing) / 2;
            if (passes(dropping.apply(middle), Counterexample::sample)) {
                passing = middle;
            } else {
                failing = middle;
            }
        }
        return passing < count(symbol) - 1 ? Optional.of(dropping.apply(passing)) : Optional.empty();
    }

    private boolean passes(Symbol narrowed, Function<List<Symbol>, Stream<Function<Symbol, Long>>> points) {
        return points.apply(symbols.stream()
                        .map(symbol -> symbol.name().equals(narrowed.name()) ? narrowed : symbol)
                        .toList())
                .noneMatch(fails);
    }

    private static Symbol within(Symbol symbol, long min, long max, long multipleOf) {
        return new Symbol(symbol.name(), min, max, min, multipleOf);
    }

    private static long count(Symbol symbol) {
        return (symbol.max() - symbol.min()) / symbol.multipleOf() + 1;
    }

    private static double count(List<Symbol> symbols) {
        return symbols.stream().mapToDouble(symbol -> (double) count(symbol)).reduce(1, (left, right) -> left * right);
    }

    private static Stream<Function<Symbol, Long>> trials(List<Symbol> symbols) {
        if (count(symbols) > MAX_TRIED) {
            return sample(symbols);
        }
        return LongStream.range(0, (long) count(symbols)).mapToObj(number -> {
            long[] rest = {number};
            return point(symbols, count -> {
                long position = rest[0] % count;
                rest[0] /= count;
                return position;
            });
        });
    }

    /** Sizes next to the least corner and the greatest, and then others on the faces and within. */
    private static Stream<Function<Symbol, Long>> sample(List<Symbol> symbols) {
        SplittableRandom random = new SplittableRandom(0);
        return IntStream.range(0, SAMPLES)
                .mapToObj(number -> point(symbols, count -> {
                    long near = Math.min(number / 2, count - 1);
                    if (number < SAMPLES / 3) {
                        return number % 2 == 0 ? near : count - 1 - near;
                    }
                    return random.nextBoolean() ? random.nextLong(count) : random.nextInt(2) * (count - 1);
                }));
    }

    /** @param position which of so many sizes each symbol takes */
    private static Function<Symbol, Long> point(List<Symbol> symbols, LongFunction<Long> position) {
        Map<String, Long> sizes = new HashMap<>();
        for (Symbol symbol : symbols) {
            sizes.put(symbol.name(), symbol.min() + position.apply(count(symbol)) * symbol.multipleOf());
        }
        return symbol -> sizes.getOrDefault(symbol.name(), symbol.min());
    }
}
