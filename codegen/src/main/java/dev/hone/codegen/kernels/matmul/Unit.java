package dev.hone.codegen.kernels.matmul;

import dev.hone.codegen.kernels.KernelBuilder;
import dev.hone.model.ElementType;
import dev.hone.model.Gpu;

/**
 * What multiplies the tiles.
 *
 * @param element the type in which they lie in shared memory
 */
record Unit(Kind kind, ElementType element) {
    enum Kind {
        SCALAR,
        MMA,
        MFMA
    }

    static Unit scalar(ElementType product) {
        return new Unit(Kind.SCALAR, Sums.typeFor(product));
    }

    static Unit matrix(Gpu gpu, ElementType half) {
        return switch (gpu.matrixShape()) {
            case M16N8K16 -> new Unit(Kind.MMA, half);
            case M16N16K16 -> new Unit(Kind.MFMA, half);
        };
    }

    Core core(KernelBuilder kernel, WarpTile warp) {
        return switch (kind) {
            case SCALAR -> new ScalarCore(kernel, warp, element);
            case MMA -> new MmaCore(kernel, warp, element);
            case MFMA -> new MfmaCore(kernel, warp, element);
        };
    }

    ElementType sum() {
        return Sums.typeFor(element);
    }

    long leastDepth() {
        return switch (kind) {
            case SCALAR -> 4;
            case MMA -> 16;
            case MFMA -> MfmaCore.STEP;
        };
    }

    /** Whether it reads an operand from lines that run along the depth. */
    boolean readsAlongDepth(Operand operand) {
        return switch (kind) {
            case SCALAR -> false;
            case MMA -> operand.alongDepth();
            case MFMA -> true;
        };
    }

    /** The bytes by which rows of sums must shift against the banks, for lanes that write them together. */
    long sumPadding() {
        return kind == Kind.MMA ? 2 * SharedTile.CHUNK : SharedTile.CHUNK;
    }
}
