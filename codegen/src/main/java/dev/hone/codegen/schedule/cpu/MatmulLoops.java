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
import dev.hone.model.Extent;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * The cache blocking of a matmul. Each thread owns a box of the work and packs for itself, so none waits for another.
 *
 * <pre>
 * for each block of columns:
 *     for each block of K:
 *         pack the right operand
 *         for each block of rows:
 *             pack the left operand
 *             for each tile: multiply, and after the last block of K apply the epilogue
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
        /** A copy for each share of K. */
        SPLIT
    }

    private Sums sums() {
        if (tiling.grid().splitsK()) {
            return Sums.SPLIT;
        }
        if (matmul.epilogue().isEmpty()) {
            return Sums.OUTPUT;
        }
        if (tiling.blockK() >= matmul.k().max()) {
            return Sums.TILE;
        }
        ElementType type = matmul.left().type();
        return matmul.epilogue().get().type() == type && !type.isHalf() ? Sums.OUTPUT : Sums.COPY;
    }

    private PartialResults partials() {
        long packed = parts().max() * Packing.bytes(matmul, tiling);
        Extent elements =
                sums() == Sums.TILE ? Extent.of((long) tiling.tile().rows() * tiling.tileColumns()) : matmul.results();
        Extent copies = switch (sums()) {
            case OUTPUT -> Extent.ZERO;
            case TILE -> parts();
            case COPY, SPLIT -> tiling.grid().kParts();
        };
        return new PartialResults(ScalarOp.ADD, matmul.left().type(), elements, copies, packed);
    }

    /** Each block of K adds one term to the sums in memory. */
    private SumLoop kLoop() {
        long blocks = Math.ceilDiv(
                matmul.k().max(),
                tiling.blockK() * Math.max(1, tiling.grid().kParts().min()));
        return SumLoop.of(ScalarOp.ADD, matmul.left().type(), blocks, 1);
    }

    /** The totals of a long sum's runs. */
    private PartialResults totals() {
        return partials().followedBy(kLoop().isCut() ? tiling.grid().kParts().max() : 0);
    }

    private EvenAxis rowAxis() {
        return new EvenAxis(
                matmul.rows(),
                tiling.grid().rows(),
                tiling.blockRows(),
                tiling.tile().rows());
    }

    @Override
    public Extent parts() {
        return tiling.grid().parts();
    }

    @Override
    public long workspaceBytes() {
        return totals().end();
    }

    @Override
    public void emitShared(CpuStageContext context) {
        if (tiling.right() == MatmulTiling.Right.SHARED) {
            WorkShare all = WorkShare.whole(context.ir());
            packing(context, all, List.of()).packRight(all.of(matmul.k()), all.of(matmul.columns()));
        }
    }

    private Packing packing(CpuStageContext context, WorkShare share, List<Ssa> batch) {
        Pointer own = context.workspace(0, ElementType.U8)
                .plus(context.ir().multiply(share.part(), Packing.bytes(matmul, tiling)));
        return new Packing(
                context,
                matmul,
                tiling,
                batch,
                own.as(Precision.NATIVE.register(matmul.left().type())));
    }

    @Override
    public void emitPart(CpuStageContext context, WorkShare share) {
        Ir ir = context.ir();
        ThreadGrid.Place place = tiling.grid().place(context, share);
        WorkShare.Range batches = place.batches().of(matmul.batches());
        Buffer buffer = switch (sums()) {
            case OUTPUT -> context.output();
            case TILE -> partials().copy(context, share.part());
            case COPY, SPLIT -> partials().copy(context, place.kParts().part());
        };
        WorkShare.Range kRange = place.kParts().of(matmul.k(), tiling.kStep());
        WorkShare.Range rows = rowAxis().own(place.rows());
        WorkShare.Range columns = place.columns().of(matmul.columns(), tiling.tileColumns());
        batches.each(
                ir,
                1,
                batch -> new Matrix(
                                context,
                                packing(context, share, context.unflatten(batch, matmul.batch())),
                                buffer,
                                place.kParts(),
                                kRange)
                        .multiply(rows, columns));
    }

    @Override
    public void emitFinish(CpuStageContext context) {
        if (sums() == Sums.SPLIT) {
            partials().finish(context, matmul.resultExtents(), tiling.lanes(), matmul.epilogue());
        }
    }

    /** One matmul of the batch. */
    private final class Matrix {
        private final CpuStageContext context;
        private final Ir ir;
        private final Packing packing;
        private final Buffer buffer;
        private final WorkShare kShare;
        private final WorkShare.Range ownK;
        private final Index layout = matmul.output();

        Matrix(CpuStageContext context, Packing packing, Buffer buffer, WorkShare kShare, WorkShare.Range ownK) {
            this.context = context;
            this.packing = packing;
            this.buffer = buffer;
            this.kShare = kShare;
            this.ownK = ownK;
            ir = context.ir();
        }

        void multiply(WorkShare.Range ownRows, WorkShare.Range ownColumns) {
            ownColumns.blocks(
                    ir,
                    tiling.blockColumns(),
                    columns -> kLoop().inMemory(
                                    ir,
                                    ownK,
                                    tiling.blockK(),
                                    carry -> eachVector(ownRows, columns, carry),
                                    kRange -> multiplyPanel(ownRows, kRange, columns)));
        }

        private void eachVector(WorkShare.Range rows, WorkShare.Range columns, SumLoop.Carry carry) {
            Buffer totals = totals().copy(context, kShare.part());
            TiledAxis vectors = new TiledAxis(matmul.columns(), tiling.lanes());
            rows.each(
                    ir,
                    1,
                    row -> vectors.each(ir, columns, (column, active) -> {
                        List<Ssa> counters = packing.counters(row, column);
                        carry.emit(
                                context.address(buffer, layout, counters),
                                context.address(totals, layout, counters),
                                tiling.lanes(),
                                active);
                    }));
        }

        private void multiplyPanel(WorkShare.Range ownRows, WorkShare.Range kRange, WorkShare.Range columns) {
            if (tiling.right() == MatmulTiling.Right.PACKED) {
                packing.packRight(kRange, columns);
            }
            rowAxis().blocks(ir, ownRows, rows -> {
                if (tiling.packsLeft()) {
                    packing.packLeft(rows, kRange);
                }
                multiplyBlock(rows, kRange, columns);
            });
        }

        private void multiplyBlock(WorkShare.Range rows, WorkShare.Range kRange, WorkShare.Range columns) {
            Consumer<Consumer<EvenAxis.Tile>> eachRow = body -> rowAxis().tiles(ir, rows, body);
            Consumer<Consumer<Ssa>> eachColumn = body -> columns.each(ir, tiling.tileColumns(), body);
            if (tiling.rowsOuter()) {
                eachRow.accept(row -> eachColumn.accept(column -> tile(rows, row, kRange, columns, column)));
            } else {
                eachColumn.accept(column -> eachRow.accept(row -> tile(rows, row, kRange, columns, column)));
            }
        }

        private void tile(
                WorkShare.Range rows,
                EvenAxis.Tile strip,
                WorkShare.Range kRange,
                WorkShare.Range columns,
                Ssa column) {
            boolean apart = sums() == Sums.TILE;
            Ssa row = strip.first();
            Pointer tile = apart ? buffer.start(ir) : context.address(buffer, layout, packing.counters(row, column));
            Extent stride = apart ? Extent.of(tiling.tileColumns()) : matmul.columns();
            MicroKernel kernel = new MicroKernel(
                    matmul,
                    tiling,
                    packing.left(rows, row, kRange),
                    packing.right(kRange, columns, column),
                    tile,
                    stride,
                    kRange,
                    ir.compare("eq", kRange.from(), ownK.from()));
            tiling.widthAt(ir, matmul, column, width -> {
                rowAxis().withLength(ir, strip, height -> kernel.emit(height, width));
                if (sums() != Sums.SPLIT && matmul.epilogue().isPresent()) {
                    ir.when(
                            ir.compare("eq", kRange.to(), matmul.k()),
                            () -> finishTile(tile, stride, strip, column, width));
                }
            });
        }

        /** A row at a time from the first cache, since a long epilogue and a tile do not both fit the registers. */
        private void finishTile(Pointer tile, Extent stride, EvenAxis.Tile strip, Ssa column, Extent width) {
            Formula epilogue = matmul.epilogue().orElseThrow();
            ir.loop(strip.first(), rowAxis().end(ir, strip), 1, row -> {
                Pointer line = tile.plus(ir.multiply(ir.subtract(row, strip.first()), stride));
                tiling.eachVector(ir, width, (offset, active) -> {
                    CpuStageContext.Chunk chunk = new CpuStageContext.Chunk(
                            packing.counters(row, ir.add(column, offset)), tiling.lanes(), active);
                    Ssa sum = line.plus(offset).load(chunk.lanes(), active);
                    context.store(
                            context.output(),
                            layout,
                            chunk,
                            context.evaluate(epilogue, chunk, Map.of(matmul.sum(), sum)));
                });
            });
        }
    }
}
