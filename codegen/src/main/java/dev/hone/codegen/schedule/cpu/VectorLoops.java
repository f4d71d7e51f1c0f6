package dev.hone.codegen.schedule.cpu;

import com.google.common.primitives.Longs;
import dev.hone.codegen.ir.Formula;
import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.MlirModule;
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
 * Where only the call tells how long that last step is, it goes in halves:
 *
 * <pre>
 *     for count in ..., 4, 2, 1: if that many whole vectors are left: body([count chunks])
 *     if any points are left: body([masked chunk])
 * </pre>
 *
 * @param overlaps whether a row that is longer than a vector ends in a step of two whole ones, which overlap, and needs no mask
 */
record VectorLoops(List<Extent> extents, int lanes, int unroll, boolean overlaps) {
    /** With this many rows for each part, an uneven split of rows costs little. */
    private static final int AMPLE_ROWS = 8;

    /** Past this many terms in one step, more unrolling only costs compile time. */
    private static final int MAX_UNROLLED_TERMS = 128;

    /** Without a mask, moving a part of this many lanes takes longer than several whole vectors do. */
    private static final int MANY_LANES = 16;

    VectorLoops(List<Extent> extents, int lanes, int unroll) {
        this(extents, lanes, unroll, false);
    }

    /** The unroll factor is a knob, whose default comes first. */
    static VectorLoops choose(Knob.Count knob, List<Extent> extents, Formula formula, CpuOptions cpu, long... unrolls) {
        return choose(knob, extents, List.of(formula), cpu, unrolls);
    }

    static VectorLoops choose(
            Knob.Count knob, List<Extent> extents, List<Formula> formulas, CpuOptions cpu, long... unrolls) {
        Extent length = extents.getLast();
        // Vectors of bytes follow the typical length, and the others the longest.
        int lanes = cpu.lanes(formulas, Math.min(length.max(), Math.max(length.typical(), MANY_LANES)));
        long max = Math.min(
                Math.ceilDiv(length.max(), lanes),
                Math.max(
                        1,
                        MAX_UNROLLED_TERMS
                                / formulas.stream()
                                        .mapToInt(formula -> formula.terms().size())
                                        .sum()));
        // A step that is longer than a typical row would seldom run.
        long usual = Math.min(unrolls[0], Math.max(2, Math.ceilDiv(length.typical(), lanes)));
        long[] options = Longs.concat(new long[] {usual}, unrolls);
        return new VectorLoops(
                extents, lanes, max == 1 ? 1 : (int) cpu.choices().count(knob, max, options));
    }

    /** Overlaps where that pays. The body must finish a step's loads before its stores, and add no repeated lane to a sum. */
    VectorLoops mayOverlap(CpuOptions cpu) {
        Extent length = extents.getLast();
        return new VectorLoops(
                extents,
                lanes,
                unroll,
                lanes >= MANY_LANES
                        && !MlirModule.masksBytes(cpu.device())
                        && length.max() > lanes
                        && !length.floorMod(lanes).isFixed());
    }

    /** The points of a row that come before any overlapping step. */
    private Extent stepped() {
        Extent length = extents.getLast();
        return overlaps ? length.ceilDiv(lanes).minus(2).atLeast(Extent.ZERO).times(lanes) : length;
    }

    private List<Extent> outerExtents() {
        return extents.subList(0, extents.size() - 1);
    }

    private Extent rows() {
        return Extent.product(outerExtents());
    }

    /** The whole ones in a row. */
    private Extent steps() {
        return stepped().floorDiv(stepLength());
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

    /** Carries the accumulators of a reduction through every step. The body gives each at most one term, or two if it overlaps. */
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
        Extent tail = extents.getLast().minus(steps().times(stepLength()));
        long ownSteps = shares.steps.longest(steps());
        SumLoop acrossRows = loop.apply(
                shares.rows.longest(rows()), ownSteps + (tail.isFixed() ? Long.signum(tail.fixed()) : unroll + 1));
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
            Ssa end = ir.evaluate(stepped().floorDiv(lanes).times(lanes));
            Ssa left = ir.subtract(end, start);
            Extent tail = stepped().floorMod(stepLength());
            List<Ssa> carried = before;
            for (long size = Long.highestOneBit(Math.min(tail.max(), stepLength() - 1));
                    size >= Math.max(lanes, Long.lowestOneBit(tail.factor()));
                    size /= 2) {
                carried = piece(start, left, size, carried);
            }
            return overlaps ? overlapping(end, carried) : masked(end, carried);
        }

        private List<Ssa> masked(Ssa start, List<Ssa> before) {
            Extent length = extents.getLast();
            Extent active = new TiledAxis(length, lanes).remainder(ir);
            Supplier<List<Ssa>> last = () -> body.apply(List.of(chunk(start, active)), before);
            return active.is(0) ? before : ir.choose(ir.compare("slt", start, length), last, () -> before);
        }

        private List<Ssa> overlapping(Ssa start, List<Ssa> before) {
            Extent length = extents.getLast();
            Extent whole = Extent.of(lanes);
            Supplier<List<Ssa>> pair = () -> {
                Ssa repeated = ir.evaluate(length.ceilDiv(lanes).times(lanes).minus(length));
                CpuStageContext.Chunk last = new CpuStageContext.Chunk(
                        counters(ir.evaluate(length.minus(lanes))),
                        lanes,
                        whole,
                        ir.sizes().local(repeated, 0, lanes - 1, 1));
                return body.apply(List.of(chunk(start, whole), last), before);
            };
            Supplier<List<Ssa>> only =
                    () -> body.apply(List.of(chunk(start, ir.sizes().local(ir.evaluate(length), 1, lanes, 1))), before);
            return length.min() > lanes
                    ? pair.get()
                    : ir.choose(ir.compare("sgt", ir.evaluate(length), lanes), pair, only);
        }

        /** The step of some power of two points, if that bit is set in the number that is left. */
        private List<Ssa> piece(Ssa start, Ssa left, long size, List<Ssa> before) {
            return ir.choose(
                    ir.compare("ne", ir.and(left, size), 0),
                    () -> step(ir.add(start, ir.and(left, -2 * size)), size, before),
                    () -> before);
        }

        private CpuStageContext.Chunk chunk(Ssa at, Extent active) {
            return new CpuStageContext.Chunk(counters(at), lanes, active);
        }

        private List<Ssa> counters(Ssa at) {
            List<Ssa> counters = new ArrayList<>(outer);
            counters.add(at);
            return counters;
        }
    }
}
