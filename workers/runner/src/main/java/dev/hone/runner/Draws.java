package dev.hone.runner;

import dev.hone.model.Contents;
import dev.hone.model.ElementType;
import dev.hone.model.Problem;
import dev.hone.model.Rewrite;
import dev.hone.model.Unread;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.DoubleStream;
import java.util.stream.Gatherers;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Lists the draws that a problem's candidates meet. */
public final class Draws {
    /** Past this, or in a large problem, each further draw takes seconds. */
    private static final long SLOW_NANOS = 250_000_000;

    /** Thresholds within a factor of 2 to this power share a draw. One of larger values would hide an error in them. */
    private static final int BINADES = 4;

    private static final int MAX_REQUIRED_THRESHOLDS = 64;

    /** A larger constant stands for infinity, and is no limit on a norm. */
    private static final double MAX_TOTAL = 1e12;

    private final Problem problem;
    private final List<Input> inputs;

    public Draws(Problem problem) {
        this.problem = problem;
        inputs = Input.of(problem);
    }

    public List<Draw> timed() {
        return rounds(InputSet.RANDOM, any(Input::isSwept) ? IntegerInputs.SWEEP_ROUNDS : 1)
                .toList();
    }

    /** Those that every candidate meets. */
    public List<Draw> forTrials() {
        return Stream.concat(timed().stream(), rounds(InputSet.INTEGERS, 1)).toList();
    }

    /** Those that a winner meets again inside the library. */
    public List<Draw> forLibrary() {
        return Stream.concat(forTrials().stream(), rounds(InputSet.FRESH, 1)).toList();
    }

    /** Those that finalists always meet, given the rewrites among them and how long the oracle takes. */
    public List<Draw> required(List<Rewrite> rewrites, long oracleNanos) {
        // Hone's own schedules branch on no value, and use the same formulas at every size.
        boolean skips = rewrites.isEmpty() && (oracleNanos > SLOW_NANOS || CheckingMemory.isLarge(problem.signature()));
        Stream<Stream<Draw>> floats = !any(Input::isFloatTensor) || skips
                ? Stream.empty()
                : Stream.of(
                        rounds(InputSet.TIES, 2),
                        rounds(InputSet.ZEROS, 1),
                        rounds(InputSet.TINY, 2),
                        rounds(InputSet.OFFSET, 2),
                        rounds(InputSet.HUGE, rewrites.isEmpty() ? 1 : 3),
                        rounds(InputSet.NOT_FINITE, 2));
        Stream<Stream<Draw>> usual = Stream.of(
                forLibrary().stream(),
                rounds(InputSet.LARGE, 1),
                rounds(InputSet.SPIKES, Spikes.rounds(problem, oracleNanos)),
                rounds(
                        InputSet.ENDS,
                        any(input -> input.isBoundedInteger() || input.isMask()) ? IntegerInputs.END_ROUNDS : 0),
                rounds(InputSet.WIDE, any(Input::isFreeInteger) ? IntegerInputs.WIDE_ROUNDS : 0),
                thresholds(rewrites).limit(rewrites.isEmpty() ? 0 : MAX_REQUIRED_THRESHOLDS));
        return Stream.concat(usual, floats).flatMap(draws -> draws).toList();
    }

    /** Those that they meet while there is time, the most telling first. */
    public List<Draw> optional(List<Rewrite> rewrites) {
        if (rewrites.isEmpty()) {
            return thresholds(rewrites).toList();
        }
        // Where all inputs are tiny, a term that is a product of two vanishes beside the rest.
        List<Input> floats = inputs.stream().filter(Input::isDrawnFloat).toList();
        Stream<Draw> singly = Stream.of(InputSet.TINY, InputSet.OFFSET, InputSet.ZEROS, InputSet.HUGE)
                .flatMap(set -> floats.stream()
                        .filter(input -> floats.size() > 1 && (set == InputSet.ZEROS || input.isFloatTensor()))
                        .map(input -> new Draw(set, 0, input.index())));
        Stream<Draw> between = rounds(
                        InputSet.ENDS, any(input -> input.isBoundedInteger() && input.count() < 64) ? 16 : 0)
                .skip(IntegerInputs.END_ROUNDS);
        return Stream.of(thresholds(rewrites).skip(MAX_REQUIRED_THRESHOLDS), singly, between, masks(), totals(rewrites))
                .flatMap(draws -> draws)
                .toList();
    }

    /** Each of several masks full and empty, beside ordinary others. */
    private Stream<Draw> masks() {
        List<Input> masks = inputs.stream().filter(Input::isMask).toList();
        return masks.stream()
                .filter(_ -> masks.size() > 1)
                .flatMap(input ->
                        IntStream.range(0, 2).mapToObj(round -> new Draw(InputSet.ENDS, round, input.index())));
    }

