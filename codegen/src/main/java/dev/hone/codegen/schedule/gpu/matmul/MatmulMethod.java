package dev.hone.codegen.schedule.gpu.matmul;

import dev.hone.codegen.schedule.gpu.kernel.Formulas;
import dev.hone.codegen.schedule.gpu.kernel.GpuStageContext;
import dev.hone.codegen.schedule.gpu.kernel.StageKernels;
import dev.hone.frontend.simt.Term;
import dev.hone.model.Extent;

/** A way to compute a matmul in launches of its own: one for the sums, and a second if K is split. */
sealed interface MatmulMethod extends StageKernels permits Tiling, TmaTiling, SkinnyMatmul {
    MatmulOperands operands();

    /** Into how many parts it cuts K. Each has sums of its own. */
    long parts();

    Extent blocks();

    long threads();

    void write(Formulas formulas, Term block, ResultSink sink);

    @Override
    default void emit(GpuStageContext context) {
        ResultSink.Result result = new ResultSink.Result(operands().matmul(), context.output());
        if (parts() == 1) {
            launch(context, result);
            return;
        }
        context.withTemporary(ResultSink.Parts.type(result.matmul(), parts()), buffer -> {
            ResultSink.Parts parts = new ResultSink.Parts(result.matmul(), buffer);
            launch(context, parts);
            parts.addUp(context, result);
        });
    }

    private void launch(GpuStageContext context, ResultSink sink) {
        context.launch(blocks(), (int) threads(), (kernel, block) -> write(context.formulas(kernel), block, sink));
    }
}
