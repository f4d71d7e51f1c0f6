package dev.hone.codegen.schedule.gpu.matmul;

import com.google.common.math.LongMath;
import dev.hone.codegen.ir.Stage;
import dev.hone.codegen.schedule.gpu.kernel.Formulas;
import dev.hone.frontend.simt.Term;
import dev.hone.model.Extent;
import java.util.List;
import java.util.stream.Stream;

/**
 * A matmul with few rows or few columns, which reuses too little for shared memory to pay. A thread reads its patch of
 * both operands straight into registers, and threads that share a patch take turns along K.
 *
 * @param rows of a patch
 * @param run the steps of K that a thread reads at once, which divide K
 * @param unroll the runs that it has under way
 * @param lanes the threads that share a patch, a power of two
 * @param split the parts of K that are wanted
 */
record SkinnyMatmul(MatmulOperands operands, int rows, int columns, int run, long unroll, long lanes, long split)
        implements MatmulMethod {
    static final int THREADS = 256;

    private static final int MAX_SUMS = 32;
    private static final int THIN = 8;

    /** With a patch that suits the operands, which one thread sums alone. */
    static SkinnyMatmul of(MatmulOperands operands) {
        MatmulOperand wide = operands.wider();
        MatmulOperand thin = operands.thinner();
        long lines = thin.extent().max() <= THIN
                ? thin.extent().max()
                : LongMath.ceilingPowerOfTwo(thin.extent().typical());
        int across = (int) Math.min(lines, THIN);
        // Where several of the thin operand's lines are read, each should serve several of the other's.
        long wanted = wide.alongK() ? Math.min(4, Long.highestOneBit(across)) : wide.width();
        int along =
                (int) Long.highestOneBit(Math.min(Math.min(wanted, wide.extent().max()), MAX_SUMS / across));
        int run = Stream.of(wide, thin)
                .filter(MatmulOperand::alongK)
                .mapToInt(MatmulOperand::width)
                .max()
                .orElse(1);
        return operands.isTall()
                ? new SkinnyMatmul(operands, along, across, run, 1, 1, 1)
                : new SkinnyMatmul(operands, across, along, run, 1, 1, 1);
    }

    SkinnyMatmul with(long otherUnroll, long otherLanes, long otherSplit) {
        return new SkinnyMatmul(operands, rows, columns, run, otherUnroll, otherLanes, otherSplit);
    }

    /** Whether neighbouring threads share a patch, as they must to read neighbouring memory. */
    boolean hasAdjacentLanes() {
        return operands.wider().alongK();
    }

    /** Of the loops [batch, rows, columns] over the patches. */
    List<Extent> extents() {
        Stage.Matmul matmul = operands.matmul();
        return List.of(
                matmul.batches(), matmul.rows().ceilDiv(rows), matmul.columns().ceilDiv(columns));
    }

    Extent patches() {
        return Extent.product(extents());
    }

    Extent blocksInPart() {
        return patches().ceilDiv(patchesInBlock());
    }

    long patchesInBlock() {
        return THREADS / lanes;
    }

    /** How much of K a block covers in each iteration. */
    long step() {
        return lanes * run * unroll;
    }

    @Override
    public long parts() {
        return KRange.parts(operands.matmul().k(), step(), split);
    }

    @Override
    public Extent blocks() {
        return blocksInPart().times(parts());
    }

    @Override
    public long threads() {
        return THREADS;
    }

    @Override
    public void write(Formulas formulas, Term block, ResultSink sink) {
        new SkinnyMatmulKernel(formulas, this).write(block, sink);
    }
}
