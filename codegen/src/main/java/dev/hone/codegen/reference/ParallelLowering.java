package dev.hone.codegen.reference;

import dev.hone.codegen.controlflow.KernelFrame;
import dev.hone.codegen.numerics.Buffer;
import dev.hone.frontend.graph.Operation;
import dev.hone.frontend.graph.Step;

/** The {@link LinalgLowering}, but a large matmul is a {@link TiledMatmul}. In plain loops, one that fills a GPU takes minutes. */
final class ParallelLowering extends LinalgLowering {
    private static final double MIN_MULTIPLICATIONS = 1 << 22;

    @Override
    public void compute(KernelFrame frame, Step.Define step, Buffer output) {
        if (step.operation() instanceof Operation.Matmul matmul
                && (double) output.type().count() * (double) Rounding.terms(step) >= MIN_MULTIPLICATIONS) {
            new TiledMatmul(frame.buffer(matmul.left()), frame.buffer(matmul.right()), output, frame.precision())
                    .emit(frame);
        } else {
            super.compute(frame, step, output);
        }
    }
}
