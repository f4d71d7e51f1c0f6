package dev.hone.codegen.schedule.cpu;

import com.google.common.math.LongMath;
import dev.hone.codegen.ir.Formula;
import dev.hone.codegen.ir.Load;
import dev.hone.codegen.ir.Stage;
import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Pointer;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.numerics.Precision;
import dev.hone.model.Extent;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * Copies blocks of one matmul's operands to where tiles read them in order: the left into short rows, and the right
 * into panels one tile wide. It evaluates their formulas, so casts and transposes cost no pass of their own.
 *
 * @param start of one thread's memory for both
 */
record Packing(CpuStageContext context, Stage.Matmul matmul, MatmulTiling tiling, List<Ssa> batch, Pointer start) {
    /** The memory that one thread needs. */
    static long bytes(Stage.Matmul matmul, MatmulTiling tiling) {
        long right = switch (tiling.right()) {
            case IN_PLACE -> 0;
            case PACKED -> tiling.blockK() * tiling.blockColumns();
            case SHARED ->
                matmul.k().max() * Math.ceilDiv(matmul.columns().max(), tiling.tileColumns()) * tiling.tileColumns();
        };
        return CpuOptions.wholeLines((leftElements(matmul, tiling) + right) * elementBytes(matmul));
    }

    private static int elementBytes(Stage.Matmul matmul) {
        return Precision.NATIVE.held(matmul.left().type()).bytes();
    }

    /** An odd number of cache lines, so that a tile's rows fall into different sets of the cache. */
    private static long rowStride(Stage.Matmul matmul, MatmulTiling tiling) {
        long line = CpuOptions.CACHE_LINE / elementBytes(matmul);
        return (Math.ceilDiv(tiling.blockK(), line) | 1) * line;
    }

    private static long leftElements(Stage.Matmul matmul, MatmulTiling tiling) {
        return tiling.packsLeft() ? tiling.blockRows() * rowStride(matmul, tiling) : 0;
    }

    /** The left operand from a row of a block on, packed or not. */
    MicroKernel.Operand left(WorkShare.Range rows, Ssa row, WorkShare.Range kRange) {
        return tiling.packsLeft()
                ? new MicroKernel.Operand(
                        packedRow(rows, row),
                        Extent.of(rowStride(matmul, tiling)),
                        Extent.ONE,
                        UnaryOperator.identity())
                : inPlace(matmul.left(), row, kRange.from());
    }

    /** The right operand from a column of a block on, packed or not. */
    MicroKernel.Operand right(WorkShare.Range kRange, WorkShare.Range columns, Ssa column) {
        return tiling.right() == MatmulTiling.Right.IN_PLACE
                ? inPlace(matmul.right(), kRange.from(), column)
                : new MicroKernel.Operand(
                        line(kRange, kRange.from(), columns, column),
                        Extent.of(tiling.tileColumns()),
                        Extent.ONE,
                        UnaryOperator.identity());
    }

    private MicroKernel.Operand inPlace(Formula operand, Ssa row, Ssa column) {
        Load load = MatmulTiling.direct(matmul, operand).orElseThrow();

        return new MicroKernel.Operand(
                context.address(load, counters(row, column)),
                load.stride(batch.size()),
                load.stride(batch.size() + 1),
                raw -> context.evaluate(
                        operand,
                        CpuStageContext.Chunk.anywhere(raw.type().lanes()),
                        Map.of(load, context.decode(load, raw))));
    }

    private Pointer packedRow(WorkShare.Range rows, Ssa row) {
        return start.plus(context.ir().multiply(context.ir().subtract(row, rows.from()), rowStride(matmul, tiling)));
    }

    /** One step of K in the panel that starts at a column. */
    private Pointer line(WorkShare.Range kRange, Ssa k, WorkShare.Range columns, Ssa column) {
        Ir ir = context.ir();
        boolean whole = tiling.right() == MatmulTiling.Right.SHARED;
        Ssa panel = whole
                ? ir.multiply(column, matmul.k())
                : ir.multiply(ir.subtract(column, columns.from()), tiling.blockK());
        return start.plus(leftElements(matmul, tiling))
                .plus(panel)
                .plus(ir.multiply(whole ? k : ir.subtract(k, kRange.from()), tiling.tileColumns()));
    }

