package dev.hone.codegen.cpu;

import dev.hone.codegen.fusion.Formula;
import dev.hone.codegen.fusion.Stage;
import dev.hone.codegen.numerics.Precision;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.LongStream;

/**
 * The choices for one matmul. Block sizes are in elements, and whole numbers of tiles.
 *
 * @param depthLanes of the vectors in which the left operand is packed
 * @param rowsOuter whether a row of tiles is finished before the next, which keeps the left operand's strip in the
 *     first-level cache; otherwise the right operand's panel stays there
 */
record MatmulTiling(
        int lanes,
        int depthLanes,
        RegisterTile tile,
        long blockRows,
        long blockDepth,
        long blockColumns,
        boolean rowsOuter,
        boolean packsLeft,
        Right right,
        int unroll,
        Prefetch prefetch,
        Optional<Pairs> pairs,
        Grid grid) {
    private static final int PAGE = 4096;

    /** Where tiles read the right operand. */
    enum Right {
        IN_PLACE,
        /** From panels that are packed a block at a time. */
        PACKED,
        /** From panels that are packed once, for all of a band's rows. */
        SHARED
    }

    /** What of the right operand a tile fetches as it goes. */
    enum Prefetch {
        NONE,
        /** Its own, some steps of depth on. */
        DEPTH,
        /** That of a tile further along the row. */
        COLUMNS,
        /** That of the same tile in the next block of depth. */
        BLOCK
    }

    static MatmulTiling choose(Stage.Product product, NarrowValues narrow, Cpu cpu, Choices choices) {
        int bytes = Precision.NATIVE.held(product.left().type()).bytes();
        int lanes = cpu.lanes(product.left().type(), product.columns());

        boolean shared = cpu.banded() && product.batch().isEmpty();
        boolean readable = direct(product.right())
                .filter(load ->
                        product.columns() == 1 || load.layout().strides().getLast() == 1)
                .isPresent();
        boolean streamed = readable
                && !shared
                && product.depth() * product.columns() * bytes > cpu.device().level2Bytes() / 2;
        RegisterTile tile = streamed && product.rows() <= 2
                ? RegisterTile.forStreaming(product, lanes, choices)
                : RegisterTile.forOuterProducts(product, lanes, cpu, choices);
        long width = (long) tile.vectors() * lanes;
        long rowTiles = Math.ceilDiv(product.rows(), tile.rows());
        long columnTiles = Math.ceilDiv(product.columns(), width);
        boolean reused = shared || product.rows() > 2L * tile.rows();
        // With so few rows the time goes to reading the right operand, so it is read nearly in order: a few whole rows
        // at a time.
        boolean skinny = streamed && !reused && columnTiles >= 4;
        Grid grid = Grid.choose(
                product,
                new Grid(product.batches(), rowTiles, columnTiles, Math.ceilDiv(product.depth(), 64)),
                skinny,
                lanes,
                cpu,
                choices);

        // Otherwise a strip of the left operand takes a quarter of the first cache, and a block of the right one half
        // of the second.
        long depth = Long.highestOneBit(cpu.device().level1Bytes() / 32 / bytes);
        long columns = Long.highestOneBit(cpu.device().level2Bytes() / 2 / bytes / depth);
        long wantedDepth = skinny
                ? choices.number("depth", product.depth(), skinnyDepths(product, bytes, depth, cpu))
                : choices.number(
                        "depth", product.depth(), depth, depth / 4, depth / 2, depth * 3 / 2, depth * 2, depth * 4);
        long wantedColumns = skinny
                ? choices.number("columns", product.columns(), columns * 16, columns, columns * 2, columns * 4)
                : choices.number(
                        "columns",
                        product.columns(),
                        columns,
                        columns / 8,
                        columns / 4,
                        columns / 2,
                        columns * 2,
                        columns * 8);
        long wantedRows = choices.number("rows", product.rows(), 96, 24, 48, 192, 384);
        long unit = product.patches()
                .map(patches -> PatchPacking.piece(patches, wantedDepth))
                .orElse(1L);
        long blockDepth =
                unit * even(Math.ceilDiv(product.depth() / unit, grid.depths()), Math.max(1, wantedDepth / unit));
        Optional<Pairs> pairs =
                Pairs.of(product, narrow, lanes, cpu.device()).filter(_ -> choices.flag("pairs", reused));
        boolean packsRight = !readable || choices.flag("pack_right", reused) || pairs.isPresent();
        String prefetch = skinny && product.rows() > 2
                ? choices.word("prefetch", "columns", "block", "none", "depth")
                : choices.word("prefetch", "none", "depth", "columns", "block");
        return new MatmulTiling(
                lanes,
                cpu.lanes(product.left().type(), product.depth()),
                tile,
                tile.rows() * even(Math.ceilDiv(rowTiles, grid.rows()), Math.ceilDiv(wantedRows, tile.rows())),
                blockDepth,
                width * even(Math.ceilDiv(columnTiles, grid.columns()), Math.ceilDiv(wantedColumns, width)),
                choices.word("order", "rows", "columns").equals("rows"),
                product.patches().isPresent()
                        || direct(product.left()).isEmpty()
                        || choices.flag(
                                "pack_left",
                                product.left().cost() > 1
                                        || product.left().type().isHalf())
                        || pairs.isPresent(),
                !packsRight ? Right.IN_PLACE : shared ? Right.SHARED : Right.PACKED,
                (int) choices.number(
                        "unroll", Math.min(product.depth(), 16), skinny && product.rows() <= 2 ? 8 : 4, 1, 2, 4, 8),
                prefetch(Prefetch.valueOf(prefetch.toUpperCase(Locale.ROOT)), packsRight),
                pairs,
                grid.withDepthsAtMost(Math.ceilDiv(product.depth(), blockDepth)));
    }

    /**
     * Rows that lie whole pages apart fall in the same cache sets. If memory bounds the product, reading more of them at
     * once than a set holds can win on small pages and then lose a quarter on a caller's huge ones.
     */
    private static long[] skinnyDepths(Stage.Product product, int bytes, long usual, Cpu cpu) {
        long most = product.rows() <= 2 && product.columns() * bytes % PAGE == 0
                ? cpu.device().level1Bytes() / PAGE
                : Long.MAX_VALUE;
        return LongStream.of(product.rows() > 2 ? 16 : 8, 4, 8, 12, 16, 32, 64, usual)
                .map(rows -> Math.min(rows, most))
                .toArray();
    }

    /** Panels lie one after the other, so there is only one way to fetch them. */
    private static Prefetch prefetch(Prefetch wanted, boolean packed) {
        return packed && wanted != Prefetch.NONE ? Prefetch.DEPTH : wanted;
    }

    /** The operand's load, if it has only that one and a tile can afford to do the rest each time. */
    static Optional<Formula.Load> direct(Formula operand) {
        List<Formula.Load> loads = operand.loads().toList();
        return loads.size() == 1 && operand.layouts().count() == 1 && operand.cost() <= 3
                ? Optional.of(loads.getFirst())
                : Optional.empty();
    }

    /** A block size near {@code wanted} that leaves no short last block. */
    private static long even(long total, long wanted) {
        return Math.ceilDiv(total, Math.ceilDiv(total, wanted));
    }

    int tileColumns() {
        return tile.vectors() * lanes;
    }
}
