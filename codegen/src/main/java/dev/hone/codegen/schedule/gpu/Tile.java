package dev.hone.codegen.schedule.gpu;

import static dev.hone.codegen.schedule.gpu.kernel.Indices.THREAD;

import dev.hone.codegen.schedule.gpu.kernel.Indices;
import dev.hone.codegen.schedule.gpu.kernel.KernelBuilder;
import dev.hone.frontend.simt.Term;
import java.util.List;
import java.util.stream.IntStream;

/**
 * How a block's threads cover a tile whose rows are contiguous in global memory. A warp takes 32 points from each of a
 * few rows. With an odd pitch in shared memory, its threads then meet different banks whichever way the tile lies there.
 *
 * @param rows a power of two, as are the others
 */
record Tile(int rows, int columns, int lanes, int threads) {
    private static final int BANKS = 32;

    /** Of a chunk's first point. */
    record Position(Term row, Term column) {}

    /** Those of one thread. */
    List<Position> spots(KernelBuilder kernel) {
        int width = Math.min(BANKS, columns);
        int run = width / lanes;
        Term row =
                kernel.let(Indices.remainder(Indices.quotient(THREAD, run, threads), rows, Math.ceilDiv(threads, run)));
        Term column = kernel.let(Indices.sum(
                Indices.product(Indices.remainder(THREAD, run, threads), lanes),
                Indices.product(Indices.quotient(THREAD, (long) run * rows, threads), width)));
        return IntStream.iterate(0, first -> first < rows * columns / lanes, first -> first + threads)
                .mapToObj(first -> new Position(
                        Indices.sum(row, Indices.of(first / run % rows)),
                        Indices.sum(column, Indices.of(first % run * lanes + first / run / rows * width))))
                .toList();
    }
}
