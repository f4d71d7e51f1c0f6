package dev.hone.runner;

import dev.hone.model.Elements;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.BiConsumer;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * Some consecutive elements of a tensor. A pass over a tensor that fills a GPU takes seconds on one core, so the stripes of a
 * large one go to all the cores that the runner has. Its memory must be a shared arena's.
 */
record Stripe(long from, long to) {
    private static final long ELEMENTS = 1 << 16;

    static Stream<Stripe> of(long count) {
        return new Stripe(0, count).split();
    }

    Stream<Stripe> split() {
        return spread(LongStream.range(0, Math.ceilDiv(to - from, ELEMENTS)), to - from)
                .mapToObj(index -> new Stripe(from + index * ELEMENTS, Math.min(to, from + (index + 1) * ELEMENTS)));
    }

    /** Its part of a tensor. */
    MemorySegment of(Elements elements) {
        return elements.memory()
                .asSlice(
                        from * elements.type().bytes(),
                        (to - from) * elements.type().bytes());
    }

    /** Gives each stripe its own random numbers, so that the values do not depend on the threads. */
    static void fill(long count, SplittableRandom random, BiConsumer<Stripe, SplittableRandom> action) {
        List<SplittableRandom> generators = count <= ELEMENTS
                ? List.of(random)
                : Stream.generate(random::split)
                        .limit(Math.ceilDiv(count, ELEMENTS))
                        .toList();
        of(count).forEach(stripe -> action.accept(stripe, generators.get((int) (stripe.from / ELEMENTS))));
    }

    static LongStream indices(long count) {
        return spread(LongStream.range(0, count), count);
    }

    private static LongStream spread(LongStream work, long count) {
        return count > ELEMENTS ? work.parallel() : work;
    }
}
