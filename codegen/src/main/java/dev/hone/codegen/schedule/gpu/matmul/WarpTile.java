package dev.hone.codegen.schedule.gpu.matmul;

import dev.hone.frontend.simt.Term;

/** The part of a block's tile that the thread's warp computes. */
record WarpTile(Tiling tiling) {
    int strips() {
        return (int) (tiling.shape().warpRows() / WarpMatmul.STRIP);
    }

    long columns() {
        return tiling.shape().warpColumns();
    }

    int lanes() {
        return tiling.gpu().warp();
    }

    /** In the block's tile, the first of the thread's rows, given that within a strip. */
    Term row(Term own) {
        TileShape shape = tiling.shape();
        return SplitOffset.ofThread(lanes() * shape.warpsAcross(), shape.warpsDown())
                .times(WarpMatmul.STRIP)
                .plus(own);
    }

    /** The rows from the warp's first strip to another. */
    long stripStart(int strip) {
        return strip * tiling.shape().warpsDown() * WarpMatmul.STRIP;
    }

    /** In the block's tile, the first of the thread's columns, given that within the warp's. */
    Term column(Term own) {
        return SplitOffset.ofThread(lanes(), tiling.shape().warpsAcross())
                .times(columns())
                .plus(own);
    }
}
