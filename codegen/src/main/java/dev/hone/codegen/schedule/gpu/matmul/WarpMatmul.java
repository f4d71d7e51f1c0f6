package dev.hone.codegen.schedule.gpu.matmul;

import dev.hone.frontend.simt.Register;
import dev.hone.frontend.simt.Term;
import java.util.List;

/**
 * How a warp multiplies its part of two tiles in shared memory. The warps of a column take turns at strips of 16 rows,
 * so that the same few strips of every warp make up a contiguous part of the block's tile.
 */
sealed interface WarpMatmul permits ScalarWarpMatmul, MmaWarpMatmul, WarpgroupMatmul, MfmaWarpMatmul {
    int STRIP = 16;

    /** Sums that are neighbours in a row, at a place in the block's tile. */
    record Run(SplitOffset row, SplitOffset column, List<Register> sums) {}

    /** A thread's share of both tiles for one step. */
    record Fragments(List<Term> left, List<Term> right) {}

    /** How much of K one step covers. */
    int step();

    Fragments load(SharedTile.Slot left, SharedTile.Slot right, long k);

    void multiply(Fragments fragments);

    /** Waits for any product that is still under way. */
    default void finish() {}

    /** All of the thread's sums. A run's row has the start of its strip in its constant. */
    List<Run> runs();
}
