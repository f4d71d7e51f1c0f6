package dev.hone.codegen.schedule.cpu;

import dev.hone.codegen.ir.Formula;
import dev.hone.codegen.ir.Index;
import dev.hone.codegen.ir.Stage;
import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Pointer;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.numerics.Buffer;
import dev.hone.codegen.numerics.Precision;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.model.ElementType;
import java.util.List;
import java.util.Map;

/**
 * The cache blocking of a matmul. Each thread owns a box of the work and packs for itself, so none waits for another.
 *
 * <pre>
 * for each block of columns:
 *     for each block of depth:
 *         pack the right operand
 *         for each block of rows:
 *             pack the left operand
 *             for each tile: multiply, and after the last block of depth apply the epilogue
 * </pre>
 */
record MatmulLoops(Stage.Matmul matmul, MatmulTiling tiling) implements StageLoops {
    /** Where tiles add up. */
    private enum Sums {
        OUTPUT,
        /** One tile for each thread, since each is finished at once. */
        TILE,
        /** One copy of the result, since the output has another type. */
        COPY,
        /** A copy for each share of the depth. */
        SPLIT
    }

    private Sums sums() {
        if (tiling.grid().depths() > 1) {
            return Sums.SPLIT;
        }
        if (matmul.epilogue().isEmpty()) {
            return Sums.OUTPUT;
        }
        if (tiling.blockDepth() >= matmul.depth()) {
            return Sums.TILE;
        }
        ElementType type = matmul.left().type();
        return matmul.epilogue().get().type() == type && !type.isHalf() ? Sums.OUTPUT : Sums.COPY;
    }

    private PartialResults partials() {
        long packed = parts() * Packing.bytes(matmul, tiling);
        ElementType type = matmul.left().type();
        return switch (sums()) {
            case OUTPUT -> new PartialResults(ScalarOp.ADD, type, matmul.results(), 0, packed);
            case TILE ->
                new PartialResults(
                        ScalarOp.ADD, type, (long) tiling.tile().rows() * tiling.tileColumns(), parts(), packed);
            case COPY, SPLIT ->
                new PartialResults(
                        ScalarOp.ADD, type, matmul.results(), tiling.grid().depths(), packed);
        };
    }

    /** Each block of depth adds one term to the sums in memory. */
    private SumLoop depthLoop() {
        long blocks =
                Math.ceilDiv(matmul.depth(), tiling.blockDepth() * tiling.grid().depths());
        return SumLoop.of(ScalarOp.ADD, matmul.left().type(), blocks, 1);
    }

    /** The totals of a long sum's runs. */
    private PartialResults totals() {
        return partials().followedBy(depthLoop().isCut() ? tiling.grid().depths() : 0);
    }

    @Override
    public int parts() {
        return tiling.grid().parts();
    }

    @Override
    public long workspaceBytes() {
        return totals().end();
    }

    @Override
    public void emitShared(CpuStageContext frame) {
        if (tiling.right() == MatmulTiling.Right.SHARED) {
            WorkShare all = WorkShare.whole(frame.ir());
            packing(frame, all, List.of()).packRight(all.of(matmul.depth()), all.of(matmul.columns()));
        }
    }

    private Packing packing(CpuStageContext frame, WorkShare share, List<Ssa> batch) {
        Pointer own = frame.workspace(0, ElementType.U8)
                .plus(frame.ir().multiply(share.part(), Packing.bytes(matmul, tiling)));
        return new Packing(
                frame,
                matmul,
                tiling,
                batch,
                own.as(Precision.NATIVE.register(matmul.left().type())));
    }

    @Override
    public void emitPart(CpuStageContext frame, WorkShare share) {
        Ir ir = frame.ir();
        ThreadGrid.Place place = tiling.grid().place(frame, share);
        WorkShare.Range batches = place.batches().of(matmul.batches());
        Buffer buffer = switch (sums()) {
            case OUTPUT -> frame.output();
            case TILE -> partials().copy(frame, share.part());
            case COPY, SPLIT -> partials().copy(frame, place.depths().part());
        };
        WorkShare.Range depth = place.depths().of(matmul.depth(), tiling.blockDepth());
        WorkShare.Range rows = place.rows().of(matmul.rows(), tiling.tile().rows());
        WorkShare.Range columns = place.columns().of(matmul.columns(), tiling.tileColumns());
        ir.loop(
                batches.from(),
                batches.to(),
                1,
                batch -> new Matrix(
                                frame,
                                packing(frame, share, frame.unflatten(batch, matmul.batch())),
                                buffer,
                                place.depths(),
                                depth)
                        .multiply(rows, columns));
    }

    @Override
    public void emitFinish(CpuStageContext frame) {
        if (sums() == Sums.SPLIT) {
            partials().finish(frame, matmul.resultExtents(), tiling.lanes(), matmul.epilogue());
        }
    }

