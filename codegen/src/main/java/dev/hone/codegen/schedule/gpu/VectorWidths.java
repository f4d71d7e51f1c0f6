package dev.hone.codegen.schedule.gpu;

import dev.hone.codegen.ir.Index;
import dev.hone.codegen.ir.Load;
import dev.hone.codegen.schedule.gpu.kernel.GlobalBuffer;
import dev.hone.codegen.schedule.gpu.kernel.GpuStageContext;
import dev.hone.model.Extent;
import dev.hone.model.Gpu;
import java.util.function.IntUnaryOperator;
import java.util.stream.Stream;

/** Finds how many neighbouring points a thread takes, so that its accesses are as wide as they can be. */
final class VectorWidths {
    /** Roughly, in instructions. It bounds compile time and the registers that unrolled code needs. */
    private static final long MAX_UNROLLED_COST = 2048;

    private static final int MAX_UNROLLED = 8;

    /** What 16 bytes hold of the widest type. More would leave gaps between the accesses of neighbouring threads. */
    private int ideal = Gpu.ALIGNMENT;

    private long aligned = Gpu.ALIGNMENT;
    private boolean contiguous;

    VectorWidths accessing(GlobalBuffer buffer, Index position, int loop) {
        return accessing(buffer, position.stride(loop), max -> position.vectorLength(loop, max));
    }

    VectorWidths reading(GpuStageContext context, Stream<Load> loads, int loop) {
        loads.forEach(load ->
                accessing(context.buffer(load.source()), load.stride(loop), max -> load.vectorLength(loop, max)));
        return this;
    }

    private VectorWidths accessing(GlobalBuffer buffer, Extent stride, IntUnaryOperator vectorLength) {
        if (stride.is(1)) {
            int max = GlobalBuffer.vectorLength(buffer.stored());
            contiguous = true;
            ideal = Math.min(ideal, max);
            aligned = Math.min(aligned, vectorLength.applyAsInt(max));
        }
        return this;
    }

    VectorWidths dividing(Extent extent) {
        aligned = Long.lowestOneBit(aligned | extent.factor());
        return this;
    }

    VectorWidths atMost(long lanes) {
        return dividing(Extent.of(Long.highestOneBit(lanes)));
    }

    /** The lanes that there would be if everything were aligned. */
    int ideal() {
        return contiguous ? ideal : 1;
    }

    int lanes() {
        return contiguous ? (int) aligned : 1;
    }

    /** The chunks that move as much as some 16-byte accesses, as far as code of some cost can be repeated. */
    int unroll(long accesses, long cost) {
        return copies(cost, (int) Math.min(MAX_UNROLLED, accesses * Math.min(4, ideal() / lanes())));
    }

    /** How often code of some cost can be repeated. */
    int copies(long cost, int max) {
        return Math.clamp(MAX_UNROLLED_COST / (cost * lanes()), 1, max);
    }
}
