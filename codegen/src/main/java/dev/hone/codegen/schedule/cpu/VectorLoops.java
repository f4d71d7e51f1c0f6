package dev.hone.codegen.schedule.cpu;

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
 */
record VectorLoops(List<Long> extents, int lanes, int unroll) {
    /** With this many rows for each part, an uneven split of rows costs little. */
    private static final int AMPLE_ROWS = 8;

    /** Past this many terms in one step, more unrolling only costs compile time. */
    private static final int MAX_UNROLLED_TERMS = 128;

    /** The unroll factor is a knob, whose default comes first. */
    static VectorLoops choose(Knob.Count knob, List<Long> extents, Formula formula, CpuOptions cpu, long... unrolls) {
        int lanes = cpu.lanes(List.of(formula), extents.getLast());
        long max = Math.min(
                Math.ceilDiv(extents.getLast(), lanes),
                Math.max(1, MAX_UNROLLED_TERMS / formula.terms().size()));
        return new VectorLoops(
                extents, lanes, max == 1 ? 1 : (int) cpu.choices().count(knob, max, unrolls));
    }

    private long rows() {
        return Extent.product(Extent.listOf(extents.subList(0, extents.size() - 1)))
                .fixed();
    }

    private long stepLength() {
        return (long) lanes * unroll;
    }

    /** The most parts that the work divides into. */
    long pieces() {
        return Math.max(rows(), extents.getLast() / stepLength());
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
        long steps = extents.getLast() / stepLength();
        long tail = extents.getLast() % stepLength();
        boolean byRows = rows() % share.parts() == 0 || rows() >= AMPLE_ROWS * share.parts() || rows() > steps;
        WorkShare.Range rows = (byRows ? share : WorkShare.whole(ir)).of(rows());
        WorkShare.Range columns = (byRows ? WorkShare.whole(ir) : share).of(steps);
        long ownSteps = Math.ceilDiv(steps, byRows ? 1 : share.parts());
        SumLoop acrossRows = loop.apply(Math.ceilDiv(rows(), byRows ? share.parts() : 1), ownSteps + Long.signum(tail));
        SumLoop alongRow = loop.apply(ownSteps, 1L);
        return acrossRows.inRegisters(ir, rows, 1, initial, (row, before) -> {
            List<Ssa> outer = context.unflatten(row, extents.subList(0, extents.size() - 1));
            List<Ssa> after = steps == 0
                    ? before
                    : alongRow.inRegisters(
                            ir,
                            columns,
                            1,
                            before,
                            (step, carried) -> body.apply(
                                    chunks(ir, outer, ir.multiply(step, stepLength()), stepLength()), carried));
            if (tail == 0) {
                return after;
            }
            Supplier<List<Ssa>> last =
                    () -> body.apply(chunks(ir, outer, ir.constant(steps * stepLength()), tail), after);
            return byRows ? last.get() : ir.choose(share.isLast(), last, () -> after);
        });
    }

    private List<CpuStageContext.Chunk> chunks(Ir ir, List<Ssa> outer, Ssa start, long length) {
        List<CpuStageContext.Chunk> chunks = new ArrayList<>();
        for (long offset = 0; offset < length; offset += lanes) {
            List<Ssa> counters = new ArrayList<>(outer);
            counters.add(ir.add(start, offset));
            chunks.add(new CpuStageContext.Chunk(counters, lanes, (int) Math.min(lanes, length - offset)));
        }
        return chunks;
    }
}
