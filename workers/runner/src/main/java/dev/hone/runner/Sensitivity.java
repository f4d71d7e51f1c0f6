package dev.hone.runner;

import dev.hone.model.Contents;
import dev.hone.model.Elements;
import dev.hone.model.Problem;
import dev.hone.model.Role;
import dev.hone.model.Unread;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.LongUnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * Moves one outlier through an input of a search for a maximum or a minimum, and finds the places where a kernel does not
 * respond to it, or overflows. That shows an element that is loaded and then dropped. It needs no reference, and so
 * costs one call of the kernel for each place.
 */
final class Sensitivity {
    private final Buffers buffers;
    private final LongUnaryOperator kernel;
    private final List<Elements> outputs;
    private final List<MemorySegment> usual;

    Sensitivity(Arena arena, Buffers buffers, LongUnaryOperator kernel) {
        this.buffers = buffers;
        this.kernel = kernel;
        outputs = buffers.signature().having(Role::isOutput).stream()
                .map(buffers::elements)
                .toList();
        usual = outputs.stream()
                .map(output -> arena.allocate(output.memory().byteSize()))
                .toList();
    }

    /** The budget is for each input and direction. One that would need more is left out. */
    List<Unread> find(Problem problem, Duration budget) {
        List<Unread> found = new ArrayList<>();
        for (Input input : Input.of(problem)) {
            long results = problem.oracle().traits().fewestExtrema();
            boolean searched = results > 0 && input.count() > results && input.count() <= Integer.MAX_VALUE;
            if (searched
                    && input.isDrawn()
                    && input.parameter().role() == Role.IN
                    && input.domain().positions().isEmpty()) {
                Elements elements = buffers.elements(
                        buffers.signature().having(Role::isInput).get(input.index()));
                try (Arena arena = Arena.ofConfined()) {
                    MemorySegment before =
                            arena.allocate(elements.memory().byteSize()).copyFrom(elements.memory());
                    for (int round = 0; round < 2; round++) {
                        BitSet suspects = suspects(input, elements, round, places(input.count(), results), budget);
                        if (!suspects.isEmpty()) {
                            found.add(Unread.of(input.index(), suspects));
                        }
                    }
                    elements.memory().copyFrom(before);
                }
            }
        }
        return found;
    }

    /** Each place along the searched axis, whether that is the last or the first, under one result after another. */
    private static int[] places(long count, long results) {
        long length = count / results;
        return LongStream.range(0, Math.min(length, 1 << 20))
                .flatMap(place -> LongStream.of(place % results * length + place, place * results + place % results))
                .mapToInt(Math::toIntExact)
                .distinct()
                .toArray();
    }

    /** Of one call, with the restoring of buffers before it, which for a large cache is most of it. */
    private long elapsedNanos() {
        long start = System.nanoTime();
        var _ = kernel.applyAsLong(1);
        return System.nanoTime() - start;
    }

    private BitSet suspects(Input input, Elements elements, int round, int[] places, Duration budget) {
        Outliers.fill(elements, input, new BitSet(), round, Outliers.MAGNITUDE, new SplittableRandom(round));
        Contents.Range ends = input.ends(Outliers.MAGNITUDE);
        long nanos = LongStream.generate(this::elapsedNanos).limit(2).min().orElseThrow();
        IntStream.range(0, outputs.size())
                .forEach(index -> usual.get(index).copyFrom(outputs.get(index).memory()));
        BitSet suspects = new BitSet();
        if ((double) nanos * places.length > budget.toNanos()) {
            return suspects;
        }
        for (int place : places) {
            long bits = elements.bits(place);
            elements.set(place, round == 0 ? ends.high() : ends.low());
            var _ = kernel.applyAsLong(1);
            elements.setBits(place, bits);
            boolean responds = false;
            for (int index = 0; index < outputs.size(); index++) {
                Elements output = outputs.get(index);
                long offset = output.memory().mismatch(usual.get(index));
                responds |= offset >= 0;
                if (offset >= 0
                        && !(Double.isFinite(output.get(offset / output.type().bytes()))
                                && (output.count() != elements.count() || Double.isFinite(output.get(place))))) {
                    // Other outliers beside it could keep the kernel from overflowing.
                    suspects.clear();
                    suspects.set(place);
                    return suspects;
                }
            }
            suspects.set(place, !responds);
        }
        // A search for a maximum ignores every low outlier, and rightly.
        return suspects.cardinality() == places.length ? new BitSet() : suspects;
    }
}
