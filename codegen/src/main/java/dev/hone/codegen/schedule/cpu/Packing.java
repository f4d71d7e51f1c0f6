package dev.hone.codegen.schedule.cpu;

import com.google.common.math.LongMath;
import dev.hone.codegen.ir.Formula;
import dev.hone.codegen.ir.Load;
import dev.hone.codegen.ir.Stage;
import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Pointer;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.numerics.Precision;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * Copies blocks of one product's operands to where tiles read them in order: the left into short rows, and the right
 * into panels one tile wide. It evaluates their formulas, so casts and transposes cost no pass of their own.
 *
 * @param start of one thread's memory for both
 */
record Packing(CpuStageContext frame, Stage.Matmul matmul, MatmulTiling tiling, List<Ssa> batch, Pointer start) {
    /** The memory that one thread needs. */
    static long bytes(Stage.Matmul matmul, MatmulTiling tiling) {
        long right = switch (tiling.right()) {
            case IN_PLACE -> 0;
            case PACKED -> tiling.blockDepth() * tiling.blockColumns();
            case SHARED -> matmul.depth() * Math.ceilDiv(matmul.columns(), tiling.tileColumns()) * tiling.tileColumns();
        };
        return CpuOptions.wholeLines((leftElements(matmul, tiling) + right) * elementBytes(matmul));
    }

    private static int elementBytes(Stage.Matmul matmul) {
        return Precision.NATIVE.held(matmul.left().type()).bytes();
    }

    /** An odd number of cache lines, so that a tile's rows fall into different sets of the cache. */
    private static long rowStride(Stage.Matmul matmul, MatmulTiling tiling) {
        long line = CpuOptions.CACHE_LINE / elementBytes(matmul);
        return (Math.ceilDiv(tiling.blockDepth(), line) | 1) * line;
    }

    private static long leftElements(Stage.Matmul matmul, MatmulTiling tiling) {
        return tiling.packsLeft() ? tiling.blockRows() * rowStride(matmul, tiling) : 0;
    }

    /** The left operand from a row of a block on, packed or not. */
    MicroKernel.Operand left(WorkShare.Range rows, Ssa row, WorkShare.Range depth) {
        return tiling.packsLeft()
                ? new MicroKernel.Operand(packedRow(rows, row), rowStride(matmul, tiling), 1, UnaryOperator.identity())
                : inPlace(matmul.left(), row, depth.from());
    }

    /** The right operand from a column of a block on, packed or not. */
    MicroKernel.Operand right(WorkShare.Range depth, WorkShare.Range columns, Ssa column) {
        return tiling.right() == MatmulTiling.Right.IN_PLACE
                ? inPlace(matmul.right(), depth.from(), column)
                : new MicroKernel.Operand(
                        line(depth, depth.from(), columns, column), tiling.tileColumns(), 1, UnaryOperator.identity());
    }

    private MicroKernel.Operand inPlace(Formula operand, Ssa row, Ssa column) {
        Load load = MatmulTiling.direct(operand).orElseThrow();

        return new MicroKernel.Operand(
                frame.address(load, counters(row, column)),
                load.stride(batch.size()),
                load.stride(batch.size() + 1),
                raw -> {
                    int lanes = raw.type().lanes();
                    return frame.evaluate(
                            operand,
                            new CpuStageContext.Chunk(List.of(), lanes, lanes),
                            Map.of(load, frame.decode(load, raw)));
                });
    }

    private Pointer packedRow(WorkShare.Range rows, Ssa row) {
        return start.plus(frame.ir().multiply(frame.ir().subtract(row, rows.from()), rowStride(matmul, tiling)));
    }

    /** One step of depth in the panel that starts at a column. */
    private Pointer line(WorkShare.Range depth, Ssa k, WorkShare.Range columns, Ssa column) {
        Ir ir = frame.ir();
        boolean whole = tiling.right() == MatmulTiling.Right.SHARED;
        Ssa panel = whole
                ? ir.multiply(column, matmul.depth())
                : ir.multiply(ir.subtract(column, columns.from()), tiling.blockDepth());
        return start.plus(leftElements(matmul, tiling))
                .plus(panel)
                .plus(ir.multiply(whole ? k : ir.subtract(k, depth.from()), tiling.tileColumns()));
    }

    void packRight(WorkShare.Range depth, WorkShare.Range columns) {
        Ir ir = frame.ir();
        copyRight(depth, columns);
        tiling.pairs()
                .ifPresent(pairs -> depth.blocks(
                        ir,
                        tiling.blockDepth(),
                        block -> ir.loop(
                                columns.from(),
                                columns.to(),
                                tiling.tileColumns(),
                                column -> pairs.joinPanel(
                                        line(depth, block.from(), columns, column),
                                        ir.subtract(block.to(), block.from()),
                                        tiling.tile().vectors(),
                                        tiling.lanes()))));
    }

    void packLeft(WorkShare.Range rows, WorkShare.Range depth) {
        Ir ir = frame.ir();
        copyLeft(rows, depth);
        tiling.pairs()
                .ifPresent(pairs -> ir.loop(
                        rows.from(),
                        rows.to(),
                        1,
                        row -> pairs.joinRow(packedRow(rows, row), ir.subtract(depth.to(), depth.from()))));
    }

