package dev.hone.tuner.lowering;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.frontend.graph.Graph;
import dev.hone.model.CpuCode;
import dev.hone.model.ElementType;
import dev.hone.model.Gpu;
import dev.hone.model.GpuDevice;
import dev.hone.model.Reference;
import dev.hone.model.Tensor;
import dev.hone.model.TensorType;
import dev.hone.tuner.Workshop;
import dev.hone.tuner.program.TensorProgram;
import java.util.List;
import org.junit.jupiter.api.Test;

class BandedLoweringTest {
    /** There are more bands than threads, a short one ends each batch, and the sums in f64 are compensated. */
    @Test
    void aGpusReferenceHasThreadsAndTheSameBitsAsACpus() {
        Graph graph = Workshop.graph("""
                func f(a: f64[3, 67, 130], b: f64[3, 130, 171]) -> (f64[3, 67, 171], f32[3, 67, 171]) {
                    return matmul(a, b), matmul(cast(a, dtype=f32), cast(b, dtype=f32))
                }""");
        TensorProgram program = new TensorProgram(graph);
        Reference plain = (Reference) program.ownOracle(Workshop.TARGET.device());
        Reference banded = (Reference) program.ownOracle(GpuDevice.anyOf(Gpu.SM_90));
        assertThat(((CpuCode) plain.wide()).usesThreads()).isFalse();
        assertThat(List.of(banded.wide(), banded.plain())).allMatch(code -> ((CpuCode) code).usesThreads());
        assertThat(results(program, banded)).containsExactlyElementsOf(results(program, plain));
    }

    private static List<byte[]> results(TensorProgram program, Reference reference) {
        List<TensorType> inputs = program.signature().inputs();
        TensorType result = program.signature().outputs().getFirst();
        List<Tensor> arguments = List.of(
                Workshop.tensor(inputs.get(0), index -> Math.sin((double) index)),
                Workshop.tensor(inputs.get(1), index -> Math.cos((double) index)),
                Workshop.tensor(TensorType.of(ElementType.I64), _ -> 0));
        return Workshop.MACHINE
                .run(reference.wide(), arguments, List.of(result, result), List.of(), _ -> {})
                .outputs()
                .stream()
                .map(Tensor::bytes)
                .toList();
    }
}
