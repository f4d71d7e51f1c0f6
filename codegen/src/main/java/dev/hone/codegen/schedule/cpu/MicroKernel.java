package dev.hone.codegen.schedule.cpu;

import dev.hone.codegen.ir.Stage;
import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Pointer;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.schedule.Knobs.Prefetch;
import dev.hone.frontend.scalar.ScalarOp;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/**
 * Adds one block of K to one tile of sums, as outer products held in registers.
 *
 * @param isFirst whether the sums in memory have no value yet
 */
record MicroKernel(
        Stage.Matmul matmul,
        MatmulTiling tiling,
        Operand left,
        Operand right,
        Pointer sums,
        long sumStride,
        WorkShare.Range kRange,
        Ssa isFirst) {
    private static final int K_AHEAD = 8;
    private static final int BYTES_AHEAD = 256;

    /**
     * A matrix from its first element on. The right operand's columns are always contiguous.
     *
     * @param value of what is loaded
     */
    record Operand(Pointer start, long rowStride, long columnStride, UnaryOperator<Ssa> value) {}

    /** Emits a tile of some rows and columns, which at an edge are fewer than the tiling's. */
    void emit(int rows, int columns) {
        Ir ir = sums.ir();
        int vectors = Math.ceilDiv(columns, tiling.lanes());
        // Edge tiles are rare, and unrolling all of them would treble the compile time.
        boolean common = rows == tiling.tile().rows()
                && columns == Math.min(matmul.columns().fixed(), tiling.tileColumns());
        int unroll = common ? tiling.unroll() : 1;
        List<Pointer> places = new ArrayList<>();
        for (int row = 0; row < rows; row++) {
            for (int vector = 0; vector < vectors; vector++) {
                places.add(sums.plus(row * sumStride + (long) vector * tiling.lanes()));
            }
        }
        if (tiling.prefetch() != Prefetch.NONE && matmul.rows().fixed() > 2) {
            places.forEach(Pointer::prefetch);
        }
        long terms = tiling.pairs().isPresent() ? 2 : 1;
        Ssa length = ir.apply("arith.divui", ir.add(kRange.length(ir), terms - 1), terms);
        Ssa unrolled = ir.subtract(length, ir.apply("arith.remui", length, unroll));
        List<Ssa> partial =
                Collections.nCopies(places.size(), ir.constant(sums.element().withLanes(tiling.lanes()), 0));
        partial = accumulate(ir.constant(0), unrolled, unroll, partial, columns);
        if (tiling.blockK() % (terms * unroll) != 0 || matmul.k().fixed() % (terms * unroll) != 0) {
            partial = accumulate(unrolled, length, 1, partial, columns);
        }
        List<Ssa> block = partial;
        List<Ssa> totals = tiling.blockK() >= matmul.k().fixed()
                ? block
                : ir.choose(
                        isFirst,
                        () -> block,
                        () -> IntStream.range(0, block.size())
                                .mapToObj(index -> ir.add(
                                        block.get(index),
                                        places.get(index).load(tiling.lanes(), active(columns, index % vectors))))
                                .toList());
        for (int index = 0; index < totals.size(); index++) {
            places.get(index).store(totals.get(index), active(columns, index % vectors));
        }
    }

    private List<Ssa> accumulate(Ssa from, Ssa to, int unroll, List<Ssa> initial, int columns) {
        Ir ir = sums.ir();
        SumLoop loop = SumLoop.of(ScalarOp.ADD, matmul.left().type(), tiling.blockK() / unroll, unroll);
        return loop.inRegisters(ir, new WorkShare.Range(from, to), unroll, initial, (k, before) -> {
            Pointer column = left.start.plus(ir.multiply(k, left.columnStride));
            Pointer row = right.start.plus(ir.multiply(k, right.rowStride));
            List<Ssa> partial = before;
            for (int step = 0; step < unroll; step++) {
                partial = plusOuterProduct(
                        partial, column.plus(step * left.columnStride), row.plus(step * right.rowStride), columns);
            }
            return partial;
        });
    }

    private List<Ssa> plusOuterProduct(List<Ssa> partial, Pointer column, Pointer row, int columns) {
        Ir ir = sums.ir();
        int lanes = tiling.lanes();
        List<Ssa> vectors = new ArrayList<>();
        for (int offset = 0; offset < columns; offset += lanes) {
            // A packed panel is padded to whole vectors.
            int active = tiling.right() == MatmulTiling.Right.IN_PLACE ? active(columns, vectors.size()) : lanes;
            vectors.add(right.value.apply(row.plus(offset).load(lanes, active)));
            if (tiling.prefetch() != Prefetch.NONE
                    && offset * row.element().bits() % (8 * CpuOptions.CACHE_LINE) == 0) {
                row.plus(offset + ahead()).prefetch();
            }
        }
        List<Ssa> next = new ArrayList<>();
        for (int index = 0; index < partial.size() / vectors.size(); index++) {
            Ssa factor = ir.broadcast(
                    left.value.apply(column.plus(index * left.rowStride).load()), lanes);
            for (Ssa vector : vectors) {
                Ssa sum = partial.get(next.size());
                next.add(tiling.pairs()
                        .map(pairs -> pairs.multiplyAdd(ir, factor, vector, sum))
                        .orElseGet(() -> ir.multiplyAdd(factor, vector, sum)));
            }
        }
        return next;
    }

    /** In elements of the right operand. */
    private long ahead() {
        return switch (tiling.prefetch()) {
            case NONE -> 0;
            case DEPTH -> K_AHEAD * right.rowStride;
            case COLUMNS ->
                Math.max(
                        tiling.tileColumns(),
                        8L * BYTES_AHEAD / right.start.element().bits());
            case BLOCK -> tiling.blockK() * right.rowStride;
        };
    }

    private int active(int columns, int vector) {
        return Math.min(tiling.lanes(), columns - vector * tiling.lanes());
    }
}
