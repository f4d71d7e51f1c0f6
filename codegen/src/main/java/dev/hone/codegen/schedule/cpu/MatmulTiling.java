package dev.hone.codegen.schedule.cpu;

import com.google.common.math.LongMath;
import dev.hone.codegen.ir.Formula;
import dev.hone.codegen.ir.Load;
import dev.hone.codegen.ir.RunPattern;
import dev.hone.codegen.ir.Stage;
import dev.hone.codegen.mlir.Ir;
import dev.hone.codegen.mlir.Ssa;
import dev.hone.codegen.numerics.Precision;
import dev.hone.codegen.schedule.Choices;
import dev.hone.codegen.schedule.Knobs;
import dev.hone.codegen.schedule.Knobs.Order;
import dev.hone.codegen.schedule.Knobs.Prefetch;
import dev.hone.codegen.schedule.NarrowValues;
import dev.hone.model.Extent;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.LongStream;

/**
 * The choices for one matmul. Block sizes are in elements, and whole numbers of tiles.
 *
 * @param kLanes of the vectors in which the left operand is packed
 * @param kStep divides the start of every block of K. Threads share K in multiples of it
 * @param rowsOuter whether a row of tiles is finished before the next, which keeps the left operand's strip in the
 *     first-level cache; otherwise the right operand's panel stays there
 */
