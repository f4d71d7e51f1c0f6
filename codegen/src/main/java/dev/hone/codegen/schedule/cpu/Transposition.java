package dev.hone.codegen.schedule.cpu;

import dev.hone.codegen.ir.Formula;
import dev.hone.codegen.ir.Load;
import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Pointer;
import dev.hone.codegen.mlir.Ssa;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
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
        return load.isStrided() && load.stride(loop).is(1) && load.stride(last).fixed() > 1;
    }

    /** The values at a chunk and at the next points along the loop, {@code rows} in all. */
    List<Ssa> evaluate(CpuStageContext context, CpuStageContext.Chunk first, int rows) {
        Map<Load, List<Ssa>> turned = new LinkedHashMap<>();
        formula.loads().filter(this::turns).distinct().forEach(load -> {
            Pointer start = context.address(load, first.counters());
            long stride = load.stride(last).fixed();
            turned.put(
                    load,
                    transpose(
                            context.ir(),
                            IntStream.range(0, lanes)
                                    .mapToObj(column -> column < first.active()
                                            ? start.plus(column * stride).load(lanes, rows)
                                            : context.ir()
                                                    .constant(start.element().withLanes(lanes), 0))
                                    .toList()));
        });
        return IntStream.range(0, rows)
                .mapToObj(row -> {
                    Map<Formula.Term, Ssa> given = new HashMap<>();
                    turned.forEach((load, vectors) -> given.put(load, context.decode(load, vectors.get(row))));
                    return context.evaluate(formula, first.moved(context.ir(), loop, row), given);
                })
                .toList();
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
