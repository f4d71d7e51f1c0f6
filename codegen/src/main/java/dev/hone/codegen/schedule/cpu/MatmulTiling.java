package dev.hone.codegen.schedule.cpu;

import com.google.common.math.LongMath;
import dev.hone.codegen.ir.Formula;
import dev.hone.codegen.ir.Load;
import dev.hone.codegen.ir.RunPattern;
import dev.hone.codegen.ir.Stage;
import dev.hone.codegen.numerics.Precision;
import dev.hone.codegen.schedule.Choices;
import dev.hone.codegen.schedule.Knobs;
import dev.hone.codegen.schedule.Knobs.Order;
import dev.hone.codegen.schedule.Knobs.Prefetch;
import dev.hone.codegen.schedule.NarrowValues;
import dev.hone.model.Extent;
import java.util.List;
import java.util.Optional;
import java.util.stream.LongStream;

/**
 * The choices for one matmul. Block sizes are in elements, and whole numbers of tiles.
 *
 * @param kLanes of the vectors in which the left operand is packed
 * @param rowsOuter whether a row of tiles is finished before the next, which keeps the left operand's strip in the
 *     first-level cache; otherwise the right operand's panel stays there
 */
record MatmulTiling(
        int lanes,
        int kLanes,
        RegisterTile tile,
        long blockRows,
        long blockK,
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
        int lanes = cpu.lanes(matmul.left().type(), matmul.columns().fixed());

        boolean shared = cpu.inRowTile() && Extent.fixed(matmul.batch()).isEmpty();
        boolean readable = direct(matmul, matmul.right())
                .filter(load -> matmul.columns().fixed() == 1
                        || load.stride(Extent.fixed(matmul.batch()).size() + 1).is(1))
                .isPresent();
        boolean streamed = readable
                && !shared
                && matmul.k().fixed() * matmul.columns().fixed() * bytes
                        > cpu.device().level2Bytes() / 2;
        RegisterTile tile = streamed && matmul.rows().fixed() <= 2
                ? RegisterTile.forStreaming(matmul, lanes, choices)
                : RegisterTile.forOuterProducts(matmul, lanes, cpu, choices);
        long width = (long) tile.vectors() * lanes;
        long rowTiles = Math.ceilDiv(matmul.rows().fixed(), tile.rows());
        long columnTiles = Math.ceilDiv(matmul.columns().fixed(), width);
        boolean reused = shared || matmul.rows().fixed() > 2L * tile.rows();
        // With so few rows the time goes to reading the right operand, so it is read nearly in order: a few whole rows
        // at a time.
        boolean skinny = streamed && !reused && columnTiles >= 4;
        ThreadGrid grid = ThreadGrid.choose(
                matmul,
                new ThreadGrid(
                        matmul.batches().fixed(),
                        rowTiles,
                        columnTiles,
                        Math.ceilDiv(matmul.k().fixed(), 64)),
                skinny,
                lanes,
                cpu,
                choices);

        // Otherwise a strip of the left operand takes a quarter of the first cache, and a block of the right one half
        // of the second.
        long k = Long.highestOneBit(cpu.device().level1Bytes() / 32 / bytes);
        long columns = Long.highestOneBit(cpu.device().level2Bytes() / 2 / bytes / k);
        long wantedK = skinny
                ? choices.count(Knobs.BLOCK_K, matmul.k().fixed(), skinnyBlockKs(matmul, bytes, k, cpu))
                : choices.count(Knobs.BLOCK_K, matmul.k().fixed(), k, k / 4, k / 2, k * 3 / 2, k * 2, k * 4);
        long wantedColumns = skinny
                ? choices.count(
                        Knobs.BLOCK_COLUMNS, matmul.columns().fixed(), columns * 16, columns, columns * 2, columns * 4)
                : choices.count(
                        Knobs.BLOCK_COLUMNS,
                        matmul.columns().fixed(),
                        columns,
                        columns / 8,
                        columns / 4,
                        columns / 2,
                        columns * 2,
                        columns * 8);
        long wantedRows = choices.count(Knobs.BLOCK_ROWS, matmul.rows().fixed(), 96, 24, 48, 192, 384);
        long unit = kUnit(matmul, wantedK);
        long blockK = unit * even(Math.ceilDiv(matmul.k().fixed() / unit, grid.kParts()), Math.max(1, wantedK / unit));
        Optional<PairedOperands> pairs =
                PairedOperands.of(matmul, narrow, lanes, cpu.device()).filter(_ -> choices.flag(Knobs.PAIRS, reused));
        boolean packsRight = !readable || pairs.isPresent() || choices.flag(Knobs.PACK_RIGHT, reused);
        Prefetch prefetch = choices.choice(
                Knobs.TILE_PREFETCH, skinny && matmul.rows().fixed() > 2 ? Prefetch.COLUMNS : Prefetch.NONE);
        return new MatmulTiling(
                lanes,
                cpu.lanes(matmul.left().type(), matmul.k().fixed()),
                tile,
                tile.rows() * even(Math.ceilDiv(rowTiles, grid.rows()), Math.ceilDiv(wantedRows, tile.rows())),
                blockK,
                width * even(Math.ceilDiv(columnTiles, grid.columns()), Math.ceilDiv(wantedColumns, width)),
                choices.choice(Knobs.TILE_ORDER, Order.ROWS) == Order.ROWS,
                direct(matmul, matmul.left()).isEmpty()
                        || pairs.isPresent()
                        || choices.flag(
                                Knobs.PACK_LEFT,
                                matmul.left().cost() > 1 || matmul.left().type().isHalf()),
                !packsRight ? Right.IN_PLACE : shared ? Right.SHARED : Right.PACKED,
                (int) choices.count(
                        Knobs.K_UNROLL,
                        Math.min(matmul.k().fixed(), 16),
                        skinny && matmul.rows().fixed() <= 2 ? 8 : 4,
                        1,
                        2,
                        4,
                        8),

                // Panels lie one after the other, so there is only one way to fetch them.
                packsRight && prefetch != Prefetch.NONE ? Prefetch.DEPTH : prefetch,
                pairs,
                grid.withKPartsAtMost(Math.ceilDiv(matmul.k().fixed(), blockK)));
    }

    /**
     * Rows that lie whole pages apart fall in the same cache sets. If memory bounds the matmul, reading more of them at
     * once than a set holds can win on small pages and then lose a quarter on a caller's huge ones.
     */
    private static long[] skinnyBlockKs(Stage.Matmul matmul, int bytes, long usual, CpuOptions cpu) {
        long max = matmul.rows().fixed() <= 2 && matmul.columns().fixed() * bytes % PAGE == 0
                ? cpu.device().level1Bytes() / PAGE
                : Long.MAX_VALUE;
        return LongStream.of(matmul.rows().fixed() > 2 ? 16 : 8, 4, 8, 12, 16, 32, 64, usual)
                .map(rows -> Math.min(rows, max))
                .toArray();
    }

    /** The operand's load, if it has only that one and a tile can afford to do the rest each time. */
    static Optional<Load> direct(Stage.Matmul matmul, Formula operand) {
        int row = Extent.fixed(matmul.batch()).size();
        boolean strided = operand.isStridedOrGathered()
                && operand.indices().allMatch(index -> index.period(row) == 0 && index.period(row + 1) == 0);
        List<Load> loads = operand.loads().toList();
        return loads.size() == 1 && strided && operand.indices().count() == 1 && operand.cost() <= 3
                ? Optional.of(loads.getFirst())
                : Optional.empty();
    }

    /** What blocks of K are made of, which divides K: parts of the left operand's runs, and whole vectors of one that is decoded. */
    private static long kUnit(Stage.Matmul matmul, long wanted) {
        long unit = matmul.left().isStrided() ? 1 : part(Packing.runLength(matmul), wanted);
        long vector = AlignedVectors.decodes(matmul) ? LongMath.gcd(matmul.k().fixed(), RunPattern.USUAL_LENGTH) : 1;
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

    /** A block size near {@code wanted} that leaves no short last block. */
    private static long even(long total, long wanted) {
        return Math.ceilDiv(total, Math.ceilDiv(total, wanted));
    }

    int tileColumns() {
        return tile.vectors() * lanes;
    }
}
