package dev.hone.codegen.simt.gpu;

import dev.hone.codegen.controlflow.EmittedKernel;
import dev.hone.codegen.mlir.GpuModule;
import dev.hone.codegen.simt.Launch;
import dev.hone.codegen.simt.Pipeline;
import dev.hone.frontend.source.Diagnostic;
import dev.hone.model.Gpu;
import dev.hone.model.GpuCode;
import dev.hone.model.GpuLaunch;
import java.util.ArrayList;
import java.util.List;

/** Turns launches of SIMT kernels into one {@code gpu.module}, with a function for each. */
public final class GpuEmitter {
    private GpuEmitter() {}

    /**
     * Whether a device has the threads and the shared memory that the launches need is for its worker to say.
     *
     * @throws dev.hone.frontend.source.CompileException for a call that the architecture has no instruction for
     */
    public static EmittedKernel emit(Pipeline pipeline, Gpu gpu) {
        GpuModule module = new GpuModule();
        List<Diagnostic> checks = new ArrayList<>();
        List<GpuLaunch> launches = new ArrayList<>();
        for (Launch launch : pipeline.launches()) {
            launches.add(new LaunchEmitter(pipeline, launch, gpu).emit(module, checks));
        }
        long scratchBytes = checks.isEmpty() && pipeline.temporaries().isEmpty()
                ? 0
                : Pipeline.HEADER_BYTES + pipeline.temporaryBytes();
        return new EmittedKernel(
                new GpuCode(gpu, module.text(), scratchBytes, List.copyOf(launches)), List.copyOf(checks), List.of());
    }
}
