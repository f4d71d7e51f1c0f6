package dev.hone.codegen.schedule.gpu.matmul;

import dev.hone.codegen.schedule.gpu.kernel.Formulas;
import dev.hone.frontend.simt.Term;
import dev.hone.model.Extent;

/**
 * A tiled product for warpgroups, whose operands the TMA copies.
 *
 * @param maxBlocks of the grid. If there are more tiles, each block takes several in turn
 * @param cluster the blocks, one above the other, that share each copy of the right operand
 */
record TmaTiling(Tiling tiling, TmaOperand left, TmaOperand right, long maxBlocks, int cluster)
        implements MatmulMethod {
    /** Each slot has two mbarriers. */
    static final int BARRIER_BYTES = 2 * Long.BYTES;

    /** Fewer than any launch may have, so that no block repeats the kernel's setup. */
    static final long MAX_BLOCKS = 1 << 20;

    @Override
    public MatmulOperands operands() {
        return tiling.operands();
    }

    @Override
    public long parts() {
        return tiling.parts();
    }

    SharedTile leftTile() {
        return tile(left, tiling.shape().rows());
    }

    SharedTile rightTile() {
        return tile(right, tiling.shape().columns());
    }

    private SharedTile tile(TmaOperand side, long outer) {
        return new SharedTile(
                tiling.unit().element(),
                outer,
                tiling.shape().k(),
                side.operand().alongK(),
                SharedTile.Spacing.PANELS,
                slots());
    }

    long slotBytes() {
        return slotBytes(tiling);
    }

    private static long slotBytes(Tiling tiling) {
        TileShape shape = tiling.shape();
        return (shape.rows() + shape.columns())
                * shape.k()
                * tiling.unit().element().bytes();
    }

    long slots() {
        return Math.min(tiling.stages(), maxSlots(tiling));
    }

    /** A slot is freed only once the next has been started on, so there must be room for two. */
    static boolean fits(Tiling tiling) {
        return maxSlots(tiling) >= 2;
    }

    private static long maxSlots(Tiling tiling) {
        return tiling.maxSharedBytes() / (slotBytes(tiling) + BARRIER_BYTES);
    }

    /** Of the clusters' tiles. */
    TileOrder order() {
        TileShape shape = tiling.shape();
        return new TileOrder(
                operands().matmul(),
                parts(),
                cluster * shape.rows(),
                shape.columns(),
                Math.ceilDiv(tiling.group(), cluster));
    }

    /** The most that are launched. */
    long clusters() {
        return Math.max(1, maxBlocks / cluster);
    }

    @Override
    public Extent blocks() {
        return order().count().atMost(Extent.of(clusters())).times(cluster);
    }

    /** The last warp is the producer. */
    @Override
    public long threads() {
        return tiling.threads() + tiling.gpu().warp();
    }

    @Override
    public void write(Formulas formulas, Term block, ResultSink sink) {
        new TmaMatmulKernel(formulas, this, block).write(sink);
    }
}
