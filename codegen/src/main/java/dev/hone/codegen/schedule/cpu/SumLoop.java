package dev.hone.codegen.schedule.cpu;

import dev.hone.codegen.ir.Reducer;
import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Pointer;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.numerics.BlockedSum;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.model.ElementType;
import dev.hone.model.Extent;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A loop that adds to accumulators, in {@link BlockedSum} if the sum is long.
 *
 * @param run the iterations of one run, or 0 if the loop is not cut into runs
 */
record SumLoop(long run) {
    static final SumLoop UNCUT = new SumLoop(0);

    /** Adds one vector of accumulators in memory to its totals. */
    interface Carry {
        void emit(Pointer accumulator, Pointer total, int lanes, Extent active);
    }

    record Carried(Ssa total, Ssa remainder) {}

    /** For a loop of at most some iterations in any call, each of which adds some terms to an accumulator. */
    static SumLoop of(ScalarOp function, ElementType type, long iterations, long terms) {
        return function == ScalarOp.ADD && type.isFloat() && iterations > 1 && iterations * terms > BlockedSum.MAX_UNCUT
                ? new SumLoop(BlockedSum.iterations(terms))
                : UNCUT;
    }

    static SumLoop of(Reducer reducer, long iterations, long terms) {
        return reducer instanceof Reducer.Fold(ScalarOp function, ElementType type)
                ? of(function, type, iterations, terms)
                : UNCUT;
    }

    boolean isCut() {
        return run > 0;
    }

    /** Like {@link Ir#loop}, where every carried value is an accumulator. */
    List<Ssa> inRegisters(
            Ir ir, WorkShare.Range range, long step, List<Ssa> initial, BiFunction<Ssa, List<Ssa>, List<Ssa>> body) {
        if (!isCut()) {
            return ir.loop(range.from(), range.to(), ir.constant(step), initial, body);
        }
        int count = initial.size();
        List<Ssa> zerosAndTotals = Stream.concat(
                        initial.stream().map(value -> ir.constant(value.type(), 0)), initial.stream())
                .toList();
        List<Ssa> last = ir.loop(range.from(), range.to(), ir.constant(run * step), zerosAndTotals, (start, before) -> {
            Ssa end = ir.apply("arith.minsi", ir.add(start, run * step), range.to());
            List<Ssa> accumulators = ir.loop(start, end, ir.constant(step), before.subList(0, count), body);
            List<Ssa> after = new ArrayList<>(before);
            for (int index = 0; index < count; index++) {
                Carried carried = carry(ir, accumulators.get(index), before.get(count + index));
                after.set(index, carried.remainder());
                after.set(count + index, carried.total());
            }
            return after;
        });
        return IntStream.range(0, count)
                .mapToObj(index -> ir.add(last.get(count + index), last.get(index)))
                .toList();
    }

    /**
     * Like {@link WorkShare.Range#blocks}, where the body sets accumulators in memory on the first block, and adds one term
     * to them on each other. The totals return to the accumulators before the last block, which then finishes the sums
     * as it does in a short loop.
     *
     * @param eachVector emits a carry for each vector of accumulators
     */
    void inMemory(Ir ir, WorkShare.Range range, long size, Consumer<Carry> eachVector, Consumer<WorkShare.Range> body) {
        range.blocks(ir, size, block -> {
            if (isCut()) {
                Ssa done = ir.subtract(block.from(), range.from());
                Ssa isLast = ir.compare("eq", block.to(), range.to());
                Ssa startsRun = ir.compare("eq", ir.apply("arith.remui", done, run * size), 0);
                Ssa hasTotals = ir.compare("ugt", done, run * size);
                ir.when(
                        ir.apply("arith.andi", ir.compare("ne", done, 0), ir.apply("arith.ori", startsRun, isLast)),
                        () -> eachVector.accept((accumulator, total, lanes, active) -> {
                            Ssa sum = accumulator.load(lanes, active);
                            Ssa before = ir.pick(
                                    hasTotals, () -> total.load(lanes, active), () -> ir.constant(sum.type(), 0));
                            Carried carried = carry(ir, sum, before);
                            total.store(carried.total(), active);
                            accumulator.store(ir.select(isLast, carried.total(), carried.remainder()), active);
                        }));
            }
            body.accept(block);
        });
    }

    static Carried carry(Ir ir, Ssa accumulator, Ssa total) {
        Ssa after = ir.add(total, accumulator);
        Ssa lost = ir.subtract(accumulator, ir.subtract(after, total));
        Ssa isFinite = ir.compare("olt", ir.apply("math.absf", lost), Double.POSITIVE_INFINITY);
        return new Carried(after, ir.select(isFinite, lost, ir.constant(lost.type(), 0)));
    }
}
