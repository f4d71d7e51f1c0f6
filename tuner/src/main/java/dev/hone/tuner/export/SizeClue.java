package dev.hone.tuner.export;

import dev.hone.model.Extent;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * A dimension from which {@code kernels.py} can work out a ranged size, once it knows the others in it.
 *
 * @param argument the buffer's position
 * @param axis or {@link #ELEMENTS}
 * @param needs the other sizes in the dimension
 * @param solved whether the formula gives the size from the dimension's {@link #LENGTH}, if any size fits. Otherwise it
 *     is the dimension's own, which never falls as the size grows, and so can be searched
 */
record SizeClue(String size, int argument, int axis, List<String> needs, boolean solved, String formula) {
    /** Stands for the product of all the axes. */
    static final int ELEMENTS = -1;

    /** No size has such a name. */
    static final String LENGTH = "?";

    /** A search would fix a tracer's symbolic size. The axes of a view may be split in any way, but not its count. */
    static final Comparator<SizeClue> PLAINEST_FIRST = Comparator.comparing((SizeClue clue) -> !clue.solved)
            .thenComparing(clue -> clue.axis != ELEMENTS)
            .thenComparingInt(clue -> clue.needs.size());

    /** One for each size that the dimension tells of. */
    static Stream<SizeClue> in(Extent dimension, int argument, int axis) {
        return dimension.symbols().distinct().flatMap(size -> {
            List<String> needs = dimension
                    .symbols()
                    .filter(other -> !other.equals(size))
                    .map(Extent.Symbol::name)
                    .distinct()
                    .toList();
            Optional<String> inverse = inverse(dimension, size);
            return inverse.isPresent() || neverFalls(dimension, size)
                    ? Stream.of(new SizeClue(
                            size.name(),
                            argument,
                            axis,
                            needs,
                            inverse.isPresent(),
                            inverse.orElse(dimension.toString())))
                    : Stream.empty();
        });
    }

    /** Of {@code slope * size + offset}, where the slope is never zero. */
    private static Optional<String> inverse(Extent dimension, Extent.Symbol size) {
        Extent slope = Extent.ZERO;
        Extent offset = Extent.of(dimension.constant());
        for (Extent.Term term : dimension.terms()) {
            List<Extent.Atom> others = new ArrayList<>(term.factors());
            boolean grows = others.remove(size);
            Extent rest = others.isEmpty()
                    ? Extent.of(term.coefficient())
                    : new Extent(0, List.of(new Extent.Term(term.coefficient(), List.copyOf(others))));
            if (rest.symbols().anyMatch(size::equals)) {
                return Optional.empty();
            }
            slope = grows ? slope.plus(rest) : slope;
            offset = grows ? offset : offset.plus(rest);
        }
        if (slope.min() <= 0 && slope.max() >= 0) {
            return Optional.empty();
        }
        // In a term, the size stands for the count of its multiples.
        boolean whole = slope.isMultipleOf(size.multipleOf());
        Extent divisor = whole ? slope.floorDiv(size.multipleOf()) : slope;
        String formula = offset.is(0) ? LENGTH : "(%s - %s)".formatted(LENGTH, operand(offset));
        return Optional.of(
                formula + (divisor.is(1) ? "" : " / " + operand(divisor)) + (whole ? "" : " * " + size.multipleOf()));
    }

    private static String operand(Extent extent) {
        return extent.toString().matches("\\w+") ? extent.toString() : "(" + extent + ")";
    }

    /** Atoms are never negative, so their product grows with each. */
    private static boolean neverFalls(Extent extent, Extent.Symbol size) {
        return extent.terms().stream()
                .filter(term -> new Extent(0, List.of(term)).symbols().anyMatch(size::equals))
                .allMatch(term -> term.coefficient() > 0
                        && term.factors().stream().allMatch(atom -> switch (atom) {
                            case Extent.Symbol _ -> true;
                            case Extent.Quotient(Extent dividend, Extent divisor) ->
                                neverFalls(dividend, size) && divisor.symbols().noneMatch(size::equals);
                            case Extent.Minimum(Extent left, Extent right) ->
                                neverFalls(left, size) && neverFalls(right, size);
                        }));
    }
}
