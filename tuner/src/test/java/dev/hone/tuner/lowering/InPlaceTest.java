package dev.hone.tuner.lowering;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.codegen.controlflow.Signatures;
import dev.hone.codegen.schedule.cpu.CpuScheduler;
import dev.hone.codegen.schedule.gpu.GpuScheduler;
import dev.hone.frontend.graph.Graph;
import dev.hone.model.Code;
import dev.hone.model.ElementType;
import dev.hone.model.Gpu;
import dev.hone.model.Signature;
import dev.hone.model.Tensor;
import dev.hone.model.TensorType;
import dev.hone.node.toolchain.GpuCompiler;
import dev.hone.node.toolchain.ToolFailure;
import dev.hone.runner.Reply;
import dev.hone.tuner.Workshop;
import dev.hone.tuner.driver.DriverDouble;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Results that are written over parameters, against values worked out by hand. */
class InPlaceTest {
    private static final TensorType MATRIX = TensorType.of(ElementType.F32, 2, 2);

    @Test
    void aCallSeesOldAndNewValuesAsIfNothingWereOverwritten() throws ToolFailure {
        String source = """
                func f(over2: f32[2, 2], over0: f32[2, 2], over3: f32[2, 2], at: i64)
                        -> (f32[2, 2], f32[2, 2], f32[2, 2], f32[2, 2]) {
                    var t = over0
                    t[at] = over2[0]
                    return t, t - over0, transpose(over2), over3
                }""";
        assertThat(run(source, matrix(1), matrix(10), matrix(100), index(1))).allSatisfy(ran -> {
            assertThat(ran.status()).isZero();
            assertThat(ran.outputs())
                    .map(Workshop::values)
                    .containsExactly(
                            new double[] {1, 3, 2, 4},
                            new double[] {10, 20, 1, 2},
                            new double[] {100, 200, 300, 400},
                            new double[] {0, 0, -29, -38});
        });
    }

    @Test
    void nothingIsWrittenFromAFailedCheckOn() throws ToolFailure {
        String source = """
                func f(over0: f32[2, 2], over1: f32[2, 2], over2: f32[2, 2], at: i64)
                        -> (f32[2, 2], f32[2, 2], f32[2, 2]) {
                    var a, b = over0, over1
                    a[0] = 7
                    a[at] = 8
                    b[0] = 9
                    return a, b, over2 + 1
                }""";
        assertThat(run(source, matrix(1), matrix(10), matrix(100), index(2))).allSatisfy(ran -> {
            assertThat(ran.status()).isPositive();
            assertThat(ran.outputs())
                    .map(Workshop::values)
                    .containsExactly(
                            new double[] {7, 7, 3, 4}, new double[] {10, 20, 30, 40}, new double[] {100, 200, 300, 400
                            });
        });
    }

    /** 257 is no bf16, so the sum shows whether the row was rounded before it was read back. */
    @Test
    void aHalfIsRoundedOnlyByACastAndInTheResult() throws ToolFailure {
        String source = """
                func f(over0: bf16[2, 1], over1: bf16[2, 1]) -> (bf16[2, 1], bf16[2, 1], f32, f32) {
                    var a, b = over0, over1
                    a[0] = a[0] + 1
                    b[0] = cast(b[0] + 1, dtype=bf16)
                    return a, b, sum(cast(a, dtype=f32)), sum(cast(b, dtype=f32))
                }""";
        Tensor halves = Workshop.tensor(TensorType.of(ElementType.BF16, 2, 1), _ -> 256);
        assertThat(run(source, halves, halves))
                .allSatisfy(ran -> assertThat(ran.outputs())
                        .map(Workshop::values)
                        .containsExactly(
                                new double[] {256, 256}, new double[] {256, 256}, new double[] {513}, new double[] {512
                                }));
    }

    /** On a CPU with a schedule and without, and as PTX. */
    private static List<DriverDouble.Ran> run(String source, Tensor... inputs) throws ToolFailure {
        Graph graph = Workshop.graph(source);
        Signature signature = Signatures.of(graph);
        List<DriverDouble.Ran> runs = new ArrayList<>();
        for (Map<String, String> configuration : List.of(Map.<String, String>of(), CpuScheduler.UNSCHEDULED)) {
            Code code =
                    new CpuScheduler(graph, Workshop.CPU, 2).emit(configuration).code();
            Reply.Ran ran = (Reply.Ran) Workshop.MACHINE.attempt(code, signature, List.of(inputs), List.of(), _ -> {});
            runs.add(new DriverDouble.Ran(ran.outputs(), ran.status()));
        }
        Code code = new GpuScheduler(graph, Gpu.SM_90).emit(Map.of()).code();
        runs.add(DriverDouble.run(
                new GpuCompiler(Workshop.TOOLCHAIN, Gpu.SM_90).assembly(code), code, signature, List.of(inputs)));
        return runs;
    }

    private static Tensor matrix(double unit) {
        return Workshop.tensor(MATRIX, index -> unit * (double) (index + 1));
    }

    private static Tensor index(long value) {
        return Workshop.tensor(TensorType.of(ElementType.I64), _ -> (double) value);
    }
}