    void packRight(WorkShare.Range kRange, WorkShare.Range columns) {
        Ir ir = context.ir();
        copyRight(kRange, columns);
        tiling.pairs()
                .ifPresent(pairs -> kRange.blocks(
                        ir,
                        tiling.blockK(),
                        block -> columns.each(
                                ir,
                                tiling.tileColumns(),
                                column -> pairs.joinPanel(
                                        line(kRange, block.from(), columns, column),
                                        block.length(ir),
                                        tiling.tile().vectors(),
                                        tiling.lanes()))));
    }

    void packLeft(WorkShare.Range rows, WorkShare.Range kRange) {
        Ir ir = context.ir();
        copyLeft(rows, kRange);
        tiling.pairs()
                .ifPresent(pairs -> rows.each(ir, 1, row -> pairs.joinRow(packedRow(rows, row), kRange.length(ir))));
    }

    /** Goes through the source in the order in which it lies. */
    private void copyRight(WorkShare.Range kRange, WorkShare.Range columns) {
        Ir ir = context.ir();
        int lanes = tiling.lanes();

        Optional<Function<CpuStageContext.Chunk, List<Ssa>>> transposition = squaresOfRight();
        AlignedVectors right = new AlignedVectors(matmul.right(), batch.size() + 1, lanes);
        Ssa rest = transposition.isPresent() ? kRange.wholeEnd(ir, lanes) : kRange.from();
        transposition.ifPresent(square -> new TiledAxis(matmul.columns(), lanes).each(ir, columns, (column, width) -> {
            Ssa offset = ir.apply("arith.remui", column, tiling.tileColumns());
            ir.loop(
                    kRange.from(),
                    rest,
                    lanes,
                    k -> storeRows(
                            square.apply(chunk(k, column, lanes, width)),
                            line(kRange, k, columns, ir.subtract(column, offset))
                                    .plus(offset),
                            tiling.tileColumns()));
        }));
        if (transposition.isEmpty() || !tiling.dividesBlocksOf(matmul.k(), lanes)) {
            ir.loop(
                    rest,
                    kRange.to(),
                    1,
                    k -> columns.each(
                            ir,
                            tiling.tileColumns(),
                            column -> tiling.widthAt(ir, matmul, column, width -> {
                                Pointer line = line(kRange, k, columns, column);
                                tiling.eachVector(
                                        ir,
                                        width,
                                        (offset, active) -> line.plus(offset)
                                                .store(right.evaluate(
                                                        context, chunk(k, ir.add(column, offset), lanes, active))));
                            })));
        }
    }

    /** Gives a square's lines from its first, if the right operand lies in order along K. */
    private Optional<Function<CpuStageContext.Chunk, List<Ssa>>> squaresOfRight() {
        int lanes = tiling.lanes();
        int k = batch.size();
        if (!AlignedVectors.suits(matmul.right(), k)
                || lanes > Transposition.MAX_LANES
                || tiling.kStep() % lanes != 0) {
            return Transposition.of(matmul.right(), k, k + 1, tiling.blockK() / 2, lanes)
                    .map(square -> first -> square.evaluate(context, first, lanes));
        }
        AlignedVectors alongK = new AlignedVectors(matmul.transposedRight(), k + 1, lanes);
        Ir ir = context.ir();
        // A column past the last repeats it.
        return Optional.of(first -> Transposition.transpose(
                ir,
                IntStream.range(0, lanes)
                        .mapToObj(column -> alongK.evaluate(
                                context,
                                chunk(
                                        ir.add(
                                                first.counters().getLast(),
                                                first.active().minus(1).atMost(Extent.of(column))),
                                        first.counters().get(k),
                                        lanes,
                                        Extent.of(lanes))))
                        .toList()));
    }

    private void copyLeft(WorkShare.Range rows, WorkShare.Range kRange) {
        Ir ir = context.ir();
        int lanes = Math.min(Transposition.MAX_LANES, tiling.kLanes());
        boolean aligned = AlignedVectors.suits(matmul.left(), batch.size() + 1) && tiling.kStep() % lanes == 0;
        if (hasRuns(matmul) && !(aligned && runLength(matmul) < lanes)) {
            rows.each(ir, 1, row -> copyRuns(row, kRange, packedRow(rows, row)));
            return;
        }
        AlignedVectors left = new AlignedVectors(matmul.left(), batch.size() + 1, lanes);
        Optional<Transposition> transposition =
                Transposition.of(matmul.left(), batch.size(), batch.size() + 1, tiling.blockRows() / 2, lanes);
        Ssa rest = transposition.isPresent() ? rows.wholeEnd(ir, lanes) : rows.from();
        transposition.ifPresent(square -> ir.loop(
                rows.from(),
                rest,
                lanes,
                row -> alongK(
                        kRange,
                        lanes,
                        (k, count) -> storeRows(
                                square.evaluate(context, chunk(row, k, lanes, count), lanes),
                                packedRow(rows, row).plus(ir.subtract(k, kRange.from())),
                                rowStride(matmul, tiling)))));
        ir.loop(
                rest,
                rows.to(),
                1,
                row -> alongK(
                        kRange,
                        lanes,
                        (k, count) -> packedRow(rows, row)
                                .plus(ir.subtract(k, kRange.from()))
                                .store(left.evaluate(context, chunk(row, k, lanes, count)))));
    }

