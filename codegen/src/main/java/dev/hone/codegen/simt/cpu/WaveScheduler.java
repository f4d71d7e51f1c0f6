package dev.hone.codegen.simt.cpu;

import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Pointer;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.mlir.Type;
import dev.hone.frontend.simt.Memory;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * Runs the waves of a block as coroutines. In each round, every wave runs until it reaches a barrier, whichever that is,
 * or ends. A wave's position is the number of its next step, which is negated while it waits.
 *
 * <pre>
 * do: for each wave: p = abs(position[wave])
 *                    while 0 &lt;= p &lt; end: if p == 0: ...; p = 1
 *                                        if p == 1: p = at a barrier ? -2 : 2
 *                                        ...
 * while some wave waits
 * </pre>
 *
 * @param run emits a phase with no wait in it, for one wave
 * @param voted whether any thread has set some votes, which it clears
 */
record WaveScheduler(Ir ir, ReportTable.Channel reports, BiConsumer<Phase, Ssa> run, Function<Memory, Ssa> voted) {
    void emit(List<Phase> phases, long waves) {
        Pointer positions = Pointer.onStack(ir, Type.I64, waves);
        Pointer anyWaits = Pointer.onStack(ir, Type.I64, 1);
        ir.loop(waves, 1, wave -> positions.plus(wave).store(ir.constant(0)));
        ir.loopWhile(ir.constant(Type.I1, 1), reports::unlessFailed, _ -> {
            anyWaits.store(ir.constant(0));
            ir.loop(waves, 1, wave -> {
                Ssa saved = positions.plus(wave).load();
                Ssa reached = ir.loopWhile(
                        ir.apply("arith.maxsi", saved, ir.subtract(ir.constant(0), saved)),
                        position -> reports.unlessFailed(ir.compare("ult", position, steps(phases))),
                        position -> advance(phases, 0, wave, position));
                positions.plus(wave).store(reached);
                anyWaits.store(ir.or(anyWaits.load(), reached));
            });
            return ir.compare("slt", anyWaits.load(), 0);
        });
    }

    /** Emits the steps of some phases, numbered from {@code first}, and gives the position after them. */
    private Ssa advance(List<Phase> phases, long first, Ssa wave, Ssa start) {
        Ssa position = start;
        long number = first;
        for (Phase phase : phases) {
            long here = number;
            long next = here + steps(phase);
            if (phase instanceof Phase.Wait(Memory votes)) {
                position = step(position, here, () -> choose(votes, -next, next));
            } else if (phase instanceof Phase.Repeat(Memory votes, List<Phase> body) && waits(phase)) {
                position = step(position, here, () -> choose(votes, here + 1, next));
                position = advance(body, here + 1, wave, position);
                position = step(position, next - 1, () -> choose(votes, here + 1, next));
            } else {
                position = step(position, here, () -> {
                    run.accept(phase, wave);
                    return ir.constant(next);
                });
            }
            number = next;
        }
        return position;
    }

    private Ssa step(Ssa position, long number, Supplier<Ssa> body) {
        return ir.pick(ir.compare("eq", position, number), body, () -> position);
    }

    private Ssa choose(Memory votes, long ifAny, long ifNone) {
        return ir.select(voted.apply(votes), ir.constant(ifAny), ir.constant(ifNone));
    }

    private static long steps(List<Phase> phases) {
        return phases.stream().mapToLong(WaveScheduler::steps).sum();
    }

    /** A loop that waits has a test at each end. */
    private static long steps(Phase phase) {
        return phase instanceof Phase.Repeat repeat && waits(phase) ? 2 + steps(repeat.body()) : 1;
    }

    private static boolean waits(Phase phase) {
        return phase instanceof Phase.Wait
                || (phase instanceof Phase.Repeat repeat
                        && repeat.body().stream().anyMatch(WaveScheduler::waits));
    }
}
