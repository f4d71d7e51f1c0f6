package dev.hone.codegen.schedule.gpu.matmul;

import static dev.hone.codegen.schedule.gpu.kernel.Indices.THREAD;
import static dev.hone.frontend.scalar.ScalarOp.LESS;

import dev.hone.codegen.schedule.gpu.kernel.KernelBuilder;
import dev.hone.frontend.simt.Term;
import java.util.ArrayList;
import java.util.List;

/**
 * How a block's threads divide the copying of one operand's tile. It is cut into pieces of {@code width} neighbours along
 * the operand's contiguous axis, by {@code height} across it.
 */
record TileSpread(SharedTile tile, boolean alongK, int width, int height, long threads) {
    /** A place in the tile. */
    record Corner(SplitOffset outer, SplitOffset k) {}

    static TileSpread of(MatmulOperand operand, SharedTile tile, long threads) {
        long length = operand.alongK() ? tile.k() : tile.outer();
        int width = (int) Math.min(
                length,
                Math.min(operand.width(), SharedTile.CHUNK / tile.element().bytes()));
        boolean stacks = operand.alongK() != tile.alongK() && tile.element().isHalf();
        return new TileSpread(tile, operand.alongK(), width, stacks ? 4 : 1, threads);
    }

    TileSpread withWidth(int other) {
        return new TileSpread(tile, alongK, other, height, threads);
    }

    /** Whether the lines in shared memory run across the operand's contiguous axis. */
    boolean isTurned() {
        return alongK != tile.alongK();
    }

    /** A small tile leaves some threads no pieces of their own. Their corners repeat those of the others. */
    void whenBusy(KernelBuilder kernel, Runnable body) {
        long busy = lanesAlong() * lanesAcross() * groupsAlong();
        if (busy == threads) {
            body.run();
        } else {
            kernel.when(THREAD.apply(LESS, busy), body);
        }
    }

    /** Of the thread's pieces. */
    List<Corner> corners() {
        Term along = SplitOffset.ofThread(1, lanesAlong())
                .plus(SplitOffset.ofThread(lanesAlong() * lanesAcross(), groupsAlong())
                        .times(lanesAlong()))
                .times(width);
        Term across = SplitOffset.ofThread(lanesAlong(), lanesAcross()).times(height);
        List<Corner> corners = new ArrayList<>();
        for (long line = 0; line < piecesAcross(); line += lanesAcross()) {
            for (long piece = 0; piece < piecesAlong(); piece += lanesAlong() * groupsAlong()) {
                SplitOffset first = new SplitOffset(along, piece * width);
                SplitOffset second = new SplitOffset(across, line * height);
                corners.add(alongK ? new Corner(second, first) : new Corner(first, second));
            }
        }
        return corners;
    }

    Corner moved(Corner corner, long along, long across) {
        return new Corner(corner.outer.plus(alongK ? across : along), corner.k.plus(alongK ? along : across));
    }

    /** The registers that a thread needs to hold all its pieces. */
    long registers() {
        return (long) corners().size()
                * height
                * Math.ceilDiv(width * tile.element().bytes(), Integer.BYTES);
    }

    private long piecesAlong() {
        return (alongK ? tile.k() : tile.outer()) / width;
    }

    private long piecesAcross() {
        return (alongK ? tile.outer() : tile.k()) / height;
    }

    /** To turn a tile, neighbours read just a 32-byte sector of a line, so that a warp's writes fall in different banks. */
    private long lanesAlong() {
        return Math.min(piecesAlong(), isTurned() ? Math.max(2, 8 / width) : threads);
    }

    private long lanesAcross() {
        return Math.min(piecesAcross(), threads / lanesAlong());
    }

    private long groupsAlong() {
        return Math.min(piecesAlong() / lanesAlong(), threads / (lanesAlong() * lanesAcross()));
    }
}
