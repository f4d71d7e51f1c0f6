package dev.hone.codegen.schedule.gpu.matmul;

import dev.hone.codegen.schedule.gpu.kernel.KernelBuilder;
import dev.hone.frontend.simt.Memory;
import dev.hone.model.ElementType;
import dev.hone.model.Gpu;
import dev.hone.model.TensorMap;

/**
 * What multiplies the tiles.
 *
 * @param element the type in which they lie in shared memory
 */
record MatmulUnit(Kind kind, ElementType element) {
    enum Kind {
        SCALAR,
        MMA,
        WGMMA,
        MFMA
    }

    static MatmulUnit scalar(ElementType product) {
        return new MatmulUnit(Kind.SCALAR, MatmulAccumulators.typeFor(product));
    }

    static MatmulUnit matrix(Gpu gpu, ElementType half) {
        return switch (gpu.matrixShape()) {
            case M16N8K16 -> new MatmulUnit(Kind.MMA, half);
            case M16N16K16 -> new MatmulUnit(Kind.MFMA, half);
        };
    }

    WarpMatmul core(KernelBuilder kernel, WarpTile warp, Memory shared) {
        return switch (kind) {
            case SCALAR -> new ScalarWarpMatmul(kernel, warp, element);
            case MMA -> new MmaWarpMatmul(kernel, warp, element);
            case WGMMA -> new WarpgroupMatmul(kernel, warp, shared);
            case MFMA -> new MfmaWarpMatmul(kernel, warp, element);
        };
    }

    ElementType sum() {
        return MatmulAccumulators.typeFor(element);
    }

    long minK() {
        return switch (kind) {
            case SCALAR -> 4;
            case MMA -> 16;
            case WGMMA -> TensorMap.PANEL;
            case MFMA -> MfmaWarpMatmul.STEP;
        };
    }

    /** The slots that it may be reading when a block passes its barrier. */
    int busySlots() {
        return kind == Kind.WGMMA ? 2 : 1;
    }

    /** Whether it reads an operand from lines that run along K. */
    boolean readsAlongK(MatmulOperand operand) {
        return switch (kind) {
            case SCALAR -> false;
            case MMA, WGMMA -> operand.alongK();
            case MFMA -> true;
        };
    }

    /** The bytes by which rows of sums must shift against the banks, for lanes that write them together. */
    long sumPadding() {
        return kind == Kind.MMA || kind == Kind.WGMMA ? 2 * SharedTile.CHUNK : SharedTile.CHUNK;
    }
}
