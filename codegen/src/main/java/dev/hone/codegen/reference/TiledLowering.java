package dev.hone.codegen.reference;

import dev.hone.codegen.controlflow.KernelFrame;
import dev.hone.codegen.numerics.Buffer;
import dev.hone.frontend.graph.Operation;
import dev.hone.frontend.graph.Step;
import dev.hone.model.TensorType;
import java.util.List;

/** The {@link LinalgLowering}, but a large matmul is a {@link TiledMatmul}. In plain loops, one that fills a GPU takes minutes. */
final class TiledLowering extends LinalgLowering {
    private static final double MIN_MULTIPLICATIONS = 1 << 22;

    /** With fewer rows or columns, copying an operand's blocks costs what the tiles gain. */
    private static final int MIN_REUSE = 4;

    private final int threads;

    TiledLowering(int threads) {
        this.threads = threads;
    }

    /** Whether a step is a matmul that uses each element of its operands several times. */
    static boolean reusesOperands(Step.Define step) {
        TensorType type = step.result().type();
        return step.operation() instanceof Operation.Matmul
                && Math.min(type.size(type.rank() - 2), type.size(type.rank() - 1)) >= MIN_REUSE;
    }

    @Override
    public void compute(KernelFrame frame, Step.Define step, Buffer output) {
        if (step.operation() instanceof Operation.Matmul matmul
                && (threads > 1 || reusesOperands(step))
                && (double) output.type().count() * (double) Rounding.terms(step) >= MIN_MULTIPLICATIONS) {
            frame.outline(
                    reads(step),
                    List.of(output),
                    (inner, buffers) -> new TiledMatmul(
                                    inner.buffer(matmul.left()),
                                    inner.buffer(matmul.right()),
                                    buffers.getFirst(),
                                    inner.precision())
                            .emit(inner, threads));
        } else {
            super.compute(frame, step, output);
        }
    }
}
