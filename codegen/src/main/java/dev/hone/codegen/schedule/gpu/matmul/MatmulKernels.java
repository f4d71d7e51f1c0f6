package dev.hone.codegen.schedule.gpu.matmul;

import dev.hone.codegen.ir.Stage;
import dev.hone.codegen.schedule.gpu.kernel.GpuOptions;
import dev.hone.codegen.schedule.gpu.kernel.GpuStageContext;
import dev.hone.codegen.schedule.gpu.kernel.StageKernels;

/** A product that has launches of its own: one, and a second if its depth is split. */
public final class MatmulKernels implements StageKernels {
    private final Stage.Matmul matmul;
    private final MatmulMethod method;

    public MatmulKernels(Stage.Matmul matmul, GpuOptions target) {
        this.matmul = matmul;
        MatmulOperands operands = MatmulOperands.of(matmul, target.storage());
        method = new MatmulPlanner(
                        operands,
                        target.gpu(),
                        target.maxSharedBytes(),
                        target.choices().forMatmul(matmul))
                .choose();
    }

    @Override
    public void emit(GpuStageContext frame) {
        ResultSink.Result result = new ResultSink.Result(matmul, frame.output());
        if (method.parts() == 1) {
            launch(frame, result);
            return;
        }
        frame.withTemporary(ResultSink.Parts.type(matmul, method.parts()), buffer -> {
            ResultSink.Parts parts = new ResultSink.Parts(matmul, buffer);
            launch(frame, parts);
            parts.addUp(frame, result);
        });
    }

    private void launch(GpuStageContext frame, ResultSink sink) {
        frame.launch(
                method.blocks(),
                (int) method.threads(),
                (kernel, block) -> method.write(new LaunchScope(frame, kernel, block), sink));
    }
}
