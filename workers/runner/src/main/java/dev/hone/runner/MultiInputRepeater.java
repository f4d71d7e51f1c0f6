package dev.hone.runner;

import dev.hone.model.Elements;
import dev.hone.model.Role;
import dev.hone.model.Signature;
import java.util.List;
import java.util.function.LongUnaryOperator;
import java.util.stream.IntStream;

/** Times each call on every round of the timed inputs, and gives the mean. The rounds differ only in a few integers. */
final class MultiInputRepeater implements Repeater {
    private final Repeater inner;
    private final Buffers buffers;
    private final List<List<Elements>> rounds;
    private final List<Integer> swept;
    private long untimedNanos;

    MultiInputRepeater(Repeater inner, Buffers buffers, List<List<Elements>> rounds) {
        this.inner = inner;
        this.buffers = buffers;
        this.rounds = rounds;
        List<Signature.Parameter> inputs = buffers.signature().having(Role::isInput);
        swept = IntStream.range(0, inputs.size())
                .filter(index -> inputs.get(index).role() == Role.IN)
                .filter(index -> !buffers.elements(inputs.get(index)).memory().isReadOnly())
                .filter(index -> rounds.stream()
                        .anyMatch(round -> round.get(index)
                                        .memory()
                                        .mismatch(rounds.getFirst().get(index).memory())
                                >= 0))
                .boxed()
                .toList();
    }

    @Override
    public List<LongUnaryOperator> kernels() {
        return inner.kernels().stream()
                .<LongUnaryOperator>map(kernel -> calls -> mean(kernel, calls))
                .toList();
    }

    /** It ends on the first round, which is what the buffers must hold between timings. */
    private long mean(LongUnaryOperator kernel, long calls) {
        long total = 0;
        for (List<Elements> round : rounds.reversed()) {
            for (int index : swept) {
                Signature.Parameter input =
                        buffers.signature().having(Role::isInput).get(index);
                buffers.elements(input).memory().copyFrom(round.get(index).memory());
                inner.reload(input);
            }
            total += kernel.applyAsLong(calls);
        }
        long mean = Math.max(1, total / rounds.size());
        untimedNanos += total - mean;
        return mean;
    }

    @Override
    public long untimedNanos() {
        return inner.untimedNanos() + untimedNanos;
    }
}
