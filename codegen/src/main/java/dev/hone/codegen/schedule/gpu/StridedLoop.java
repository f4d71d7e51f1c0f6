package dev.hone.codegen.schedule.gpu;

import static dev.hone.frontend.scalar.ScalarOp.GREATER;

import dev.hone.codegen.schedule.gpu.kernel.Indices;
import dev.hone.codegen.schedule.gpu.kernel.KernelBuilder;
import dev.hone.frontend.simt.Term;
import dev.hone.model.Extent;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.LongStream;

/**
 * Deals items out to a team of threads in turn. All members take the same steps, so a member that runs out of items
 * repeats the last one, and loads need no branch.
 *
 * @param unroll the steps of one batch
 */
record StridedLoop(Extent count, long team, int unroll) {
    /** @param real false for a repeat */
    record Item(Term index, Term real) {}

    Extent steps() {
        return count.ceilDiv(team);
    }

    void run(KernelBuilder kernel, Term member, Consumer<List<Item>> batch) {
        Extent batches = count.floorDiv(team * unroll);
        kernel.loop(batches, number -> {
            Term first = kernel.let(Indices.sum(Indices.product(number, unroll * team), member));
            batch.accept(LongStream.range(0, unroll)
                    .mapToObj(step -> new Item(first.plus(step * team), KernelBuilder.TRUE))
                    .toList());
        });
        Extent done = batches.times(team * unroll);
        Extent rest = count.minus(done);
        long steps = Math.min(unroll, Math.ceilDiv(rest.max(), team));
        if (steps > 0) {
            kernel.when(
                    rest.min() > 0 ? KernelBuilder.TRUE : Indices.of(rest).apply(GREATER, 0),
                    () -> batch.accept(items(kernel, member, done, 0, steps)));
        }
    }

    /**
     * A member's items in some steps, once some items are done.
     *
     * @param whole how many of those steps are known to have an item for every member
     */
    List<Item> items(KernelBuilder kernel, Term member, Extent done, long whole, long steps) {
        Term first = Indices.sum(member, Indices.of(done));
        return LongStream.range(0, steps)
                .mapToObj(step -> {
                    Term index = Indices.sum(first, Indices.of(step * team));
                    Extent bound = step < whole ? count : done.plus((step + 1) * team);
                    return new Item(
                            Indices.clamped(index, count, bound), kernel.let(Indices.isBelow(index, count, bound)));
                })
                .toList();
    }
}
