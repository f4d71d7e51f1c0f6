package dev.hone.codegen.schedule.gpu;

import dev.hone.codegen.schedule.gpu.kernel.Indices;
import dev.hone.codegen.schedule.gpu.kernel.KernelBuilder;
import dev.hone.frontend.simt.Term;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.LongStream;

/**
 * Deals items out to a team of threads in turn. All members take the same steps, so a member that runs out of items
 * repeats the last one, and loads need no branch.
 *
 * @param unroll the steps of one batch
 */
record StridedLoop(long count, long team, int unroll) {
    /** @param real false for a repeat */
    record Item(Term index, Term real) {}

    long steps() {
        return Math.ceilDiv(count, team);
    }

    void run(KernelBuilder kernel, Term member, Consumer<List<Item>> batch) {
        long batches = count / team / unroll;
        kernel.loop(batches, number -> {
            Term first = kernel.let(Indices.sum(Indices.product(number, unroll * team), member));
            batch.accept(LongStream.range(0, unroll)
                    .mapToObj(step -> new Item(first.plus(step * team), KernelBuilder.TRUE))
                    .toList());
        });
        if (batches * unroll < steps()) {
            batch.accept(from(kernel, member, batches * unroll));
        }
    }

    /** A member's items from some step on. */
    List<Item> from(KernelBuilder kernel, Term member, long firstStep) {
        return LongStream.range(firstStep, steps())
                .mapToObj(step -> {
                    Term index = Indices.sum(member, Indices.of(step * team));
                    long bound = (step + 1) * team;
                    return new Item(
                            Indices.clamped(index, count, bound), kernel.let(Indices.isBelow(index, count, bound)));
                })
                .toList();
    }
}
