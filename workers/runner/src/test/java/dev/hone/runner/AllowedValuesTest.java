package dev.hone.runner;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.model.ElementType;
import dev.hone.model.Elements;
import dev.hone.model.TensorType;
import java.lang.foreign.Arena;
import java.util.stream.LongStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class AllowedValuesTest {
    @ParameterizedTest
    @EnumSource(names = {"F32", "BF16"})
    void everyStripeOfALargeOutputIsPoisonedAndCheckedToItsEnds(ElementType element) {
        TensorType type = TensorType.of(element, 600_001);
        try (Arena arena = Arena.ofShared()) {
            Elements zeros = Buffers.allocate(arena, type);
            Elements output = Buffers.allocate(arena, type);
            AllowedValues allowed = new AllowedValues(zeros, zeros);
            assertThat(allowed.admitsAll(output)).isTrue();
            assertThat(Stripe.of(type.count()).toList()).hasSizeGreaterThan(1).allSatisfy(stripe -> {
                for (long index : new long[] {stripe.from(), stripe.to() - 1}) {
                    output.set(index, 1);
                    assertThat(allowed.admitsAll(output)).isFalse();
                    output.set(index, 0);
                }
            });
            allowed.poison(output, InputSet.Garbage.NOT_A_NUMBER);
            assertThat(LongStream.range(0, type.count()).allMatch(index -> allowed.isPoison(output, index)))
                    .isTrue();
        }
    }
}
