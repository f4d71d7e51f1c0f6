package dev.hone.codegen.reference;

import dev.hone.codegen.controlflow.KernelFrame;
import dev.hone.codegen.controlflow.Lowering;
import dev.hone.codegen.numerics.Buffer;
import dev.hone.frontend.graph.Operation;
import dev.hone.frontend.graph.Step;
import dev.hone.frontend.graph.Value;
import java.util.List;

/** The {@link LinalgLowering}, but a large matmul is a {@link TiledMatmul}. In plain loops, one that fills a GPU takes minutes. */
final class ParallelLowering implements Lowering {
    private static final double MIN_MULTIPLICATIONS = 1 << 22;

    private final Lowering plain = new LinalgLowering();

    @Override
    public List<Value> reads(Step.Define step) {
        return plain.reads(step);
    }

    @Override
    public void copy(KernelFrame frame, Buffer from, Buffer to) {
        plain.copy(frame, from, to);
    }

    @Override
    public void compute(KernelFrame frame, Step.Define step, Buffer output) {
        if (step.operation() instanceof Operation.Matmul matmul
                && (double) output.type().count() * (double) Rounding.terms(step) >= MIN_MULTIPLICATIONS) {
            TiledMatmul.emit(frame, frame.buffer(matmul.left()), frame.buffer(matmul.right()), output);
        } else {
            plain.compute(frame, step, output);
        }
    }
}
