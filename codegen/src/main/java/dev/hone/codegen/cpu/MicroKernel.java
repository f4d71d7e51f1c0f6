package dev.hone.codegen.cpu;

import dev.hone.codegen.fusion.Stage;
import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Pointer;
import dev.hone.codegen.mlir.Ssa;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;

/** Adds one block of depth to one tile of a matmul's result, as a sum of outer products held in registers. */
record MicroKernel(
        Stage.Product product, MatmulTiling tiling, Operand left, Operand right, Pointer result, Share.Range depth) {
    /** A matrix from its first element on. The right operand's columns are always contiguous. */
    record Operand(Pointer start, long rowStride, long columnStride) {}

    /** Emits a tile of some rows and columns, which at an edge are fewer than the tiling's. */
    void emit(int rows, int columns) {
        Ir ir = result.ir();
        int vectors = Math.ceilDiv(columns, tiling.lanes());
        // Edge tiles are rare, and unrolling all of them would treble the compile time.
        boolean common = rows == tiling.tile().rows() && columns == Math.min(product.columns(), tiling.tileColumns());
        int unroll = common ? tiling.unroll() : 1;

        List<Pointer> places = new ArrayList<>();
        for (int row = 0; row < rows; row++) {
            for (int vector = 0; vector < vectors; vector++) {
                places.add(result.plus(row * product.columns() + (long) vector * tiling.lanes()));
            }
        }
        if (tiling.prefetch() > 0) {
            places.forEach(Pointer::prefetch);
        }

        Ssa length = ir.subtract(depth.to(), depth.from());
        Ssa unrolled = ir.subtract(length, ir.apply("arith.remui", length, unroll));
        List<Ssa> sums =
                Collections.nCopies(places.size(), ir.constant(result.element().withLanes(tiling.lanes()), 0));
        sums = accumulate(ir.constant(0), unrolled, unroll, sums, columns);
        if (tiling.blockDepth() % unroll != 0 || product.depth() % unroll != 0) {
            sums = accumulate(unrolled, length, 1, sums, columns);
        }

        List<Ssa> block = sums;
        List<Ssa> totals = tiling.blockDepth() == product.depth()
                ? block
                : ir.choose(
                        ir.compare("eq", depth.from(), 0),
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
        Ir ir = result.ir();
        return ir.loop(from, to, ir.constant(unroll), initial, (k, before) -> {
            Pointer column = left.start.plus(ir.multiply(k, left.columnStride));
            Pointer row = right.start.plus(ir.multiply(k, right.rowStride));
            List<Ssa> sums = before;
            for (int step = 0; step < unroll; step++) {
                sums = plusOuterProduct(
                        sums, column.plus(step * left.columnStride), row.plus(step * right.rowStride), columns);
            }
            return sums;
        });
    }

    private List<Ssa> plusOuterProduct(List<Ssa> sums, Pointer column, Pointer row, int columns) {
        Ir ir = result.ir();
        int lanes = tiling.lanes();
        List<Ssa> vectors = new ArrayList<>();
        for (int offset = 0; offset < columns; offset += lanes) {
            // A packed panel is padded to whole vectors.
            vectors.add(row.plus(offset).load(lanes, tiling.packsRight() ? lanes : active(columns, vectors.size())));
            if (tiling.prefetch() > 0 && offset * result.element().bits() % 512 == 0) {
                row.plus(offset + tiling.prefetch() * right.rowStride).prefetch();
            }
        }
        List<Ssa> next = new ArrayList<>();
        for (int index = 0; index < sums.size() / vectors.size(); index++) {
            Ssa factor = ir.broadcast(column.plus(index * left.rowStride).load(), lanes);
            for (Ssa vector : vectors) {
                next.add(ir.multiplyAdd(factor, vector, sums.get(next.size())));
            }
        }
        return next;
    }

    private int active(int columns, int vector) {
        return Math.min(tiling.lanes(), columns - vector * tiling.lanes());
    }
}
