package dev.hone.codegen.cpu;

import dev.hone.codegen.fusion.Formula;
import dev.hone.codegen.fusion.Stage;
import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Pointer;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.numerics.Precision;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import java.util.stream.Stream;

/**
 * The cache blocking of a matmul. Each thread owns a rectangle of the result and packs for itself, so none waits for
 * another.
 *
 * <pre>
 * for each block of columns:
 *     for each block of depth:
 *         pack the right operand into panels one tile wide
 *         for each block of rows:
 *             pack the left operand into short rows
 *             for each tile: multiply
 * </pre>
 *
 * Packing evaluates the operand's formula, so casts and transposes cost no pass of their own.
 */
record MatmulLoops(Stage.Product product, MatmulTiling tiling) implements StageLoops {
    private static final int CACHE_LINE = 64;

    @Override
    public int parts() {
        return tiling.grid().parts();
    }

    @Override
    public long workspaceBytes() {
        return parts() * packedElements() * elementBytes();
    }

    private int elementBytes() {
        return Precision.NATIVE.held(product.left().type()).bytes();
    }

    /** An odd number of cache lines, so that a tile's rows fall into different sets of the cache. */
    private long packedRowStride() {
        long line = CACHE_LINE / elementBytes();
        return (Math.ceilDiv(tiling.blockDepth(), line) | 1) * line;
    }

    private long packedLeftElements() {
        return tiling.packsLeft() ? tiling.blockRows() * packedRowStride() : 0;
    }

    private long packedElements() {
        long right = tiling.packsRight() ? tiling.blockDepth() * tiling.blockColumns() : 0;
        return packedLeftElements() + Math.ceilDiv(right, CACHE_LINE) * CACHE_LINE;
    }

    @Override
    public void emitPart(StageFrame frame, Share share) {
        Ir ir = frame.ir();
        MatmulTiling.Grid grid = tiling.grid();
        List<Ssa> place = frame.unflatten(share.part(), List.of(grid.batches(), grid.rows(), grid.columns()));
        Share.Range batches = new Share(ir, place.get(0), grid.batches()).of(product.batches());
        Share.Range rows = tiles(
                new Share(ir, place.get(1), grid.rows()),
                product.rows(),
                tiling.tile().rows());
        Share.Range columns =
                tiles(new Share(ir, place.get(2), grid.columns()), product.columns(), tiling.tileColumns());
        Pointer packed =
                frame.output().at(frame.workspace()).start(ir).plus(ir.multiply(share.part(), packedElements()));
        ir.loop(batches.from(), batches.to(), 1, batch -> new Matrix(frame, batch, packed).multiply(rows, columns));
    }

    /** A share of an axis in whole tiles. */
    private static Share.Range tiles(Share share, long size, long tile) {
        Ir ir = share.ir();
        Share.Range range = share.of(Math.ceilDiv(size, tile));
        return new Share.Range(
                ir.multiply(range.from(), tile), ir.apply("arith.minsi", ir.multiply(range.to(), tile), size));
    }

    /** One product of the batch. */
    private final class Matrix {
        private final StageFrame frame;
        private final Ir ir;
        private final List<Ssa> batch;
        private final Pointer result;
        private final Pointer packedLeft;
        private final Pointer packedRight;

        Matrix(StageFrame frame, Ssa index, Pointer packed) {
            this.frame = frame;
            ir = frame.ir();
            batch = frame.unflatten(index, product.batch());
            result = frame.output().start(ir).plus(ir.multiply(index, product.rows() * product.columns()));
            packedLeft = packed;
            packedRight = packed.plus(packedLeftElements());
        }

        void multiply(Share.Range ownRows, Share.Range ownColumns) {
            blocks(
                    ownColumns,
                    tiling.blockColumns(),
                    columns -> blocks(Share.whole(ir).of(product.depth()), tiling.blockDepth(), depth -> {
                        if (tiling.packsRight()) {
                            packRight(depth, columns);
                        }
                        blocks(ownRows, tiling.blockRows(), rows -> {
                            if (tiling.packsLeft()) {
                                packLeft(rows, depth);
                            }
                            multiplyBlock(rows, depth, columns);
                        });
                    }));
        }

        private void blocks(Share.Range range, long size, Consumer<Share.Range> body) {
            ir.loop(
                    range.from(),
                    range.to(),
                    size,
                    from -> body.accept(
                            new Share.Range(from, ir.apply("arith.minsi", ir.add(from, size), range.to()))));
        }

