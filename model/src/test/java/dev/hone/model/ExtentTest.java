package dev.hone.model;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.testing.Seeds;
import java.util.List;
import java.util.Random;
import java.util.function.LongBinaryOperator;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Random formulas of two ranged sizes against plain arithmetic, at every pair of sizes. */
class ExtentTest {
    private static final Extent T = Extent.of(new Extent.Symbol("T", 1, 256, 32, 1));
    private static final Extent B = Extent.of(new Extent.Symbol("B", 1, 8, 1, 1));
    private static final Extent EIGHTS = Extent.of(new Extent.Symbol("N", 8, 64, 16, 8));

    private record Formula(Extent extent, LongBinaryOperator value) {}

    @Test
    @Tag(Seeds.TAG)
    void simplifyingKeepsTheValueAndItsClaimsHold() {
        Seeds.forEach(1000, (_, random) -> {
            Extent.Symbol x = symbol("x", random);
            Extent.Symbol y = symbol("y", random);
            Formula formula = formula(random, x, y, 3);
            Extent extent = formula.extent;
            long min = extent.min();
            long max = extent.max();
            for (long a = x.min(); a <= x.max(); a += x.multipleOf()) {
                for (long b = y.min(); b <= y.max(); b += y.multipleOf()) {
                    long value = formula.value.applyAsLong(a, b);
                    assertThat(extent.evaluate(new Unsigned(a, b)))
                            .as("%s", extent)
                            .isEqualTo(value)
                            .isBetween(min, max);
                    assertThat(extent.is(0) ? value : value % extent.factor()).isZero();
                }
            }
            assertThat(extent.typical()).isEqualTo(formula.value.applyAsLong(x.typical(), y.typical()));
        });
    }

    @Test
    void twoWaysToOneSizeMeet() {
        assertThat(T.plus(1).times(B).floorDiv(T.plus(1))).isEqualTo(B);
        assertThat(T.times(B).minus(1).floorDiv(T)).isEqualTo(B.minus(1));
        assertThat(T.floorDiv(2).floorDiv(2)).isEqualTo(T.floorDiv(4));
        assertThat(T.ceilDiv(2).ceilDiv(2)).isEqualTo(T.ceilDiv(4));
        assertThat(T.times(6).plus(4).floorDiv(12)).isEqualTo(T.floorDiv(2));
        assertThat(EIGHTS.floorDiv(4).times(4)).isEqualTo(EIGHTS);
        assertThat(T.ceilDiv(256)).isEqualTo(Extent.ONE);
        assertThat(T.atMost(Extent.of(256))).isEqualTo(T);
    }

    @Test
    void boundsSeeThatASizeIsItself() {
        assertThat(T.isAtMost(T.times(T))).isTrue();
        assertThat(T.times(T).isAtMost(T.times(256))).isTrue();
        assertThat(List.of(T.floorMod(8).min(), T.floorMod(8).max())).containsExactly(0L, 7L);
        assertThat(T.isAtMost(T.ceilDiv(48).times(48))).isTrue();
        assertThat(T.atMost(Extent.of(16)).isAtMost(T)).isTrue();
        assertThat(T.atLeast(Extent.of(16)).min()).isEqualTo(16);
        assertThat(T.isAtMost(B)).isFalse();
        assertThat(T.plus(1).times(Extent.of(257).minus(T)).times(B).min()).isEqualTo(257);
    }

    @Test
    void aDistanceIsNeverNegative() {
        assertThat(T.minus(B).atLeast(B.minus(T)).min()).isZero();
    }

    @Test
    void aBoundPastALongSaturates() {
        Extent huge = Extent.of(new Extent.Symbol("H", 1, 1L << 40, 1, 1));
        assertThat(huge.times(huge.floorDiv(2)).max()).isEqualTo(Long.MAX_VALUE);
        assertThat(huge.times(huge).floorDiv(8).max()).isEqualTo(Long.MAX_VALUE);
    }

    @Test
    void itPrintsAsSourceWouldHaveIt() {
        assertThat(T.times(T).times(12).plus(T.ceilDiv(2))).hasToString("12 * T * T + (T + 1) / 2");
        assertThat(Extent.of(300).minus(T)).hasToString("300 - T");
        assertThat(EIGHTS.times(3)).hasToString("3 * N");
        assertThat(T.floorMod(4)).hasToString("T - 4 * (T / 4)");
    }

    private static Extent.Symbol symbol(String name, Random random) {
        long multiple = random.nextBoolean() ? 1 : random.nextLong(1, 5);
        long min = random.nextLong(1, 5);
        long max = min + random.nextLong(12);
        return new Extent.Symbol(
                name, min * multiple, max * multiple, random.nextLong(min, max + 1) * multiple, multiple);
    }

    private static Formula formula(Random random, Extent.Symbol x, Extent.Symbol y, int depth) {
        if (depth == 0) {
            long constant = random.nextLong(-4, 13);
            return switch (random.nextInt(3)) {
                case 0 -> new Formula(Extent.of(x), (a, _) -> a);
                case 1 -> new Formula(Extent.of(y), (_, b) -> b);
                default -> new Formula(Extent.of(constant), (_, _) -> constant);
            };
        }
        Formula left = formula(random, x, y, depth - 1);
        Formula right = formula(random, x, y, random.nextInt(depth));
        Extent l = left.extent;
        Extent r = right.extent;
        Formula operation = switch (random.nextInt(r.min() > 0 ? 10 : 5)) {
            case 0 -> new Formula(l.plus(r), Long::sum);
            case 1 -> new Formula(l.minus(r), (a, b) -> a - b);
            case 2 -> new Formula(l.times(r), (a, b) -> a * b);
            case 3 -> new Formula(l.atMost(r), Math::min);
            case 4 -> new Formula(l.atLeast(r), Math::max);
            case 5, 6 -> new Formula(l.floorDiv(r), Math::floorDiv);
            case 7, 8 -> new Formula(l.ceilDiv(r), Math::ceilDiv);
            default -> new Formula(l.floorMod(r), Math::floorMod);
        };
        return new Formula(
                operation.extent,
                (a, b) -> operation.value.applyAsLong(left.value.applyAsLong(a, b), right.value.applyAsLong(a, b)));
    }

    /** As generated code computes. */
    private record Unsigned(long x, long y) implements Extent.Evaluator<Long> {
        @Override
        public Long constant(long value) {
            return value;
        }

        @Override
        public Long size(Extent.Symbol symbol) {
            return symbol.name().equals("x") ? x : y;
        }

        @Override
        public Long add(Long left, Long right) {
            return left + right;
        }

        @Override
        public Long multiply(Long left, Long right) {
            return left * right;
        }

        @Override
        public Long divide(Long dividend, Long divisor) {
            return Long.divideUnsigned(dividend, divisor);
        }

        @Override
        public Long min(Long left, Long right) {
            return Long.compareUnsigned(left, right) < 0 ? left : right;
        }
    }
}