record MatmulTiling(
        int lanes,
        int kLanes,
        RegisterTile tile,
        long blockRows,
        long blockK,
        long kStep,
        long blockColumns,
        boolean rowsOuter,
        boolean packsLeft,
        Right right,
        int unroll,
        Prefetch prefetch,
        Optional<PairedOperands> pairs,
        ThreadGrid grid) {
    private static final int PAGE = 4096;

    /** Where tiles read the right operand. */
    enum Right {
        IN_PLACE,
        /** From panels that are packed a block at a time. */
        PACKED,
        /** From panels that are packed once, for all of a row tile's rows. */
        SHARED
    }

    static MatmulTiling choose(Stage.Matmul matmul, NarrowValues narrow, CpuOptions cpu, Choices choices) {
        int bytes = Precision.NATIVE.held(matmul.left().type()).bytes();
        int lanes = cpu.lanes(matmul.left().type(), matmul.columns().max());
        long m = matmul.rows().typical();
        long n = matmul.columns().typical();
        long maxM = matmul.rows().max();
        long maxK = matmul.k().max();
        long maxN = matmul.columns().max();

        boolean shared = cpu.inRowTile() && matmul.batch().isEmpty();
        boolean readable = direct(matmul, matmul.right())
                .filter(load ->
                        maxN == 1 || load.stride(matmul.batch().size() + 1).is(1))
                .isPresent();
        boolean streamed = readable
                && !shared
                && matmul.k().typical() * n * bytes > cpu.device().level2Bytes() / 2;
        RegisterTile tile = streamed && m <= 2
                ? RegisterTile.forStreaming(matmul, lanes, choices)
                : RegisterTile.forOuterProducts(matmul, lanes, cpu, choices);
        long width = (long) tile.vectors() * lanes;
        ThreadGrid.Limits limits = new ThreadGrid.Limits(
                Math.ceilDiv(m, tile.rows()),
                Math.ceilDiv(n, width),
                Math.ceilDiv(matmul.k().typical(), 64));
        boolean reused = shared || m > 2L * tile.rows();
        // With so few rows the time goes to reading the right operand, so it is read nearly in order: a few whole rows
        // at a time.
        boolean skinny = streamed && !reused && limits.columns() >= 4;
        ThreadGrid grid = ThreadGrid.choose(matmul, limits, skinny, lanes, cpu, choices);

        // Otherwise a strip of the left operand takes a quarter of the first cache, and a block of the right one half
        // of the second.
        long k = Long.highestOneBit(cpu.device().level1Bytes() / 32 / bytes);
        long columns = Long.highestOneBit(cpu.device().level2Bytes() / 2 / bytes / k);
        long wantedK = skinny
                ? choices.count(Knobs.BLOCK_K, maxK, skinnyBlockKs(matmul, bytes, k, cpu))
                : choices.count(Knobs.BLOCK_K, maxK, k, k / 4, k / 2, k * 3 / 2, k * 2, k * 4);
        long wantedColumns = skinny
                ? choices.count(Knobs.BLOCK_COLUMNS, maxN, columns * 16, columns, columns * 2, columns * 4)
                : choices.count(
                        Knobs.BLOCK_COLUMNS,
                        maxN,
                        columns,
                        columns / 8,
                        columns / 4,
                        columns / 2,
                        columns * 2,
                        columns * 8);
        long wantedRows = choices.count(Knobs.BLOCK_ROWS, maxM, 96, 24, 48, 192, 384);
        long unit = kUnit(matmul, wantedK);
        long blockK = block(maxK, unit, grid.kParts(), Math.max(1, wantedK / unit));
        // Whole blocks would divide most sizes of a range unevenly.
        long kStep = grid.splitsK() && !matmul.k().isFixed() ? unit : blockK;
        Optional<PairedOperands> pairs =
                PairedOperands.of(matmul, narrow, lanes, cpu.device()).filter(_ -> choices.flag(Knobs.PAIRS, reused));
        boolean packsRight = !readable || pairs.isPresent() || choices.flag(Knobs.PACK_RIGHT, reused);
        Prefetch prefetch = choices.choice(Knobs.TILE_PREFETCH, skinny && m > 2 ? Prefetch.COLUMNS : Prefetch.NONE);
        // Over a range, the rows outgrow one tile. The others then multiply while the next columns arrive.
        Order order = skinny && !matmul.rows().isFixed() ? Order.COLUMNS : Order.ROWS;
        return new MatmulTiling(
                lanes,
                cpu.lanes(matmul.left().type(), maxK),
                tile,
                block(maxM, tile.rows(), grid.rows(), Math.ceilDiv(wantedRows, tile.rows())),
                blockK,
                kStep,
                block(maxN, width, grid.columns(), Math.ceilDiv(wantedColumns, width)),
                choices.choice(Knobs.TILE_ORDER, order) == Order.ROWS,
                direct(matmul, matmul.left()).isEmpty()
                        || pairs.isPresent()
                        || choices.flag(
                                Knobs.PACK_LEFT,
                                matmul.left().cost() > 1 || matmul.left().type().isHalf()),
                !packsRight ? Right.IN_PLACE : shared ? Right.SHARED : Right.PACKED,
                (int) choices.count(Knobs.K_UNROLL, Math.min(maxK, 16), skinny && m <= 2 ? 8 : 4, 1, 2, 4, 8),

                // Panels lie one after the other, so there is only one way to fetch them.
                packsRight && prefetch != Prefetch.NONE ? Prefetch.DEPTH : prefetch,
                pairs,
                // A share with no terms would leave its copy of the result unset.
                grid.withKPartsAtMost(matmul.k().ceilDiv(kStep)));
    }

    /**
     * Rows that lie whole pages apart fall in the same cache sets. If memory bounds the matmul, reading more of them at
     * once than a set holds can win on small pages and then lose a quarter on a caller's huge ones.
     */
    private static long[] skinnyBlockKs(Stage.Matmul matmul, int bytes, long usual, CpuOptions cpu) {
        long max = matmul.rows().typical() <= 2 && matmul.columns().typical() * bytes % PAGE == 0
                ? cpu.device().level1Bytes() / PAGE
                : Long.MAX_VALUE;
        return LongStream.of(matmul.rows().typical() > 2 ? 16 : 8, 4, 8, 12, 16, 32, 64, usual)
                .map(rows -> Math.min(rows, max))
                .toArray();
    }

    /** The operand's load, if it has only that one and a tile can afford to do the rest each time. */
    static Optional<Load> direct(Stage.Matmul matmul, Formula operand) {
        int row = matmul.batch().size();
        boolean strided = operand.isStridedOrGathered()
                && operand.indices().allMatch(index -> index.period(row) == 0 && index.period(row + 1) == 0);
        List<Load> loads = operand.loads().toList();
        return loads.size() == 1 && strided && operand.indices().count() == 1 && operand.cost() <= 3
                ? Optional.of(loads.getFirst())
                : Optional.empty();
    }

    /**
     * What blocks of K are made of: parts of the left operand's runs, and whole vectors of one that is decoded. Those divide
     * K. A ranged K goes in whole vectors, so that only its last block has a remainder.
     */
    private static long kUnit(Stage.Matmul matmul, long wanted) {
        long unit = Packing.hasRuns(matmul) ? part(Packing.runLength(matmul), wanted) : 1;
        long length = AlignedVectors.decodes(matmul)
                ? matmul.k().factor()
                : matmul.k().isFixed() ? 1 : wanted;
        long vector = LongMath.gcd(length, RunPattern.USUAL_LENGTH);
        return unit / LongMath.gcd(unit, vector) * vector;
    }

    /** A run, or an equal part of it if that is much longer than wanted. */
    private static long part(long run, long wanted) {
        return LongStream.rangeClosed(1, Math.ceilDiv(run, Math.ceilDiv(wanted, 4)))
                .filter(count -> run % count == 0 && run / count <= wanted)
                .map(count -> run / count)
                .findFirst()
                .orElse(run);
    }

    /** The size of a block of about {@code wanted} units, which leaves no short last one in a thread's share of a length. */
    private static long block(long length, long unit, Extent parts, long wanted) {
        long units = Math.ceilDiv(Math.ceilDiv(length, unit), parts.max());
        return unit * Math.ceilDiv(units, Math.ceilDiv(units, wanted));
    }

    /** Whether a number divides the start and the length of every block of K. */
    boolean dividesBlocksOf(Extent k, long divisor) {
        return kStep % divisor == 0 && k.isMultipleOf(divisor);
    }

    /** Emits the body for each width that the tile at a column may have. Columns that one edge tile holds need no other. */
    void widthAt(Ir ir, Stage.Matmul matmul, Ssa column, Consumer<Extent> body) {
        Extent columns = matmul.columns();
        if (columns.max() <= (long) tile.edgeVectors(matmul) * lanes) {
            body.accept(columns);
        } else {
            new TiledAxis(columns, tileColumns()).tileAt(ir, column, body);
        }
    }

    /** Emits the body for each vector of a tile's columns. It gets the vector's offset and its real lanes. */
    void eachVector(Ir ir, Extent width, BiConsumer<Extent, Extent> body) {
        if (width.isFixed()) {
            for (long offset = 0; offset < width.fixed(); offset += lanes) {
                body.accept(Extent.of(offset), Extent.of(Math.min(lanes, width.fixed() - offset)));
            }
        } else {
            eachPiece(ir, width, lanes, body);
        }
    }

    /** Likewise for pieces of some length, in a loop. */
    static void eachPiece(Ir ir, Extent width, int length, BiConsumer<Extent, Extent> body) {
        if (width.max() <= length) {
            body.accept(Extent.ZERO, width);
            return;
        }
        long unit = LongMath.gcd(width.factor(), length);
        WorkShare.whole(ir)
                .of(width)
                .blocks(
                        ir,
                        length,
                        piece -> body.accept(
                                ir.sizes().local(piece.from(), 0, width.max(), 1),
                                ir.sizes().local(piece.length(ir), unit, length, unit)));
    }

    int tileColumns() {
        return tile.vectors() * lanes;
    }
}