        private void multiplyBlock(Share.Range rows, Share.Range depth, Share.Range columns) {
            BiConsumer<Ssa, Ssa> tile = (row, column) -> {
                MicroKernel kernel = new MicroKernel(
                        product,
                        tiling,
                        left(rows, row, depth),
                        right(depth, columns, column),
                        result.plus(ir.add(ir.multiply(row, product.columns()), column)),
                        depth);
                fullOrEdge(
                        row,
                        product.rows(),
                        tiling.tile().rows(),
                        height -> fullOrEdge(
                                column, product.columns(), tiling.tileColumns(), width -> kernel.emit(height, width)));
            };
            int height = tiling.tile().rows();
            long width = tiling.tileColumns();
            if (tiling.rowsOuter()) {
                ir.loop(
                        rows.from(),
                        rows.to(),
                        height,
                        row -> ir.loop(columns.from(), columns.to(), width, column -> tile.accept(row, column)));
            } else {
                ir.loop(
                        columns.from(),
                        columns.to(),
                        width,
                        column -> ir.loop(rows.from(), rows.to(), height, row -> tile.accept(row, column)));
            }
        }

        /** Emits the body for a whole tile and, if the axis leaves a remainder, once more for that. */
        private void fullOrEdge(Ssa start, long size, long tile, IntConsumer body) {
            int remainder = (int) (size % tile);
            if (remainder == 0 || size < tile) {
                body.accept((int) Math.min(size, tile));
            } else {
                ir.branch(
                        ir.compare("sle", start, size - tile),
                        () -> body.accept((int) tile),
                        () -> body.accept(remainder));
            }
        }

        private MicroKernel.Operand left(Share.Range rows, Ssa row, Share.Range depth) {
            return tiling.packsLeft()
                    ? new MicroKernel.Operand(packedRow(rows, row), packedRowStride(), 1)
                    : inPlace(product.left(), row, depth.from());
        }

        private MicroKernel.Operand right(Share.Range depth, Share.Range columns, Ssa column) {
            return tiling.packsRight()
                    ? new MicroKernel.Operand(panel(columns, column), tiling.tileColumns(), 1)
                    : inPlace(product.right(), depth.from(), column);
        }

        private MicroKernel.Operand inPlace(Formula operand, Ssa row, Ssa column) {
            Formula.Load load = MatmulTiling.direct(operand).orElseThrow();
            List<Long> strides = load.layout().strides();
            Pointer start = frame.address(frame.buffer(load.source()), load.layout(), counters(row, column));
            return new MicroKernel.Operand(start, strides.get(strides.size() - 2), strides.getLast());
        }

        private Pointer packedRow(Share.Range rows, Ssa row) {
            return packedLeft.plus(ir.multiply(ir.subtract(row, rows.from()), packedRowStride()));
        }

        private Pointer panel(Share.Range columns, Ssa column) {
            return packedRight.plus(ir.multiply(ir.subtract(column, columns.from()), tiling.blockDepth()));
        }

        private void packRight(Share.Range depth, Share.Range columns) {
            int lanes = tiling.lanes();
            ir.loop(
                    depth.from(),
                    depth.to(),
                    1,
                    k -> ir.loop(columns.from(), columns.to(), tiling.tileColumns(), column -> {
                        Pointer line = panel(columns, column)
                                .plus(ir.multiply(ir.subtract(k, depth.from()), tiling.tileColumns()));
                        fullOrEdge(column, product.columns(), tiling.tileColumns(), width -> {
                            for (int offset = 0; offset < width; offset += lanes) {
                                line.plus(offset)
                                        .store(evaluate(
                                                product.right(),
                                                k,
                                                ir.add(column, offset),
                                                lanes,
                                                Math.min(lanes, width - offset)));
                            }
                        });
                    }));
        }

        private void packLeft(Share.Range rows, Share.Range depth) {
            int lanes = tiling.lanes();
            Ssa wholeEnd =
                    ir.subtract(depth.to(), ir.apply("arith.remui", ir.subtract(depth.to(), depth.from()), lanes));
            ir.loop(rows.from(), rows.to(), 1, row -> {
                Pointer line = packedRow(rows, row);
                BiConsumer<Ssa, Integer> copy = (k, count) ->
                        line.plus(ir.subtract(k, depth.from())).store(evaluate(product.left(), row, k, count, count));
                ir.loop(depth.from(), wholeEnd, lanes, k -> copy.accept(k, lanes));
                if (tiling.blockDepth() % lanes != 0 || product.depth() % lanes != 0) {
                    ir.loop(wholeEnd, depth.to(), 1, k -> copy.accept(k, 1));
                }
            });
        }

        private Ssa evaluate(Formula operand, Ssa row, Ssa column, int lanes, int active) {
            return frame.evaluate(operand, new StageFrame.Chunk(counters(row, column), lanes, active));
        }

        private List<Ssa> counters(Ssa row, Ssa column) {
            return Stream.concat(batch.stream(), Stream.of(row, column)).toList();
        }
    }
}
