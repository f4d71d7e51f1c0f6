package dev.hone.codegen.ir;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Lists;
import dev.hone.model.Extent;
import dev.hone.testing.Seeds;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Chains of reshapes, transposes and flips of a tensor with ranged sizes, against plain arithmetic at random sizes. */
class RangedIndexTest {
    private static final Extent T = Extent.of(new Extent.Symbol("T", 1, 6, 3, 1));
    private static final Extent B = Extent.of(new Extent.Symbol("B", 2, 6, 2, 2));
    private static final List<Extent> FACTORS =
            List.of(T, T, B, T.plus(1), T.ceilDiv(2), B.floorDiv(2), Extent.of(2), Extent.of(3), Extent.of(4));

    private record Movement(List<Extent> shape, List<Integer> order, int flipped) {}

    @Test
    @Tag(Seeds.TAG)
    void everySizeGivesThePositionsThatItsOwnShapeGives() {
        Seeds.forEach(300, (_, random) -> {
            List<Extent> loops = Stream.generate(() -> FACTORS.get(random.nextInt(FACTORS.size())))
                    .limit(3)
                    .toList();
            List<Movement> movements = Stream.generate(() -> movement(loops, random))
                    .limit(random.nextInt(1, 3))
                    .toList();
            Index index = moved(Index.rowMajor(loops), movements, Function.identity());
            long t = random.nextLong(1, 7);
            long b = 2 * random.nextLong(1, 4);
            Function<Extent, Long> at =
                    extent -> extent.at(symbol -> symbol.name().equals("T") ? t : b);
            long position = 0;
            for (List<Long> point : Lists.cartesianProduct(loops.stream()
                    .map(extent -> LongStream.range(0, at.apply(extent)).boxed().toList())
                    .toList())) {
                Index expected = moved(Index.of(position++), movements, at.andThen(Extent::of));
                assertThat(evaluate(index, point, at))
                        .isEqualTo(expected.constant().fixed())
                        .isBetween(at.apply(index.min()), at.apply(index.max()));
            }
        });
    }

    @Test
    void headsOfAttentionNeedNoDivision() {
        Extent heads = Extent.of(12);
        Index scores = Index.rowMajor(List.of(heads, T, T));
        List<Index> counters = Index.counters(List.of(heads, T, T));
        assertThat(scores.unflatten(List.of(heads.times(T), T)))
                .containsExactly(counters.getFirst().times(T).plus(counters.get(1)), counters.getLast());
        Index flipped = Index.flatten(
                List.of(counters.get(1), counters.getLast().times(-1).plus(T.minus(1))), List.of(T, T));
        assertThat(flipped.unflatten(List.of(T, T))).noneMatch(Index::divides);
    }

    private static Movement movement(List<Extent> factors, Random random) {
        List<Extent> shape = new ArrayList<>(factors);
        Collections.shuffle(shape, random);
        if (random.nextBoolean()) {
            shape.add(random.nextInt(2), shape.removeLast().times(shape.removeLast()));
        }
        List<Integer> order = new ArrayList<>(List.of(0, 1, 2).subList(0, shape.size()));
        Collections.shuffle(order, random);
        return new Movement(shape, order, random.nextInt(6));
    }

    private static Index moved(Index start, List<Movement> movements, Function<Extent, Extent> sizes) {
        Index position = start;
        for (Movement movement : movements) {
            List<Extent> shape = movement.shape.stream().map(sizes).toList();
            List<Index> digits = new ArrayList<>(position.unflatten(shape));
            int axis = movement.flipped;
            if (axis < shape.size()) {
                digits.set(axis, digits.get(axis).times(-1).plus(shape.get(axis).minus(1)));
            }
            position = Index.flatten(
                    movement.order.stream().map(digits::get).toList(),
                    movement.order.stream().map(shape::get).toList());
        }
        return position;
    }

    private static long evaluate(Index index, List<Long> point, Function<Extent, Long> at) {
        return at.apply(index.constant())
                + index.terms().entrySet().stream()
                        .mapToLong(term -> at.apply(term.getValue())
                                * switch (term.getKey()) {
                                    case Index.Counter counter -> point.get(counter.loop());
                                    case Index.Quotient(Index dividend, Extent divisor) ->
                                        Long.divideUnsigned(evaluate(dividend, point, at), at.apply(divisor));
                                    case Index.Remainder(Index dividend, Extent divisor) ->
                                        Long.remainderUnsigned(evaluate(dividend, point, at), at.apply(divisor));
                                    default -> throw new AssertionError(term);
                                })
                        .sum();
    }
}