    /** Goes through the source in the order in which it lies. */
    private void copyRight(WorkShare.Range depth, WorkShare.Range columns) {
        Ir ir = frame.ir();
        int lanes = tiling.lanes();
        TiledAxis panels = new TiledAxis(matmul.columns(), tiling.tileColumns());
        Optional<Transposition> transposition =
                Transposition.of(matmul.right(), batch.size(), batch.size() + 1, tiling.blockDepth() / 2, lanes);
        Ssa rest = transposition.isPresent() ? depth.wholeEnd(ir, lanes) : depth.from();
        transposition.ifPresent(square -> new TiledAxis(matmul.columns(), lanes).each(ir, columns, (column, width) -> {
            Ssa offset = ir.apply("arith.remui", column, tiling.tileColumns());
            ir.loop(
                    depth.from(),
                    rest,
                    lanes,
                    k -> storeRows(
                            square.evaluate(frame, chunk(k, column, lanes, width), lanes),
                            line(depth, k, columns, ir.subtract(column, offset)).plus(offset),
                            tiling.tileColumns()));
        }));
        if (transposition.isEmpty() || !isWholeVectorsDeep()) {
            ir.loop(
                    rest,
                    depth.to(),
                    1,
                    k -> panels.each(ir, columns, (column, width) -> {
                        Pointer line = line(depth, k, columns, column);
                        for (int offset = 0; offset < width; offset += lanes) {
                            line.plus(offset)
                                    .store(frame.evaluate(
                                            matmul.right(),
                                            chunk(k, ir.add(column, offset), lanes, Math.min(lanes, width - offset))));
                        }
                    }));
        }
    }

    private void copyLeft(WorkShare.Range rows, WorkShare.Range depth) {
        Ir ir = frame.ir();
        if (!matmul.left().isStrided()) {
            ir.loop(rows.from(), rows.to(), 1, row -> copyRuns(row, depth, packedRow(rows, row)));
            return;
        }
        int lanes = Math.min(Transposition.MAX_LANES, tiling.depthLanes());
        Optional<Transposition> transposition =
                Transposition.of(matmul.left(), batch.size(), batch.size() + 1, tiling.blockRows() / 2, lanes);
        Ssa rest = transposition.isPresent() ? rows.wholeEnd(ir, lanes) : rows.from();
        transposition.ifPresent(square -> ir.loop(
                rows.from(),
                rest,
                lanes,
                row -> alongDepth(
                        depth,
                        lanes,
                        (k, count) -> storeRows(
                                square.evaluate(frame, chunk(row, k, lanes, count), lanes),
                                packedRow(rows, row).plus(ir.subtract(k, depth.from())),
                                rowStride(matmul, tiling)))));
        ir.loop(
                rest,
                rows.to(),
                1,
                row -> alongDepth(
                        depth,
                        lanes,
                        (k, count) -> packedRow(rows, row)
                                .plus(ir.subtract(k, depth.from()))
                                .store(frame.evaluate(matmul.left(), chunk(row, k, lanes, count)))));
    }

    /** How far along K the left operand's indices stay linear. In a convolution, that is one line of the window. */
    static long runLength(Stage.Matmul matmul) {
        int k = matmul.batch().size() + 1;
        return matmul.left().indices().mapToLong(index -> index.period(k)).reduce(matmul.depth(), LongMath::gcd);
    }

    /** Divides once for each run, and not in every lane. */
    private void copyRuns(Ssa row, WorkShare.Range depth, Pointer packed) {
        Ir ir = frame.ir();
        long length = LongMath.gcd(runLength(matmul), tiling.blockDepth());
        Formula runs = matmul.left().split(batch.size() + 1, length);
        VectorLoops vectors = new VectorLoops(List.of(length), tiling.depthLanes(), 4);
        ir.loop(depth.from(), depth.to(), length, k -> {
            List<Ssa> run = counters(row, ir.apply("arith.divui", k, length));
            Function<Ssa, List<Ssa>> at =
                    offset -> Stream.concat(run.stream(), Stream.of(offset)).toList();
            Pointer to = packed.plus(ir.subtract(k, depth.from()));
            frame.unpaddedIfPossible(
                    runs,
                    at.apply(ir.constant(0)),
                    length,
                    formula -> vectors.run(frame, WorkShare.whole(ir), chunks -> {
                        for (CpuStageContext.Chunk chunk : chunks) {
                            Ssa offset = chunk.counters().getFirst();
                            Ssa value = frame.evaluate(
                                    formula,
                                    new CpuStageContext.Chunk(at.apply(offset), chunk.lanes(), chunk.active()));
                            to.plus(offset).store(value, chunk.active());
                        }
                    }));
        });
    }

    /** Whole vectors, and then a shorter one. A packed row has room for all its lanes. */
    private void alongDepth(WorkShare.Range depth, int lanes, BiConsumer<Ssa, Integer> body) {
        Ir ir = frame.ir();
        Ssa end = depth.wholeEnd(ir, lanes);
        ir.loop(depth.from(), end, lanes, k -> body.accept(k, lanes));
        Ssa remainder = ir.subtract(depth.to(), end);
        LongStream.of(tiling.blockDepth(), matmul.depth() % tiling.blockDepth())
                .map(length -> length % lanes)
                .filter(count -> count > 0)
                .distinct()
                .forEach(count -> ir.when(ir.compare("eq", remainder, count), () -> body.accept(end, (int) count)));
    }

    private boolean isWholeVectorsDeep() {
        return tiling.blockDepth() % tiling.lanes() == 0 && matmul.depth() % tiling.lanes() == 0;
    }

    private static void storeRows(List<Ssa> rows, Pointer first, long stride) {
        for (int row = 0; row < rows.size(); row++) {
            first.plus(row * stride).store(rows.get(row));
        }
    }

    private CpuStageContext.Chunk chunk(Ssa row, Ssa column, int lanes, int active) {
        return new CpuStageContext.Chunk(counters(row, column), lanes, active);
    }

    List<Ssa> counters(Ssa row, Ssa column) {
        return Stream.concat(batch.stream(), Stream.of(row, column)).toList();
    }
}
