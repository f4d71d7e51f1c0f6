package dev.hone.codegen.schedule.gpu.matmul;

import dev.hone.codegen.ir.Stage;
import dev.hone.codegen.schedule.Choices;
import dev.hone.codegen.schedule.gpu.kernel.GpuOptions;
import dev.hone.codegen.schedule.gpu.kernel.GpuStageContext;
import dev.hone.codegen.schedule.gpu.kernel.StageKernels;
import java.util.Optional;

/** A product that has launches of its own: one, and a second if its depth is split. */
public final class MatmulKernels implements StageKernels {
    private final Stage.Matmul matmul;
    private final GpuOptions target;
    private final Choices choices;

    private MatmulKernels(Stage.Matmul matmul, GpuOptions target, Choices choices) {
        this.matmul = matmul;
        this.target = target;
        this.choices = choices;
    }

    public static StageKernels choose(Stage.Matmul matmul, GpuOptions target) {
        MatmulKernels kernels =
                new MatmulKernels(matmul, target, target.choices().forMatmul(matmul));
        // The knobs are settled for aligned buffers. Their values are fitted to the real ones when those are placed.
        kernels.plan(Optional.empty());
        return kernels;
    }

    @Override
    public void emit(GpuStageContext frame) {
        MatmulMethod method = plan(Optional.of(frame));
        ResultSink.Result result = new ResultSink.Result(matmul, frame.output());
        if (method.parts() == 1) {
            launch(frame, method, result);
            return;
        }
        frame.withTemporary(ResultSink.Parts.type(matmul, method.parts()), buffer -> {
            ResultSink.Parts parts = new ResultSink.Parts(matmul, buffer);
            launch(frame, method, parts);
            parts.addUp(frame, result);
        });
    }

    private MatmulMethod plan(Optional<GpuStageContext> frame) {
        return new MatmulPlanner(
                        MatmulOperands.of(matmul, new MatmulOperands.Sources(target.storage(), frame)),
                        target.gpu(),
                        target.maxSharedBytes(),
                        choices)
                .choose();
    }

    private static void launch(GpuStageContext frame, MatmulMethod method, ResultSink sink) {
        frame.launch(
                method.blocks(),
                (int) method.threads(),
                (kernel, block) -> method.write(new LaunchScope(frame, kernel, block), sink));
    }
}
