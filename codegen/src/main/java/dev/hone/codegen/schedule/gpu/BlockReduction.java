package dev.hone.codegen.schedule.gpu;

import static dev.hone.codegen.schedule.gpu.kernel.Indices.THREAD;
import static dev.hone.frontend.scalar.ScalarOp.AND;
import static dev.hone.frontend.scalar.ScalarOp.EQUAL;
import static dev.hone.frontend.scalar.ScalarOp.SELECT;

import dev.hone.codegen.schedule.gpu.kernel.Functions;
import dev.hone.codegen.schedule.gpu.kernel.Indices;
import dev.hone.codegen.schedule.gpu.kernel.KernelBuilder;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.frontend.simt.Address;
import dev.hone.frontend.simt.Memory;
import dev.hone.frontend.simt.Register;
import dev.hone.frontend.simt.Term;
import dev.hone.model.ElementType;
import dev.hone.model.Gpu;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Consumer;

/** The steps of one reduction, within a thread and among the threads of a block. */
record BlockReduction(KernelBuilder kernel, ScalarOp function, ElementType type) {
    Term identity() {
        return Functions.identity(function, type);
    }

    /** Adds a value to an accumulator if it is real. */
    void accumulate(Register accumulator, Term value, Term real) {
        Term combined = Functions.combine(function, accumulator, value);
        kernel.assign(
                accumulator, real.equals(KernelBuilder.TRUE) ? combined : real.apply(SELECT, combined, accumulator));
    }

    /** In a balanced tree, which is both quicker and more exact than a chain. */
    Term of(List<? extends Term> values) {
        int half = values.size() / 2;
        return half == 0
                ? values.getFirst()
                : kernel.let(Functions.combine(
                        function, of(values.subList(0, half)), of(values.subList(half, values.size()))));
    }

    /** Gives each thread of a run of {@code count}, a power of two, the run's result. The whole block must be here. */
    Term amongNeighbours(Term value, int count, int threads) {
        int warp = kernel.gpu().warp();
        Term partial = shuffled(value, 1, Math.min(count, warp));
        if (count <= warp) {
            return partial;
        }
        int warps = count / warp;
        Memory partials =
                kernel.shared("partials", (long) threads / warp * partial.type().bytes());
        Term own = kernel.let(Indices.quotient(THREAD, warp, threads));
        kernel.when(
                THREAD.apply(AND, warp - 1).apply(EQUAL, 0),
                () -> kernel.store(Address.of(partials, partial.type(), own), List.of(partial)));
        kernel.barrier();
        Term other = own.apply(AND, -warps).plus(THREAD.apply(AND, warps - 1));
        return shuffled(
                kernel.load(Address.of(partials, partial.type(), other), partial.type(), 1)
                        .getFirst(),
                1,
                warps);
    }

    /**
     * Combines the values of all threads that lie a multiple of {@code stride} apart, lane by lane. The whole block must
     * be here, and its first {@code stride} threads go on with the results.
     */
    void amongStrided(List<Term> lanes, int stride, int threads, Consumer<List<Term>> then) {
        int warp = kernel.gpu().warp();
        List<Term> partial =
                lanes.stream().map(lane -> shuffled(lane, stride, warp)).toList();
        int run = Math.max(stride, warp);
        Term leads = Indices.isBelow(THREAD, stride, threads);
        if (run == threads) {
            kernel.when(leads, () -> then.accept(partial));
            return;
        }
        ElementType held = Functions.held(type);
        int length = Math.min(lanes.size(), Gpu.ALIGNMENT / held.bytes());
        long plane = (long) threads / run * stride;
        Memory partials = kernel.shared("partials", plane * lanes.size() * held.bytes());
        BiFunction<Term, Integer, Address> slot =
                (place, lane) -> Address.of(partials, held, place.times(length).plus(plane * lane));
        Term column = kernel.let(Indices.remainder(THREAD, run, threads));
        kernel.when(Indices.isBelow(column, stride, run), () -> {
            Term place = kernel.let(
                    Indices.quotient(THREAD, run, threads).times(stride).plus(column));
            for (int lane = 0; lane < lanes.size(); lane += length) {
                kernel.store(slot.apply(place, lane), partial.subList(lane, lane + length));
            }
        });
        kernel.barrier();
        kernel.when(leads, () -> {
            List<Register> totals = partial.stream().map(kernel::variable).toList();
            kernel.loop(threads / run - 1L, other -> {
                Term place = kernel.let(THREAD.plus(other.plus(1).times(stride)));
                for (int lane = 0; lane < lanes.size(); lane += length) {
                    List<Term> values = kernel.load(slot.apply(place, lane), held, length);
                    for (int index = 0; index < length; index++) {
                        accumulate(totals.get(lane + index), values.get(index), KernelBuilder.TRUE);
                    }
                }
            });
            then.accept(List.copyOf(totals));
        });
    }

    /** A butterfly over the bits of the thread's index from {@code first} up to {@code end}. */
    private Term shuffled(Term value, int first, int end) {
        Term total = kernel.let(value);
        for (int mask = first; mask < end; mask *= 2) {
            total = kernel.let(Functions.combine(function, total, kernel.shuffleXor(total, mask)));
        }
        return total;
    }
}
