package dev.hone.codegen.schedule.cpu;

import com.google.common.primitives.Longs;
import dev.hone.codegen.ir.Formula;
import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.schedule.Knob;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.model.ElementType;
import dev.hone.model.Extent;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * Walks some loops in vectors along the last of them, {@code unroll} vectors a step, with a shorter last step.
 *
 * <pre>
 * for row in rows:
 *     for step in whole steps: body([chunk, chunk, ...])
 *     body([chunk, ..., masked chunk])
 * </pre>
 *
 * Where only the call tells how long that last step is, it goes a vector at a time:
 *
 * <pre>
 *     for vector in the whole vectors that are left: body([chunk])
 *     if any points are left: body([masked chunk])
 * </pre>
 */
record VectorLoops(List<Extent> extents, int lanes, int unroll) {
    /** With this many rows for each part, an uneven split of rows costs little. */
    private static final int AMPLE_ROWS = 8;

    /** Past this many terms in one step, more unrolling only costs compile time. */
    private static final int MAX_UNROLLED_TERMS = 128;

    /** The unroll factor is a knob, whose default comes first. */
    static VectorLoops choose(Knob.Count knob, List<Extent> extents, Formula formula, CpuOptions cpu, long... unrolls) {
        Extent length = extents.getLast();
        int lanes = cpu.lanes(List.of(formula), length.max());
        long max = Math.min(
                Math.ceilDiv(length.max(), lanes),
                Math.max(1, MAX_UNROLLED_TERMS / formula.terms().size()));
        // A step that is longer than a typical row would seldom run.
        long usual = Math.min(unrolls[0], Math.max(2, Math.ceilDiv(length.typical(), lanes)));
        long[] options = Longs.concat(new long[] {usual}, unrolls);
        return new VectorLoops(
                extents, lanes, max == 1 ? 1 : (int) cpu.choices().count(knob, max, options));
    }

    private List<Extent> outerExtents() {
        return extents.subList(0, extents.size() - 1);
    }

    private Extent rows() {
        return Extent.product(outerExtents());
    }

    /** The whole ones in a row. */
    private Extent steps() {
        return extents.getLast().floorDiv(stepLength());
    }

    private long stepLength() {
        return (long) lanes * unroll;
    }

    /** The most parts that a typical call's work divides into. */
    long pieces() {
        return Math.max(rows().typical(), steps().typical());
    }

    void run(CpuStageContext context, WorkShare share, Consumer<List<CpuStageContext.Chunk>> body) {
        run(context, share, List.of(), (_, _) -> SumLoop.UNCUT, (chunks, carried) -> {
            body.accept(chunks);
            return carried;
        });
    }

    /** Carries the accumulators of a reduction through every step. The body gives each at most one term. */
    List<Ssa> reduce(
            CpuStageContext context,
            WorkShare share,
            ScalarOp function,
            ElementType type,
            List<Ssa> initial,
            BiFunction<List<CpuStageContext.Chunk>, List<Ssa>, List<Ssa>> body) {
        return run(context, share, initial, (iterations, terms) -> SumLoop.of(function, type, iterations, terms), body);
    }

    /** A loop is chosen by its iterations, and the steps in each. */
    List<Ssa> run(
            CpuStageContext context,
            WorkShare share,
            List<Ssa> initial,
            BiFunction<Long, Long, SumLoop> loop,
            BiFunction<List<CpuStageContext.Chunk>, List<Ssa>, List<Ssa>> body) {
        Ir ir = context.ir();

        Shares shares = divide(share);
        WorkShare.Range rows = shares.rows.of(rows());
        WorkShare.Range columns = shares.steps.of(steps());
        Extent tail = extents.getLast().floorMod(stepLength());
        long ownSteps = shares.steps.longest(steps());
        SumLoop acrossRows = loop.apply(
                shares.rows.longest(rows()), ownSteps + (tail.isFixed() ? Long.signum(tail.fixed()) : unroll));
        SumLoop alongRow = loop.apply(ownSteps, 1L);
        return acrossRows.inRegisters(ir, rows, 1, initial, (row, before) -> {
            Row walk = new Row(ir, context.unflatten(row, outerExtents()), body);
            List<Ssa> after = steps().is(0)
                    ? before
                    : alongRow.inRegisters(
                            ir,
                            columns,
                            1,
                            before,
                            (step, carried) -> walk.step(ir.multiply(step, stepLength()), stepLength(), carried));
            if (tail.is(0)) {
                return after;
            }
            Supplier<List<Ssa>> last = () -> {
                Ssa start = ir.evaluate(steps().times(stepLength()));
                return tail.isFixed() ? walk.step(start, tail.fixed(), after) : walk.rest(start, after);
            };
            return shares.steps.parts().is(1) ? last.get() : ir.choose(shares.steps.isLast(), last, () -> after);
        });
    }

    /** In any call, one of them is the whole. */
    private record Shares(WorkShare rows, WorkShare steps) {}

    /** Parts take whole rows unless those are few and long. */
    private Shares divide(WorkShare share) {
        Ir ir = share.ir();
        long parts = share.parts().max();
        Extent rows = rows();
        if (rows.isMultipleOf(parts) || rows.min() >= AMPLE_ROWS * parts || rows.min() > steps().typical()) {
            return new Shares(share, WorkShare.whole(ir));
        }
        if (rows.isFixed()) {
            return new Shares(WorkShare.whole(ir), share);
        }
        Ssa count = ir.evaluate(rows);
        Ssa byRows = ir.or(
                ir.compare("eq", ir.evaluate(rows.floorMod(parts)), 0),
                ir.or(ir.compare("sge", count, AMPLE_ROWS * parts), ir.compare("sgt", count, steps())));
        return new Shares(share.onlyIf(byRows), share.onlyIf(ir.apply("arith.xori", byRows, 1)));
    }

    /** Emits the body at places along one row. */
    private final class Row {
        private final Ir ir;
        private final List<Ssa> outer;
        private final BiFunction<List<CpuStageContext.Chunk>, List<Ssa>, List<Ssa>> body;

        Row(Ir ir, List<Ssa> outer, BiFunction<List<CpuStageContext.Chunk>, List<Ssa>, List<Ssa>> body) {
            this.ir = ir;
            this.outer = outer;
            this.body = body;
        }

        List<Ssa> step(Ssa start, long length, List<Ssa> carried) {
            List<CpuStageContext.Chunk> chunks = new ArrayList<>();
            for (long offset = 0; offset < length; offset += lanes) {
                chunks.add(chunk(ir.add(start, offset), Extent.of(Math.min(lanes, length - offset))));
            }
            return body.apply(chunks, carried);
        }

        /** From the end of the whole steps on. */
        List<Ssa> rest(Ssa start, List<Ssa> before) {
            Extent length = extents.getLast();
            Extent whole = length.floorDiv(lanes).times(lanes);
            Ssa end = ir.evaluate(whole);
            List<Ssa> after = whole.equals(steps().times(stepLength()))
                    ? before
                    : ir.loop(start, end, ir.constant(lanes), before, (at, carried) -> step(at, lanes, carried));
            Extent active = new TiledAxis(length, lanes).remainder(ir);
            Supplier<List<Ssa>> last = () -> body.apply(List.of(chunk(end, active)), after);
            return active.is(0) ? after : ir.choose(ir.compare("slt", end, length), last, () -> after);
        }

        private CpuStageContext.Chunk chunk(Ssa at, Extent active) {
            List<Ssa> counters = new ArrayList<>(outer);
            counters.add(at);
            return new CpuStageContext.Chunk(counters, lanes, active);
        }
    }
}
