package dev.hone.codegen.schedule.gpu.matmul;

import static dev.hone.codegen.schedule.gpu.kernel.Indices.THREAD;
import static dev.hone.frontend.scalar.ScalarOp.AND;
import static dev.hone.frontend.scalar.ScalarOp.SHIFT_RIGHT;

import dev.hone.codegen.schedule.gpu.kernel.Formulas;
import dev.hone.codegen.schedule.gpu.kernel.Indices;
import dev.hone.codegen.schedule.gpu.kernel.KernelBuilder;
import dev.hone.frontend.simt.Address;
import dev.hone.frontend.simt.Memory;
import dev.hone.frontend.simt.Term;
import dev.hone.model.ElementType;
import dev.hone.model.Gpu;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Takes a block's sums to the sink by way of shared memory, in as many passes as that needs. Whatever the layout of the
 * registers, the epilogue is then one short loop, and its accesses are wide and coalesced.
 */
record EpilogueStore(Formulas formulas, Tiling tiling, Memory shared, ResultPosition origin, ResultSink sink) {
    /** The bytes of a row, with the padding that spreads a warp's writes over the banks. */
    static long pitch(Tiling tiling) {
        return tiling.shape().columns() * tiling.unit().sum().bytes()
                + tiling.unit().sumPadding();
    }

    /** The rows of the smallest pass, which takes one strip of each warp. */
    static long minRows(TileShape shape) {
        return shape.warpsDown() * WarpMatmul.STRIP;
    }

    void write(List<WarpMatmul.Run> runs) {
        KernelBuilder kernel = formulas.kernel();
        long height = Math.min(tiling.shape().rows(), Long.highestOneBit(shared.bytes() / pitch(tiling)));
        for (long top = 0; top < tiling.shape().rows(); top += height) {
            if (top > 0) {
                kernel.barrier();
            }
            for (WarpMatmul.Run run : runs) {
                if (run.row().constant() / height == top / height) {
                    kernel.store(address(run.row().plus(-top), run.column()), swapped(run.sums()));
                }
            }
            kernel.barrier();
            pass(top, height);
        }
    }

    private void pass(long top, long height) {
        KernelBuilder kernel = formulas.kernel();
        ElementType type = tiling.unit().sum();
        int width = sink.width();
        int chunk = Math.min(width, SharedTile.CHUNK / type.bytes());
        long inRow = tiling.shape().columns() / width;
        long pieces = height * inRow;
        kernel.loop(Math.ceilDiv(pieces, tiling.threads()), round -> {
            Term piece = kernel.let(round.times(tiling.threads()).plus(THREAD));
            Term row = kernel.let(piece.apply(SHIFT_RIGHT, Long.numberOfTrailingZeros(inRow)));
            Term column = kernel.let(piece.apply(AND, inRow - 1).times(width));
            ResultPosition place = origin.plus(row.plus(top), column);
            Term exists =
                    sink.holds(place, tiling.shape().rows(), tiling.shape().columns());
            kernel.when(KernelBuilder.both(exists, Indices.isInTiled(piece, pieces, tiling.threads())), () -> {
                List<Term> sums = new ArrayList<>();
                for (int start = 0; start < width; start += chunk) {
                    sums.addAll(kernel.load(address(SplitOffset.of(row), new SplitOffset(column, start)), type, chunk));
                }
                sink.put(formulas, place, swapped(sums));
            });
        });
    }

    /**
     * Wide accesses take aligned runs of registers, and NVIDIA's registers alternate between two banks. In their own
     * order, each sum would share a bank with its factor from the right operand, and most FMAs would wait a cycle.
     */
    private <T> List<T> swapped(List<T> sums) {
        boolean swaps = tiling.gpu().has(Gpu.Feature.REGISTER_BANKS)
                && tiling.unit().kind() == MatmulUnit.Kind.SCALAR
                && tiling.unit().sum().bytes() == Integer.BYTES
                && sink.width() > 1;
        return IntStream.range(0, sums.size())
                .mapToObj(index -> sums.get(swaps ? index ^ 1 : index))
                .toList();
    }

    private Address address(SplitOffset row, SplitOffset column) {
        long pitch = pitch(tiling);
        int bytes = tiling.unit().sum().bytes();
        Term own = row.base().times(pitch).plus(column.base().times(bytes));
        return new Address(shared, own.plus(row.constant() * pitch + column.constant() * bytes));
    }
}
