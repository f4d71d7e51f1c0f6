package dev.hone.codegen.ir;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Lists;
import dev.hone.frontend.graph.Value;
import dev.hone.model.ElementType;
import dev.hone.model.Extent;
import dev.hone.model.Scalar;
import dev.hone.model.TensorType;
import dev.hone.testing.Seeds;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.function.ToLongFunction;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Random index expressions against plain arithmetic, at every point of their loops. */
class IndexTest {
    private static final long[] SIZES = {1, 2, 3, 4, 4, 6, 8, 8, 12, 16};

    /** An index, and its value worked out with no simplification. */
    private record Expression(Index index, ToLongFunction<List<Long>> value) {}

    @Test
    @Tag(Seeds.TAG)
    void simplifyingKeepsTheValueAndItsClaimsHold() {
        Seeds.forEach(400, (_, random) -> {
            List<Long> extents = List.of(size(random), size(random) * size(random));
            Expression expression = expression(random, extents, 3);
            Index index = expression.index;
            long period = index.period(1);
            int length = index.vectorLength(1, 8);
            for (List<Long> point : points(extents)) {
                long value = expression.value.applyAsLong(point);
                assertThat(evaluate(index, point)).isEqualTo(value);
                assertThat(value).isBetween(index.min().fixed(), index.max().fixed());
                long lane = point.getLast() % length;
                assertThat(Math.floorMod(value, length)).isEqualTo(lane);
                assertThat(expression.value.applyAsLong(back(point, lane))).isEqualTo(value - lane);
                if (period == 0) {
                    assertThat(expression.value.applyAsLong(back(point, point.getLast())))
                            .isEqualTo(value - point.getLast() * index.stride(1).fixed());
                }
            }
        });
    }

    @Test
    @Tag(Seeds.TAG)
    void aVectorIsAllInsideOrAllOutsideAndSplittingALoopMovesNoPoint() {
        Seeds.forEach(400, (_, random) -> {
            List<Long> extents = List.of(size(random), size(random) * size(random));
            TensorType type = TensorType.of(ElementType.F32, size(random), size(random));
            Expression row = expression(random, extents, random.nextInt(3));
            Expression column = expression(random, extents, random.nextInt(2));
            Load load = Load.of(
                    new Value(0, type),
                    type.extents(),
                    List.of(row.index, column.index),
                    Optional.of(new Scalar.Real(0)));
            int length = load.vectorLength(1, 8);
            long run = size(random);
            Load split =
                    new Formula(List.of(load)).split(1, run).loads().findFirst().orElseThrow();
            for (List<Long> point : points(extents)) {
                long y = row.value.applyAsLong(point);
                long x = column.value.applyAsLong(point);
                long expected = y >= 0 && y < type.size(0) && x >= 0 && x < type.size(1) ? y * type.size(1) + x : -1;
                assertThat(element(load, point)).isEqualTo(expected);
                assertThat(element(split, List.of(point.getFirst(), point.getLast() / run, point.getLast() % run)))
                        .isEqualTo(expected);
                long lane = point.getLast() % length;
                assertThat(element(load, back(point, lane))).isEqualTo(expected < 0 ? -1 : expected - lane);
            }
        });
    }

    @Test
    @Tag(Seeds.TAG)
    void flatteningUndoesUnflattening() {
        Seeds.forEach(400, (_, random) -> {
            List<Long> shape = List.of(size(random), size(random), size(random), size(random));
            List<Long> loops = new ArrayList<>(shape);
            Collections.shuffle(loops, random);
            Index position = Index.rowMajor(Extent.listOf(loops));
            assertThat(Index.flatten(position.unflatten(Extent.listOf(shape)), Extent.listOf(shape)))
                    .isEqualTo(position);
        });
    }

    @Test
    void aLineOfAWindowIsOneRun() {
        List<Index> tap =
                Index.rowMajor(Extent.listOf(List.of(7L * 7 * 4))).unflatten(Extent.listOf(List.of(7L, 7L, 4L)));
        Index inImage = Index.flatten(tap, Extent.listOf(List.of(224L, 224L, 4L)));
        assertThat(inImage.period(0)).isEqualTo(28);
        assertThat(inImage.stride(0).fixed()).isEqualTo(1);
        assertThat(inImage.vectorLength(0, 8)).isEqualTo(4);
        assertThat(inImage.inRuns(0, 14).period(Index.LANE)).isZero();
    }

    private static Expression expression(Random random, List<Long> extents, int depth) {
        if (depth == 0) {
            long outer = random.nextInt(3) == 0 ? random.nextLong(-3, 4) : size(random);
            long inner = random.nextInt(3) == 0 ? random.nextLong(-2, 5) : 1;
            long offset = random.nextBoolean() ? 0 : random.nextLong(-8, 9);
            List<Index> counters = Index.counters(Extent.listOf(extents));
            return new Expression(
                    counters.getFirst()
                            .times(outer)
                            .plus(counters.getLast().times(inner))
                            .plus(offset),
                    point -> point.getFirst() * outer + point.getLast() * inner + offset);
        }
        Expression inner = expression(random, extents, depth - 1);
        List<Long> shape = List.of(1L << 20, size(random), size(random));
        List<Index> digits = inner.index.unflatten(Extent.listOf(shape));
        long low = random.nextInt(3) == 0 ? random.nextLong(3) : 1;
        long middle = random.nextBoolean() ? shape.get(2) * low : random.nextLong(5);
        long high = random.nextBoolean() ? shape.get(1) * middle : random.nextLong(20);
        return new Expression(
                digits.get(2)
                        .times(low)
                        .plus(digits.get(1).times(middle))
                        .plus(digits.get(0).times(high)),
                point -> {
                    long value = inner.value.applyAsLong(point);
                    long upper = Math.floorDiv(value, shape.get(2));
                    return low * Math.floorMod(value, shape.get(2))
                            + middle * Math.floorMod(upper, shape.get(1))
                            + high * Math.floorDiv(upper, shape.get(1));
                });
    }

    /** The position that a load reads, or -1 outside. */
    private static long element(Load load, List<Long> point) {
        return load.paddedAxes().stream()
                        .allMatch(axis -> Long.compareUnsigned(
                                        evaluate(axis.index(), point),
                                        axis.size().fixed())
                                < 0)
                ? evaluate(load.position(), point)
                : -1;
    }

    /** As the emitters do, with unsigned division. */
    private static long evaluate(Index index, List<Long> point) {
        return index.constant().fixed()
                + index.terms().entrySet().stream()
                        .mapToLong(term -> term.getValue().fixed()
                                * switch (term.getKey()) {
                                    case Index.Counter counter -> point.get(counter.loop());
                                    case Index.Quotient(Index dividend, Extent divisor) ->
                                        Long.divideUnsigned(evaluate(dividend, point), divisor.fixed());
                                    case Index.Remainder(Index dividend, Extent divisor) ->
                                        Long.remainderUnsigned(evaluate(dividend, point), divisor.fixed());
                                    default -> throw new AssertionError(term);
                                })
                        .sum();
    }

    private static List<Long> back(List<Long> point, long steps) {
        return List.of(point.getFirst(), point.getLast() - steps);
    }

    private static List<List<Long>> points(List<Long> extents) {
        return Lists.cartesianProduct(extents.stream()
                .map(extent -> LongStream.range(0, extent).boxed().toList())
                .toList());
    }

    private static long size(Random random) {
        return SIZES[random.nextInt(SIZES.length)];
    }
}