    /** One product of the batch. */
    private final class Matrix {
        private final CpuStageContext frame;
        private final Ir ir;
        private final Packing packing;
        private final Buffer buffer;
        private final WorkShare depthShare;
        private final WorkShare.Range ownDepth;
        private final Index layout = matmul.output();

        Matrix(CpuStageContext frame, Packing packing, Buffer buffer, WorkShare depthShare, WorkShare.Range ownDepth) {
            this.frame = frame;
            this.packing = packing;
            this.buffer = buffer;
            this.depthShare = depthShare;
            this.ownDepth = ownDepth;
            ir = frame.ir();
        }

        void multiply(WorkShare.Range ownRows, WorkShare.Range ownColumns) {
            ownColumns.blocks(
                    ir,
                    tiling.blockColumns(),
                    columns -> depthLoop()
                            .inMemory(
                                    ir,
                                    ownDepth,
                                    tiling.blockDepth(),
                                    carry -> eachVector(ownRows, columns, carry),
                                    depth -> multiplyPanel(ownRows, depth, columns)));
        }

        private void eachVector(WorkShare.Range rows, WorkShare.Range columns, SumLoop.Carry carry) {
            Buffer totals = totals().copy(frame, depthShare.part());
            TiledAxis vectors = new TiledAxis(matmul.columns(), tiling.lanes());
            ir.loop(
                    rows.from(),
                    rows.to(),
                    1,
                    row -> vectors.each(ir, columns, (column, active) -> {
                        List<Ssa> counters = packing.counters(row, column);
                        carry.emit(
                                frame.address(buffer, layout, counters),
                                frame.address(totals, layout, counters),
                                tiling.lanes(),
                                active);
                    }));
        }

        private void multiplyPanel(WorkShare.Range ownRows, WorkShare.Range depth, WorkShare.Range columns) {
            if (tiling.right() == MatmulTiling.Right.PACKED) {
                packing.packRight(depth, columns);
            }
            ownRows.blocks(ir, tiling.blockRows(), rows -> {
                if (tiling.packsLeft()) {
                    packing.packLeft(rows, depth);
                }
                multiplyBlock(rows, depth, columns);
            });
        }

        private void multiplyBlock(WorkShare.Range rows, WorkShare.Range depth, WorkShare.Range columns) {
            int height = tiling.tile().rows();
            int width = tiling.tileColumns();
            if (tiling.rowsOuter()) {
                ir.loop(
                        rows.from(),
                        rows.to(),
                        height,
                        row -> ir.loop(
                                columns.from(),
                                columns.to(),
                                width,
                                column -> tile(rows, row, depth, columns, column)));
            } else {
                ir.loop(
                        columns.from(),
                        columns.to(),
                        width,
                        column -> ir.loop(
                                rows.from(), rows.to(), height, row -> tile(rows, row, depth, columns, column)));
            }
        }

        private void tile(WorkShare.Range rows, Ssa row, WorkShare.Range depth, WorkShare.Range columns, Ssa column) {
            boolean apart = sums() == Sums.TILE;
            Pointer tile = apart ? buffer.start(ir) : frame.address(buffer, layout, packing.counters(row, column));
            long stride = apart ? tiling.tileColumns() : matmul.columns();
            MicroKernel kernel = new MicroKernel(
                    matmul,
                    tiling,
                    packing.left(rows, row, depth),
                    packing.right(depth, columns, column),
                    tile,
                    stride,
                    depth,
                    ir.compare("eq", depth.from(), ownDepth.from()));
            new TiledAxis(matmul.columns(), tiling.tileColumns()).tileAt(ir, column, width -> {
                new TiledAxis(matmul.rows(), tiling.tile().rows())
                        .tileAt(ir, row, height -> kernel.emit(height, width));
                if (sums() != Sums.SPLIT && matmul.epilogue().isPresent()) {
                    ir.when(
                            ir.compare("eq", depth.to(), matmul.depth()),
                            () -> finishTile(tile, stride, row, column, width));
                }
            });
        }

        /** A row at a time from the first cache, since a long epilogue and a tile do not both fit the registers. */
        private void finishTile(Pointer tile, long stride, Ssa firstRow, Ssa column, int width) {
            Formula epilogue = matmul.epilogue().orElseThrow();
            Ssa end = ir.apply("arith.minsi", ir.add(firstRow, tiling.tile().rows()), matmul.rows());
            ir.loop(firstRow, end, 1, row -> {
                Pointer line = tile.plus(ir.multiply(ir.subtract(row, firstRow), stride));
                for (int offset = 0; offset < width; offset += tiling.lanes()) {
                    CpuStageContext.Chunk chunk = new CpuStageContext.Chunk(
                            packing.counters(row, ir.add(column, offset)),
                            tiling.lanes(),
                            Math.min(tiling.lanes(), width - offset));
                    Ssa sum = line.plus(offset).load(chunk.lanes(), chunk.active());
                    frame.store(
                            frame.output(), layout, chunk, frame.evaluate(epilogue, chunk, Map.of(matmul.sum(), sum)));
                }
            });
        }
    }
}
