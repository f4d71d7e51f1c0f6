package dev.hone.tuner.lowering;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.codegen.controlflow.EmittedKernel;
import dev.hone.codegen.schedule.gpu.GpuScheduler;
import dev.hone.codegen.simt.Launch;
import dev.hone.codegen.simt.Pipeline;
import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.simt.Address;
import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.simt.Register;
import dev.hone.frontend.source.Span;
import dev.hone.model.ElementType;
import dev.hone.model.Gpu;
import dev.hone.model.TensorType;
import dev.hone.tuner.Workshop;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** A pipeline's checked mode finds what a GPU would get wrong, in any of its launches. */
class CpuPipelineTest {
    @Test
    void aMisalignedVectorInALaterLaunchFails() {
        Graph graph = Workshop.graph("func f(x: f32[256]) -> (f32[256], f32[256]) { return x + 1, x * 2 }");
        Pipeline sound = new GpuScheduler(graph, Gpu.SM_90).lower(Map.of());
        Launch last = sound.launches().getLast();
        List<Instruction> shifted = Instruction.rewrite(
                last.kernel().body(),
                each -> List.of(
                        each instanceof Instruction.Load(List<Register> results, Address address, Span origin)
                                ? new Instruction.Load(
                                        results,
                                        new Address(
                                                address.memory(),
                                                address.offset().plus(4)),
                                        origin)
                                : each));
        EmittedKernel checked = GpuWorkshop.checked(new Pipeline(
                sound.signature(),
                List.of(sound.launches().getFirst(), new Launch(last.kernel().withBody(shifted), last.arguments())),
                sound.temporaries()));
        int status = Workshop.run(graph, checked.code(), Workshop.tensor(TensorType.of(ElementType.F32, 256), _ -> 1))
                .status();
        assertThat(checked.checks().get(status - 1).message())
                .startsWith("misaligned")
                .contains("reads 16 bytes");
    }
}