    /** Whether the left operand is packed a run at a time. A ranged K is no run, so there it must have shorter ones. */
    static boolean hasRuns(Stage.Matmul matmul) {
        int k = matmul.batch().size() + 1;
        return !matmul.left().isStrided()
                && (matmul.k().isFixed() || matmul.left().indices().anyMatch(index -> index.period(k) != 0));
    }

    /** How far along K the left operand's indices stay linear. In a convolution, that is one line of the window. */
    static long runLength(Stage.Matmul matmul) {
        int k = matmul.batch().size() + 1;
        return matmul.left()
                .indices()
                .mapToLong(index -> index.period(k))
                .reduce(matmul.k().factor(), LongMath::gcd);
    }

    /** Divides once for each run, and not in every lane. */
    private void copyRuns(Ssa row, WorkShare.Range kRange, Pointer packed) {
        Ir ir = context.ir();
        long length = LongMath.gcd(runLength(matmul), tiling.kStep());
        Formula runs = matmul.left().split(batch.size() + 1, length);
        VectorLoops vectors = new VectorLoops(List.of(Extent.of(length)), tiling.kLanes(), 4);
        kRange.each(ir, length, k -> {
            List<Ssa> run = counters(row, ir.apply("arith.divui", k, length));
            Function<Ssa, List<Ssa>> at =
                    offset -> Stream.concat(run.stream(), Stream.of(offset)).toList();
            Pointer to = packed.plus(ir.subtract(k, kRange.from()));
            context.unpaddedIfPossible(
                    runs,
                    at.apply(ir.constant(0)),
                    Extent.of(length),
                    formula -> vectors.run(context, WorkShare.whole(ir), chunks -> {
                        for (CpuStageContext.Chunk chunk : chunks) {
                            Ssa offset = chunk.counters().getFirst();
                            Ssa value = context.evaluate(formula, chunk.at(at.apply(offset)));
                            to.plus(offset).store(value, chunk.active());
                        }
                    }));
        });
    }

    /** Whole vectors, and then a shorter one. A packed row has room for all its lanes. */
    private void alongK(WorkShare.Range kRange, int lanes, BiConsumer<Ssa, Extent> body) {
        Ir ir = context.ir();
        Ssa end = kRange.wholeEnd(ir, lanes);
        ir.loop(kRange.from(), end, lanes, k -> body.accept(k, Extent.of(lanes)));
        Ssa remainder = ir.subtract(kRange.to(), end);
        if (matmul.k().isFixed()) {
            LongStream.of(tiling.blockK(), matmul.k().fixed() % tiling.blockK())
                    .map(length -> length % lanes)
                    .filter(count -> count > 0)
                    .distinct()
                    .forEach(count ->
                            ir.when(ir.compare("eq", remainder, count), () -> body.accept(end, Extent.of(count))));
        } else if (!tiling.dividesBlocksOf(matmul.k(), lanes)) {
            ir.when(
                    ir.compare("ne", remainder, 0),
                    () -> body.accept(end, ir.sizes().local(remainder, 1, lanes - 1L, 1)));
        }
    }

    private static void storeRows(List<Ssa> rows, Pointer first, long stride) {
        for (int row = 0; row < rows.size(); row++) {
            first.plus(row * stride).store(rows.get(row));
        }
    }

    private CpuStageContext.Chunk chunk(Ssa row, Ssa column, int lanes, Extent active) {
        return new CpuStageContext.Chunk(counters(row, column), lanes, active);
    }

    List<Ssa> counters(Ssa row, Ssa column) {
        return Stage.Matmul.loops(batch, row, column);
    }
}
