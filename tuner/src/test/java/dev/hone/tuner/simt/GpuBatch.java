package dev.hone.tuner.simt;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.codegen.controlflow.EmittedKernel;
import dev.hone.codegen.simt.Launch;
import dev.hone.codegen.simt.Pipeline;
import dev.hone.codegen.simt.gpu.GpuEmitter;
import dev.hone.model.Code;
import dev.hone.model.Gpu;
import dev.hone.model.Role;
import dev.hone.model.Signature;
import dev.hone.model.Tensor;
import dev.hone.node.toolchain.GpuCompiler;
import dev.hone.node.toolchain.ToolFailure;
import dev.hone.tuner.Workshop;
import dev.hone.tuner.driver.DriverDouble;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;

/** Launches as one pipeline, so that the toolchain starts once for them all. Those that name one tensor share it. */
final class GpuBatch {
    private final List<Tensor> tensors = new ArrayList<>();
    private final IdentityHashMap<Tensor, Integer> slots = new IdentityHashMap<>();
    private final Pipeline pipeline;

    GpuBatch(List<Launches> launches) {
        List<Launch> bound = launches.stream()
                .map(launch -> new Launch(
                        launch.kernel(),
                        launch.arguments().stream().map(this::argument).toList()))
                .toList();
        List<Signature.Parameter> parameters = tensors.stream()
                .map(tensor -> new Signature.Parameter(
                        "p" + slots.get(tensor), tensor.type(), tensor.type().isScalar() ? Role.IN : Role.INOUT))
                .toList();
        pipeline = new Pipeline(new Signature(parameters), bound, List.of());
    }

    private Launch.Argument argument(Tensor tensor) {
        if (slots.putIfAbsent(tensor, tensors.size()) == null) {
            tensors.add(tensor);
        }
        return Launch.Argument.of(slots.get(tensor), tensor.type());
    }

    Pipeline pipeline() {
        return pipeline;
    }

    EmittedKernel emit(Gpu gpu) {
        return GpuEmitter.emit(pipeline, gpu);
    }

    /** In the test double of the CUDA driver, which interprets the PTX. */
    Results attempt() throws ToolFailure {
        Code code = emit(Gpu.SM_90).code();
        String ptx = new GpuCompiler(Workshop.TOOLCHAIN, Gpu.SM_90).assembly(code);
        DriverDouble.Ran ran = DriverDouble.run(ptx, code, pipeline.signature(), tensors);
        IdentityHashMap<Tensor, Tensor> after = new IdentityHashMap<>();
        tensors.stream()
                .filter(tensor -> !tensor.type().isScalar())
                .forEach(tensor -> after.put(tensor, ran.outputs().get(after.size())));
        return new Results(ran.status(), after);
    }

    /** Likewise, and no check may fail. */
    Results run() throws ToolFailure {
        Results results = attempt();
        assertThat(results.status).as("the status").isZero();
        return results;
    }

    record Results(int status, IdentityHashMap<Tensor, Tensor> buffers) {
        Tensor after(Tensor argument) {
            return buffers.get(argument);
        }
    }
}
