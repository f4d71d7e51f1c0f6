package dev.hone.codegen.schedule.gpu;

import static dev.hone.codegen.schedule.gpu.kernel.Indices.THREAD;
import static dev.hone.frontend.scalar.ScalarOp.AND;
import static dev.hone.frontend.scalar.ScalarOp.EQUAL;
import static dev.hone.frontend.scalar.ScalarOp.SELECT;

import com.google.common.collect.Streams;
import dev.hone.codegen.ir.Reducer;
import dev.hone.codegen.schedule.gpu.kernel.Functions;
import dev.hone.codegen.schedule.gpu.kernel.GlobalBuffer;
import dev.hone.codegen.schedule.gpu.kernel.Indices;
import dev.hone.codegen.schedule.gpu.kernel.KernelBuilder;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.frontend.simt.Address;
import dev.hone.frontend.simt.Memory;
import dev.hone.frontend.simt.Register;
import dev.hone.frontend.simt.Term;
import dev.hone.model.ElementType;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** The steps of one reduction, within a thread and among the threads of a block. A state has a term for each field. */
record BlockReduction(KernelBuilder kernel, Reducer reducer) {
    private static final Reducer.Scalars<Term> TERMS = new Reducer.Scalars<>() {
        @Override
        public Term constant(ElementType type, Number value) {
            return Term.of(Functions.held(type), value);
        }

        @Override
        public Term apply(ScalarOp function, ElementType type, ElementType result, List<Term> operands) {
            return switch (function) {
                case MAX, MIN -> Functions.combine(function, operands.getFirst(), operands.getLast());
                case CAST -> operands.getFirst().to(result);
                default -> new Term.Apply(Functions.held(result), function, operands);
            };
        }
    };

    /** From the lanes of each field, the state of each lane. */
    static List<List<Term>> states(List<List<Term>> fields) {
        return IntStream.range(0, fields.getFirst().size())
                .mapToObj(lane -> field(fields, lane))
                .toList();
    }

    /** One field of each of some states. */
    static List<Term> field(List<List<Term>> states, int field) {
        return states.stream().map(state -> state.get(field)).toList();
    }

    List<Term> identity() {
        return Streams.zip(reducer.fields().stream(), reducer.identities().stream(), TERMS::constant)
                .toList();
    }

    /** Variables that hold a state. */
    List<Register> accumulator(List<Term> state) {
        return state.stream().map(kernel::variable).toList();
    }

    Term result(List<Term> state) {
        return reducer.result(TERMS, state);
    }

    /** Adds the state of some later terms to an accumulator, if they are real. */
    void accumulate(List<Register> accumulator, List<Term> state, Term real) {
        assign(accumulator, reducer.append(TERMS, List.copyOf(accumulator), state), real);
    }

    private void assign(List<Register> accumulator, List<Term> state, Term real) {
        // A field's next value may read the others' present ones.
        Streams.forEachPair(
                accumulator.stream(),
                (state.size() == 1 ? state : let(state)).stream(),
                (field, next) ->
                        kernel.assign(field, real.equals(KernelBuilder.TRUE) ? next : real.apply(SELECT, next, field)));
    }

    private List<Term> let(List<Term> state) {
        return state.stream().map(kernel::let).toList();
    }

    /** Of terms in their order. A balanced tree is both quicker and more exact than a chain. */
    List<Term> of(List<List<Term>> states) {
        int half = states.size() / 2;
        return half == 0
                ? states.getFirst()
                : let(reducer.append(TERMS, of(states.subList(0, half)), of(states.subList(half, states.size()))));
    }

    /** Gives each thread of a run of {@code count}, a power of two, the run's state. The whole block must be here. */
    List<Term> amongNeighbours(List<? extends Term> state, int count, int threads) {
        return reducer.combine(
                TERMS,
                List.of(List.copyOf(state)),
                (fold, own) -> new BlockReduction(kernel, fold).foldNeighbours(own.getFirst(), count, threads));
    }

    private Term foldNeighbours(Term value, int count, int threads) {
        int warp = kernel.gpu().warp();
        Term partial = shuffled(List.of(value), 1, Math.min(count, warp)).getFirst();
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
        return shuffled(kernel.load(Address.of(partials, partial.type(), other), partial.type(), 1), 1, warps)
                .getFirst();
    }

    /**
     * Combines the states of all threads that lie a multiple of {@code stride} apart, lane by lane. The whole block must
     * be here, and its first {@code stride} threads go on with the results.
     */
    void amongStrided(List<List<Term>> lanes, int stride, int threads, Consumer<List<List<Term>>> then) {
        int warp = kernel.gpu().warp();
        List<List<Term>> partial =
                lanes.stream().map(lane -> shuffled(lane, stride, warp)).toList();
        int run = Math.max(stride, warp);
        Term leads = Indices.isBelow(THREAD, stride, threads);
        if (run == threads) {
            kernel.when(leads, () -> then.accept(partial));
            return;
        }
        List<ElementType> held = reducer.fields().stream().map(Functions::held).toList();
        int length = held.stream().mapToInt(GlobalBuffer::vectorLength).reduce(lanes.size(), Math::min);
        long plane = (long) threads / run * stride;
        List<Memory> partials = held.stream()
                .map(type -> kernel.shared("partials", plane * lanes.size() * type.bytes()))
                .toList();
        BiFunction<Term, Integer, List<Address>> slots = (place, lane) -> Streams.zip(
                        partials.stream(),
                        held.stream(),
                        (memory, type) ->
                                Address.of(memory, type, place.times(length).plus(plane * lane)))
                .toList();
        Term column = kernel.let(Indices.remainder(THREAD, run, threads));
        kernel.when(Indices.isBelow(column, stride, run), () -> {
            Term place = kernel.let(
                    Indices.quotient(THREAD, run, threads).times(stride).plus(column));
            for (int lane = 0; lane < lanes.size(); lane += length) {
                for (int field = 0; field < held.size(); field++) {
                    kernel.store(
                            slots.apply(place, lane).get(field), field(partial.subList(lane, lane + length), field));
                }
            }
        });
        kernel.barrier();
        kernel.when(leads, () -> {
            List<List<Register>> totals =
                    partial.stream().map(this::accumulator).toList();
            kernel.loop(threads / run - 1L, other -> {
                Term place = kernel.let(THREAD.plus(other.plus(1).times(stride)));
                for (int lane = 0; lane < lanes.size(); lane += length) {
                    List<List<Term>> others = states(Streams.zip(
                                    slots.apply(place, lane).stream(),
                                    held.stream(),
                                    (slot, type) -> kernel.load(slot, type, length))
                            .toList());
                    for (int index = 0; index < length; index++) {
                        List<Register> total = totals.get(lane + index);
                        assign(
                                total,
                                reducer.combine(TERMS, List.copyOf(total), others.get(index)),
                                KernelBuilder.TRUE);
                    }
                }
            });
            then.accept(totals.stream().map(List::<Term>copyOf).toList());
        });
    }

    /** A butterfly over the bits of the thread's index from {@code first} up to {@code end}. */
    private List<Term> shuffled(List<Term> state, int first, int end) {
        List<Term> total = let(state);
        for (int bit = first; bit < end; bit *= 2) {
            int mask = bit;
            total = let(reducer.combine(
                    TERMS,
                    total,
                    total.stream().map(field -> kernel.shuffleXor(field, mask)).toList()));
        }
        return total;
    }
}
