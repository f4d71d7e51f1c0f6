package dev.hone.codegen.schedule.gpu.matmul;

import dev.hone.codegen.schedule.gpu.kernel.Formulas;
import dev.hone.codegen.schedule.gpu.kernel.GpuStageContext;
import dev.hone.codegen.schedule.gpu.kernel.KernelBuilder;
import dev.hone.frontend.simt.Term;

/** One launch as it is written, and the index of its block. */
record LaunchScope(GpuStageContext context, KernelBuilder kernel, Term block) {
    Formulas formulas() {
        return context.formulas(kernel);
    }
}
