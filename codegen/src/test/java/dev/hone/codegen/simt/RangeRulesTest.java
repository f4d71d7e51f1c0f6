package dev.hone.codegen.simt;

import static dev.hone.model.ElementType.BOOL;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Lists;
import com.google.common.primitives.Longs;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.model.ElementType;
import dev.hone.testing.Seeds;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class RangeRulesTest {
    static Stream<ScalarOp> integerOps() {
        return Arrays.stream(ScalarOp.values()).filter(op -> op.domain().contains(ElementType.I32));
    }

    @ParameterizedTest
    @MethodSource("integerOps")
    @Tag(Seeds.TAG)
    void everyResultLiesInItsRange(ScalarOp op) {

        List<ElementType> types =
                ExactIntegers.TYPES.stream().filter(op.domain()::contains).toList();
        Seeds.forEach(1000, (_, random) -> {
            ElementType type = types.get(random.nextInt(types.size()));
            boolean casts = op == ScalarOp.CAST || op == ScalarOp.BITCAST;
            ElementType result = op.isComparison() ? BOOL : casts ? types.get(random.nextInt(types.size())) : type;
            List<List<Long>> samples = new ArrayList<>();
            List<Range> ranges = new ArrayList<>();
            for (int index = 0; index < op.arity(); index++) {
                ElementType own = op == ScalarOp.SELECT && index == 0 ? BOOL : type;
                samples.add(Stream.generate(() -> ExactIntegers.random(random, own))
                        .limit(random.nextInt(1, 4))
                        .toList());
                ranges.add(samples.getLast().stream()
                        .map(Range::constant)
                        .reduce(Range::union)
                        .orElseThrow()
                        .wrappedTo(own));
            }
            Range claimed = RangeRules.apply(op, type, result, ranges);
            for (List<Long> operands : Lists.cartesianProduct(samples)) {
                long value = ExactIntegers.apply(op, type, result, Longs.toArray(operands));
                assertThat(ExactIntegers.contains(claimed, value))
                        .as(
                                "%s of %s %s is the %s %d, but %s gives %s",
                                op, type, operands, result, value, ranges, claimed)
                        .isTrue();
            }
        });
    }

    @Test
    void indicesKeepTheirBoundsAndAlignment() {
        Range thread = new Range(0, 255, 0);

        assertThat(apply(ScalarOp.MULTIPLY, thread, 16)).isEqualTo(new Range(0, 4080, 4));
        assertThat(apply(ScalarOp.DIVIDE, thread, 32)).isEqualTo(new Range(0, 7, 0));
        assertThat(apply(ScalarOp.REMAINDER, thread, 24)).isEqualTo(new Range(0, 23, 0));
        assertThat(apply(ScalarOp.AND, thread, -32)).isEqualTo(new Range(0, 224, 5));
        assertThat(apply(ScalarOp.XOR, thread, 1)).isEqualTo(thread);
        assertThat(apply(ScalarOp.LESS, thread, 256)).isEqualTo(Range.constant(1));
        assertThat(apply(ScalarOp.SHIFT_LEFT, thread, 24))
                .isEqualTo(new Range(Integer.MIN_VALUE, Integer.MAX_VALUE, 24));
    }

    private static Range apply(ScalarOp op, Range left, long right) {
        return RangeRules.apply(
                op, ElementType.I32, op.isComparison() ? BOOL : ElementType.I32, List.of(left, Range.constant(right)));
    }
}
