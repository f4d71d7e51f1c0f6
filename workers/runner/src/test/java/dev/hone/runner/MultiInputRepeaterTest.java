package dev.hone.runner;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.model.Contents;
import dev.hone.model.Domain;
import dev.hone.model.ElementType;
import dev.hone.model.Elements;
import dev.hone.model.Role;
import dev.hone.model.Signature;
import dev.hone.model.TensorType;
import java.lang.foreign.Arena;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.LongUnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class MultiInputRepeaterTest {
    private static final Signature.Parameter LENGTH =
            new Signature.Parameter("length", TensorType.of(ElementType.I64), Role.IN);

    @Test
    void aKernelWhoseTimeIsItsLengthIsTimedAtTheMeanLength() {
        Input input = new Input(0, LENGTH, new Contents.Range(0, 2001), Domain.ANY);
        try (Arena arena = Arena.ofConfined()) {
            List<List<Elements>> rounds = IntStream.range(0, IntegerInputs.SWEEP_ROUNDS)
                    .mapToObj(round -> {
                        Elements length = Buffers.allocate(arena, LENGTH.type());
                        IntegerInputs.cover(
                                length, input, 0, 2000, new Draw(InputSet.RANDOM, round), new SplittableRandom(1));
                        return List.of(length);
                    })
                    .toList();
            assertThat(rounds).extracting(round -> round.getFirst().get(0)).contains(0.0, 2000.0);

            Buffers buffers = new Buffers(
                    arena,
                    Signature.ofFunction(List.of(LENGTH), List.of()),
                    rounds.getFirst(),
                    InputSet.Placement.AMID);
            Repeater kernel = new Repeater() {
                @Override
                public List<LongUnaryOperator> kernels() {
                    return List.of(calls -> calls * buffers.elements(LENGTH).integer(0));
                }

                @Override
                public long untimedNanos() {
                    return 0;
                }
            };
            assertThat(new MultiInputRepeater(kernel, buffers, rounds)
                            .kernels()
                            .getFirst()
                            .applyAsLong(10))
                    .isBetween(9_900L, 10_100L);
        }
    }
}
