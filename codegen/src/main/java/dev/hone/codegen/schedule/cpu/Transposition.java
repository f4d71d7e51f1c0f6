package dev.hone.codegen.schedule.cpu;

import dev.hone.codegen.ir.Formula;
import dev.hone.codegen.ir.Load;
import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Pointer;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.model.Extent;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntConsumer;
import java.util.function.IntFunction;
import java.util.function.ObjIntConsumer;
import java.util.stream.IntStream;

/**
 * Evaluates a formula on a square of points, where memory lies in order along another loop than the last. Such a source
 * is loaded along that loop and turned in registers, which is several times faster than gathering its elements.
 */
record Transposition(Formula formula, int loop, int last, int lanes) {
    /** A larger square does not fit the registers. */
    static final int MAX_LANES = 16;

    /** The formula is emitted for each row of the square. */
    private static final int MAX_TERMS = 24;
    /** Three transcendental functions take so long that a gather is no loss, and their copies are slow to compile. */
    private static final int MAX_COST = 48;

    /** Empty unless it would help, and the loop has at least half a vector of points. */
    static Optional<Transposition> of(Formula formula, int loop, int last, long extent, int lanes) {
        Transposition transposition = new Transposition(formula, loop, last, lanes);
        boolean fits = lanes > 1
                && lanes <= MAX_LANES
                && 2 * extent >= lanes
                && formula.terms().size() <= MAX_TERMS
                && formula.cost() <= MAX_COST;
        return fits && formula.loads().anyMatch(transposition::turns) ? Optional.of(transposition) : Optional.empty();
    }

    private boolean turns(Load load) {
        return load.isStrided() && load.stride(loop).is(1) && load.stride(last).max() > 1;
    }

    /** The values at a chunk and at the next points along the loop, {@code rows} in all. */
    List<Ssa> evaluate(CpuStageContext context, CpuStageContext.Chunk first, int rows) {
        return IntStream.range(0, rows)
                .mapToObj(turn(context, first, Extent.of(rows)))
                .toList();
    }

    /** Likewise for a number of rows that may be known only at run time. The body gets each value and its row. */
    void forEachRow(CpuStageContext context, CpuStageContext.Chunk first, Extent rows, ObjIntConsumer<Ssa> body) {
        IntFunction<Ssa> values = turn(context, first, rows);
        List<Ssa> certain =
                IntStream.range(0, (int) rows.min()).mapToObj(values).toList();
        for (int row = 0; row < certain.size(); row++) {
            body.accept(certain.get(row), row);
        }
        forRowsFrom(context.ir(), certain.size(), rows, row -> body.accept(values.apply(row), row));
    }

    /** The tests are nested, so that LLVM can leave each shuffle to the first row that needs it. */
    private static void forRowsFrom(Ir ir, int row, Extent rows, IntConsumer body) {
        if (row < rows.max()) {
            ir.when(ir.compare("sgt", ir.evaluate(rows), row), () -> {
                body.accept(row);
                forRowsFrom(ir, row + 1, rows, body);
            });
        }
    }

    /** Loads and turns the squares, and returns what evaluates the formula on one row of them. */
    private IntFunction<Ssa> turn(CpuStageContext context, CpuStageContext.Chunk first, Extent rows) {
        Ir ir = context.ir();
        Map<Load, List<Ssa>> turned = new LinkedHashMap<>();
        formula.loads().filter(this::turns).distinct().forEach(load -> {
            Pointer start = context.address(load, first.counters());
            // A column that turns out to lie past the last repeats it.
            IntFunction<Ssa> columns = column -> column < first.active().max()
                    ? start.plus(first.active()
                                    .minus(1)
                                    .atMost(Extent.of(column))
                                    .times(load.stride(last)))
                            .load(lanes, rows)
                    : ir.constant(start.element().withLanes(lanes), 0);
            turned.put(
                    load,
                    transpose(ir, IntStream.range(0, lanes).mapToObj(columns).toList()));
        });
        return row -> {
            Map<Formula.Term, Ssa> given = new HashMap<>();
            turned.forEach((load, vectors) -> given.put(load, context.decode(load, vectors.get(row))));
            return context.evaluate(formula, first.moved(ir, loop, row), given);
        };
    }

    /** Swaps the two off-diagonal quarters of each square of 2, then of 4, and so on. */
    static List<Ssa> transpose(Ir ir, List<Ssa> vectors) {
        int lanes = vectors.size();
        List<Ssa> rows = new ArrayList<>(vectors);
        for (int distance = 1; distance < lanes; distance *= 2) {
            for (int row = 0; row < lanes; row++) {
                if ((row & distance) == 0) {
                    Ssa upper = rows.get(row);
                    Ssa lower = rows.get(row + distance);
                    rows.set(row, ir.shuffle(upper, lower, picks(lanes, distance, 0)));
                    rows.set(row + distance, ir.shuffle(upper, lower, picks(lanes, distance, distance)));
                }
            }
        }
        return rows;
    }

    private static List<Integer> picks(int lanes, int distance, int shift) {
        return IntStream.range(0, lanes)
                .mapToObj(lane -> shift + ((lane & distance) == 0 ? lane : lanes + lane - distance))
                .toList();
    }
}
