package dev.hone.codegen.schedule.gpu.matmul;

import dev.hone.codegen.ir.Stage;
import dev.hone.codegen.schedule.gpu.kernel.GpuOptions;
import dev.hone.codegen.schedule.gpu.kernel.GpuStageContext;
import dev.hone.codegen.schedule.gpu.kernel.StageKernels;

/** A matmul that has launches of its own: one, and a second if its K is split. */
public final class MatmulKernels implements StageKernels {
    private final Stage.Matmul matmul;
    private final MatmulMethod method;

    public MatmulKernels(Stage.Matmul matmul, GpuOptions options) {
        this.matmul = matmul;
        MatmulOperands operands = MatmulOperands.of(matmul, options.storage());
        method = new MatmulPlanner(
                        operands,
                        options.gpu(),
                        options.maxSharedBytes(),
                        options.choices().forMatmul(matmul))
                .choose();
    }

    @Override
    public void emit(GpuStageContext context) {
        ResultSink.Result result = new ResultSink.Result(matmul, context.output());
        if (method.parts() == 1) {
            launch(context, result);
            return;
        }
        context.withTemporary(ResultSink.Parts.type(matmul, method.parts()), buffer -> {
            ResultSink.Parts parts = new ResultSink.Parts(matmul, buffer);
            launch(context, parts);
            parts.addUp(context, result);
        });
    }

    private void launch(GpuStageContext context, ResultSink sink) {
        context.launch(
                method.blocks(),
                (int) method.threads(),
                (kernel, block) -> method.write(new LaunchScope(context, kernel, block), sink));
    }
}
