package dev.hone.codegen.schedule.cpu;

import com.google.common.math.LongMath;
import dev.hone.codegen.ir.Stage;
import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Pointer;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.schedule.Knobs.Prefetch;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.model.Extent;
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
        Extent sumStride,
        WorkShare.Range kRange,
        Ssa isFirst) {
    private static final int K_AHEAD = 8;
    private static final int BYTES_AHEAD = 256;

    /**
     * A matrix from its first element on. The right operand's columns are always contiguous.
     *
     * @param value of what is loaded
     */
    record Operand(Pointer start, Extent rowStride, Extent columnStride, UnaryOperator<Ssa> value) {}

    /** The vectors in a row of a tile, and the real lanes of the last. */
    private record Width(int vectors, Extent last) {}

    /** Emits a tile of some rows and columns, which at an edge are fewer than the tiling's. */
    void emit(int rows, Extent columns) {
        Ir ir = sums.ir();
        if (columns.isFixed()) {
            // Edge tiles are rare, and unrolling all of them would treble the compile time. Small ones need it the
            // most.
            boolean common = (rows == tiling.tile().rows()
                            || (!matmul.rows().isFixed() && tiling.tile().isSmall()))
                    && columns.is(Math.min(matmul.columns().max(), tiling.tileColumns()));
            emitVectors(rows, columns, common ? tiling.unroll() : 1);
        } else {
            MatmulTiling.eachPiece(
                    ir,
                    columns,
                    tiling.tile().edgeVectors(matmul) * tiling.lanes(),
                    (offset, width) -> from(offset).emitVectors(rows, width, 1));
        }
    }

    /** The part of the tile from a column on. */
    private MicroKernel from(Extent column) {
        Operand rest = new Operand(right.start.plus(column), right.rowStride, right.columnStride, right.value);
        return new MicroKernel(matmul, tiling, left, rest, sums.plus(column), sumStride, kRange, isFirst);
    }

    /** For each number of vectors that some columns may fill. */
    private void emitVectors(int rows, Extent columns, int unroll) {
        Ir ir = sums.ir();
        int lanes = tiling.lanes();
        Extent count = columns.ceilDiv(lanes);
        if (count.isFixed()) {
            emit(rows, new Width((int) count.fixed(), columns.minus((count.fixed() - 1) * lanes)), unroll);
            return;
        }
        long unit = LongMath.gcd(columns.factor(), lanes);
        EvenAxis.eachCase(ir, ir.evaluate(count), EqualParts.Bounds.of(count), vectors -> {
            Ssa last = ir.subtract(ir.evaluate(columns), ir.constant((vectors - 1L) * lanes));
            emit(rows, new Width(vectors, ir.sizes().local(last, unit, lanes, unit)), unroll);
        });
    }

    private void emit(int rows, Width width, int unroll) {
        Ir ir = sums.ir();
        int vectors = width.vectors;
        List<Pointer> places = new ArrayList<>();
        for (int row = 0; row < rows; row++) {
            for (int vector = 0; vector < vectors; vector++) {
                places.add(sums.plus(sumStride.times(row).plus((long) vector * tiling.lanes())));
            }
        }
        if (tiling.prefetch() != Prefetch.NONE && matmul.rows().typical() > 2) {
            places.forEach(Pointer::prefetch);
        }
        long terms = tiling.pairs().isPresent() ? 2 : 1;
        Ssa length = ir.apply("arith.divui", ir.add(kRange.length(ir), terms - 1), terms);
        Ssa unrolled = ir.subtract(length, ir.apply("arith.remui", length, unroll));
        List<Ssa> partial =
                Collections.nCopies(places.size(), ir.constant(sums.element().withLanes(tiling.lanes()), 0));
        partial = accumulate(ir.constant(0), unrolled, unroll, partial, width);
        if (!tiling.dividesBlocksOf(matmul.k(), terms * unroll)) {
            partial = accumulate(unrolled, length, 1, partial, width);
        }
        List<Ssa> block = partial;
        List<Ssa> totals = tiling.blockK() >= matmul.k().max()
                ? block
                : ir.choose(
                        isFirst,
                        () -> block,
                        () -> IntStream.range(0, block.size())
                                .mapToObj(index -> ir.add(
                                        block.get(index),
                                        places.get(index).load(tiling.lanes(), active(width, index % vectors))))
                                .toList());
        for (int index = 0; index < totals.size(); index++) {
            places.get(index).store(totals.get(index), active(width, index % vectors));
        }
    }

    private List<Ssa> accumulate(Ssa from, Ssa to, int unroll, List<Ssa> initial, Width width) {
        Ir ir = sums.ir();
        SumLoop loop = SumLoop.of(ScalarOp.ADD, matmul.left().type(), tiling.blockK() / unroll, unroll);
        return loop.inRegisters(ir, new WorkShare.Range(from, to), unroll, initial, (k, before) -> {
            Pointer column = left.start.plus(ir.multiply(k, left.columnStride));
            Pointer row = right.start.plus(ir.multiply(k, right.rowStride));
            List<Ssa> partial = before;
            for (int step = 0; step < unroll; step++) {
                partial = plusOuterProduct(
                        partial,
                        column.plus(left.columnStride.times(step)),
                        row.plus(right.rowStride.times(step)),
                        width);
            }
            return partial;
        });
    }

    private List<Ssa> plusOuterProduct(List<Ssa> partial, Pointer column, Pointer row, Width width) {
        Ir ir = sums.ir();
        int lanes = tiling.lanes();
        List<Ssa> vectors = new ArrayList<>();
        for (int vector = 0; vector < width.vectors; vector++) {
            int offset = vector * lanes;
            // A packed panel is padded to whole vectors.
            Extent active = tiling.right() == MatmulTiling.Right.IN_PLACE ? active(width, vector) : Extent.of(lanes);
            vectors.add(right.value.apply(row.plus(offset).load(lanes, active)));
            if (tiling.prefetch() != Prefetch.NONE
                    && offset * row.element().bits() % (8 * CpuOptions.CACHE_LINE) == 0) {
                row.plus(ahead().plus(offset)).prefetch();
            }
        }
        List<Ssa> next = new ArrayList<>();
        for (int index = 0; index < partial.size() / vectors.size(); index++) {
            Ssa factor = ir.broadcast(
                    left.value.apply(column.plus(left.rowStride.times(index)).load()), lanes);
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
    private Extent ahead() {
        return switch (tiling.prefetch()) {
            case NONE -> Extent.ZERO;
            case DEPTH -> right.rowStride.times(K_AHEAD);
            case COLUMNS ->
                Extent.of(Math.max(
                        tiling.tileColumns(),
                        8L * BYTES_AHEAD / right.start.element().bits()));
            case BLOCK -> right.rowStride.times(tiling.blockK());
        };
    }

    private Extent active(Width width, int vector) {
        return vector == width.vectors - 1 ? width.last : Extent.of(tiling.lanes());
    }
}
