package dev.hone.codegen.cpu;

import dev.hone.codegen.fusion.Formula;
import dev.hone.codegen.fusion.Stage;
import dev.hone.codegen.numerics.Precision;
import java.util.List;
import java.util.Optional;
import java.util.stream.LongStream;

/**
 * The choices for one matmul. Block sizes are in elements, and whole numbers of tiles.
 *
 * @param rowsOuter whether a row of tiles is finished before the next, which keeps the left operand's strip in the
 *     first-level cache; otherwise the right operand's panel stays there
 * @param prefetch how many steps of depth ahead the right operand is fetched, or 0
 */
record MatmulTiling(
        int lanes,
        RegisterTile tile,
        long blockRows,
        long blockDepth,
        long blockColumns,
        boolean rowsOuter,
        boolean packsLeft,
        boolean packsRight,
        int unroll,
        int prefetch,
        Grid grid) {
    /** How many ways the threads divide the batch, the rows and the columns. */
    record Grid(long batches, long rows, long columns) {
        int parts() {
            return Math.toIntExact(batches * rows * columns);
        }
    }

    static MatmulTiling choose(Stage.Product product, Cpu cpu) {
        Choices choices = cpu.choices();
        int bytes = Precision.NATIVE.held(product.left().type()).bytes();
        int lanes = cpu.lanes(List.of(new Formula(List.of(product.left().terms().getLast()))), product.columns());
        RegisterTile tile = RegisterTile.choose(product, lanes, cpu);
        long width = (long) tile.vectors() * lanes;
        long rowTiles = Math.ceilDiv(product.rows(), tile.rows());
        long columnTiles = Math.ceilDiv(product.columns(), width);
        Grid grid = grid(product, rowTiles, columnTiles, lanes, cpu);

        // By default a strip of the left operand takes a quarter of the first cache, and a block of the right one
        // half of the second.
        long depth = Long.highestOneBit(cpu.device().level1Bytes() / 32 / bytes);
        long columns = Long.highestOneBit(cpu.device().level2Bytes() / 2 / bytes / depth);
        long blockDepth = choices.number(
                "matmul.depth", product.depth(), depth, depth / 4, depth / 2, depth * 3 / 2, depth * 2, depth * 4);
        long blockColumns = choices.number(
                "matmul.columns", product.columns(), columns, columns / 4, columns / 2, columns * 2, columns * 8);
        long blockRows = choices.number("matmul.rows", product.rows(), 96, 24, 48, 192, 384);
        boolean reused = product.rows() > 2L * tile.rows();
        return new MatmulTiling(
                lanes,
                tile,
                tile.rows() * even(Math.ceilDiv(rowTiles, grid.rows), Math.ceilDiv(blockRows, tile.rows())),
                even(product.depth(), blockDepth),
                width * even(Math.ceilDiv(columnTiles, grid.columns), Math.ceilDiv(blockColumns, width)),
                choices.word("matmul.order", "rows", "columns").equals("rows"),
                direct(product.left()).isEmpty() || choices.flag("matmul.pack_left", false),
                direct(product.right())
                                .filter(load -> product.columns() == 1
                                        || load.layout().strides().getLast() == 1)
                                .isEmpty()
                        || choices.flag("matmul.pack_right", reused),
                (int) choices.number("matmul.unroll", Math.min(product.depth(), 16), 4, 1, 2, 8),
                choices.flag("matmul.prefetch", false) ? 8 : 0,
                grid);
    }

    /** The operand's one load, if the tile can read it where it lies. */
    static Optional<Formula.Load> direct(Formula operand) {
        return operand.terms().getLast() instanceof Formula.Load load
                        && !load.type().isHalf()
                ? Optional.of(load)
                : Optional.empty();
    }

    /** A block size near {@code wanted} that leaves no short last block. */
    private static long even(long total, long wanted) {
        return Math.ceilDiv(total, Math.ceilDiv(total, wanted));
    }

    private static Grid grid(Stage.Product product, long rowTiles, long columnTiles, int lanes, Cpu cpu) {
        int threads = cpu.threads(product.work() / lanes, product.batches() * rowTiles * columnTiles);
        if (cpu.mostThreads() == 1 || product.work() / lanes < Cpu.LEAST_SHARED_WORK) {
            return new Grid(1, 1, 1);
        }
        String split = product.batches() > 1
                ? cpu.choices().word("matmul.split", "batch", "columns", "rows", "both")
                : cpu.choices().word("matmul.split", "columns", "rows", "both", "batch");
        // The named direction takes as many threads as it can, and the others take those that are left.
        long batches = split.equals("batch") ? Math.min(threads, product.batches()) : 1;
        long left = threads / batches;
        long rows = Math.min(rowTiles, split.equals("rows") ? left : split.equals("both") ? squarish(left) : 1);
        long columns = Math.min(columnTiles, left / rows);
        return new Grid(batches, Math.min(rowTiles, left / columns), columns);
    }

    /** The greatest divisor that is no more than the square root. */
    private static long squarish(long count) {
        return LongStream.rangeClosed(1, (long) Math.sqrt((double) count))
                .filter(divisor -> count % divisor == 0)
                .max()
                .orElseThrow();
    }

    long tileColumns() {
        return (long) tile.vectors() * lanes;
    }
}