    /**
     * A constant may be compared with a norm or a mean. Those are near it if one element is and the rest are zero, or if
     * all are, and a sum of squares needs its root.
     */
    private Stream<Draw> totals(List<Rewrite> rewrites) {
        return inputs.stream()
                .filter(input ->
                        input.isFloatTensor() && problem.oracle().traits().longestSum() > 1)
                .flatMap(input -> constants(input, rewrites)
                        .filter(constant -> Math.abs(constant) < MAX_TOTAL)
                        .flatMap(constant -> Stream.of(constant, Math.sqrt(constant)))
                        .flatMap(centre -> Stream.of(1.03 * centre, 0.97 * centre))
                        .filter(value -> value != 0 && input.allows(input.range(), value))
                        .distinct()
                        .flatMap(value -> Stream.of(Draw.LONE, 0).map(round -> holding(input, round, List.of(value)))));
    }

    private static Stream<Double> constants(Input input, List<Rewrite> rewrites) {
        return Stream.concat(
                input.domain().thresholds().stream(),
                rewrites.stream().flatMap(rewrite -> rewrite.thresholds().get(input.index()).stream()));
    }

    /** Those in which only the unread elements stand out. */
    public List<Draw> exposing(Unread unread) {
        Input input = inputs.get(unread.input());
        // Those of ranged code were found at its typical size, which may be greater than this one.
        BitSet within = unread.elements().get(0, Math.clamp(input.count(), 0, Integer.MAX_VALUE));
        return IntStream.range(0, input.isDrawn() && !within.isEmpty() ? Outliers.ROUNDS : 0)
                .mapToObj(round -> new Draw(
                        InputSet.UNREAD,
                        round,
                        unread.input(),
                        List.of(),
                        Optional.of(Unread.of(unread.input(), within))))
                .toList();
    }

    private Stream<Draw> thresholds(List<Rewrite> rewrites) {
        return inputs.stream()
                .filter(input -> input.varies() && input.type() != ElementType.BOOL)
                .flatMap(input -> {
                    Map<Integer, List<Double>> alike = constants(input, rewrites)
                            .filter(threshold -> threshold != 0 || !input.isFloatTensor())
                            .flatMap(threshold -> around(threshold, input.type())
                                    .filter(value -> input.allows(input.range(), value))
                                    .mapToObj(value -> Map.entry(magnitudeClass(threshold, input.type()), value)))
                            .distinct()
                            .sorted(Map.Entry.comparingByValue())
                            .collect(Collectors.groupingBy(
                                    Map.Entry::getKey,
                                    TreeMap::new,
                                    Collectors.mapping(Map.Entry::getValue, Collectors.toList())));
                    // The reference may refuse a value that lies past the positions, so each such value has a draw to
                    // itself.
                    Stream<List<Double>> beyond = input.domain().thresholds().stream()
                            .filter(value -> input.domain().positions().isPresent()
                                    && !(input.contents() instanceof Contents.Range))
                            .filter(value ->
                                    !input.allows(input.range(), value) && input.allows(Optional.empty(), value))
                            .map(List::of);
                    Stream<List<Double>> near = alike.values().stream()
                            .flatMap(values -> values.stream()
                                    .gather(Gatherers.windowFixed(Math.clamp(input.count(), 1, 1 << 20))));
                    return Stream.concat(near, beyond).map(values -> holding(input, 0, values));
                });
    }

    private static Draw holding(Input input, int round, List<Double> values) {
        return new Draw(InputSet.THRESHOLDS, round, input.index(), List.copyOf(values), Optional.empty());
    }

    private static int magnitudeClass(double threshold, ElementType type) {
        return type.isFloat() ? Math.floorDiv(Math.getExponent(threshold), BINADES) : 0;
    }

    private static DoubleStream around(double threshold, ElementType type) {
        if (!type.isFloat()) {
            return DoubleStream.of(threshold - 1, threshold, threshold + 1);
        }
        if (threshold == 0) {
            return DoubleStream.of(0);
        }
        double step = Math.scalb(1.0, Math.getExponent(threshold) + 1 - type.precision());
        return DoubleStream.of(
                        threshold,
                        threshold - step,
                        threshold + step,
                        0.5 * threshold,
                        0.97 * threshold,
                        1.03 * threshold,
                        2 * threshold)
                .map(type::round);
    }

    private boolean any(Predicate<Input> kind) {
        return inputs.stream().anyMatch(kind);
    }

    private static Stream<Draw> rounds(InputSet set, int count) {
        return IntStream.range(0, count).mapToObj(round -> new Draw(set, round));
    }
}
