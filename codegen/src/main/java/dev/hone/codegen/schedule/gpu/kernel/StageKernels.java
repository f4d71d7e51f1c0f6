package dev.hone.codegen.schedule.gpu.kernel;

/** A stage with its choices made. */
public interface StageKernels {
    /** Adds the launches that fill the context's output. */
    void emit(GpuStageContext context);
}
