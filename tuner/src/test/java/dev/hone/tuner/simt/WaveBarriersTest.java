package dev.hone.tuner.simt;

import static dev.hone.model.ElementType.I32;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hone.codegen.controlflow.EmittedKernel;
import dev.hone.codegen.simt.warp.Barriers;
import dev.hone.model.Gpu;
import dev.hone.model.TensorType;
import dev.hone.node.toolchain.GpuCompiler;
import dev.hone.node.toolchain.ToolFailure;
import dev.hone.tuner.Workshop;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A barrier counts whole waves, wherever they stand. */
class WaveBarriersTest {
    private static Sketch block(int threads) {
        return new Sketch(threads)
                .with("x", TensorType.of(I32, 4), index -> index + 2)
                .with("y", TensorType.of(I32, threads), _ -> 0)
                .add("box = al.make_shared((64,), al.i32)");
    }

    @Test
    void theFirstWaveWaitsForWhatTheSecondGives() {
        Sketch sketch = block(128).add("""
                if tid < 64:
                    al.syncthreads()
                    y[tid] = box[tid]
                else:
                    box[tid - 64] = tid + 1000
                    al.syncthreads()
                """);
        assertThat(sketch.run().all("y")).isEqualTo(Sketch.table(128, tid -> tid < 64 ? tid + 1064 : 0));
    }

    @Test
    void loopsOfDifferentShapesMeetThroughAHelperAndOutliveAWaveThatReturns() {
        Sketch sketch = block(192).add("""
                def meet():
                    al.syncthreads()
                wave = al.amdgpu.readfirstlane(tid // 64)
                if wave == 0:
                    total = 0
                    for step in al.range(x[1]):
                        meet()
                        total = total * 100 + al.shuffle_xor(box[tid], 33, 64)
                        meet()
                    meet()
                    y[tid] = total + box[tid]
                elif wave == 1:
                    half = 0
                    while True:
                        if half % 2 == 0:
                            box[tid - 64] = tid - 64 + half
                        if half == 6:
                            return
                        meet()
                        half += 1
                else:
                    meet()
                    y[tid] = box[tid - 128]
                """);
        assertThat(sketch.run().all("y"))
                .isEqualTo(Sketch.table(
                        192, tid -> tid < 64 ? (tid ^ 33) * 10101 + 204 + tid + 6 : Math.max(0, tid - 128)));
    }

    @Test
    void warpsRunApartInAKernelForNvidia() {
        Sketch sketch = block(64).add("""
                if tid < 32:
                    al.syncthreads()
                    y[tid] = al.nvvm.ldmatrix_m8n8_x1_b16(
                        al.subview(al.view(box, al.Tensor((16, 8), al.i16)), (tid % 8, 0), (8, 8), (1, 1)))
                else:
                    box[tid - 32] = tid
                    al.syncthreads()
                """);
        assertThat(sketch.run().all("y")).isEqualTo(Sketch.table(64, tid -> tid < 32 ? tid + 32 : 0));
    }

    @Test
    void aBarrierWaitsUntilThreadsThatReturnHaveDoneSo() {
        Launches launch = block(128).add("""
                if tid < 20:
                    al.syncthreads()
                    y[tid] = box[tid]
                elif tid < 40:
                    box[tid - 20] = tid
                    return
                """).launch();
        assertThat(Workshop.values(launch.run().getLast()))
                .isEqualTo(Sketch.table(128, tid -> tid < 20 ? tid + 20 : 0));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "if tid < 100:\n    al.syncthreads()\nelse:\n    al.syncthreads()",
                "if tid != 127:\n    al.syncthreads()\ny[tid] = 1",
                "for i in al.range(tid, 200, 128):\n    al.syncthreads()"
            })
    void aBarrierThatSplitsAWaveFailsTheRun(String statements) throws ToolFailure {
        Launches launch = block(128).add(statements).launch();
        assertThatThrownBy(launch::run)
                .hasMessageContaining("kernel.py:8:")
                .hasMessageContaining("only some of the 64 threads of a wave reach this barrier");
        assertThat(launch.fault().orElseThrow()).startsWith("8: barrier: thread ");
        assertThat(new GpuBatch(List.of(launch)).attempt().status())
                .as("the status on a GPU")
                .isEqualTo(1);
    }

    @Test
    void theCheckForASplitWaveCompilesForAmd() throws ToolFailure {
        Launches launch = block(128)
                .add("if x[tid % 4] > 0:\n    al.syncthreads()\ny[tid] = 1")
                .launch();
        EmittedKernel emitted = new GpuBatch(List.of(launch)).emit(Gpu.GFX942);
        assertThat(emitted.checks())
                .singleElement()
                .matches(check -> check.message().startsWith("barrier: "));
        assertThat(new GpuCompiler(Workshop.TOOLCHAIN, Gpu.GFX942).assembly(emitted.code()))
                .contains("global_atomic_cmpswap", "s_barrier");
    }

    @Test
    void barriersInDifferentArmsOrderOnlyWhatLiesOnTheirTwoSides() {
        Launches launch = block(128).add("""
                if tid < 64:
                    al.syncthreads()
                    y[tid] = box[tid]
                else:
                    al.syncthreads()
                    box[tid - 64] = tid
                """).launch();
        assertThat(launch.fault().orElseThrow()).startsWith("12: race: thread 64 ");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "if al.block_id(0) < x[0]:",
                "if tid < 128:",
                "for i in al.range(x[al.block_id(0)]):",
                "for i in al.range(tid, 512, 128):",
                "while box[0] > 0:",
                "if al.amdgpu.readfirstlane(x[1]) > 0:"
            })
    void aConditionThatTheWholeBlockSharesKeepsItTogether(String header) {
        assertThat(Barriers.areUniform(block(128)
                        .add(header + "\n    al.syncthreads()")
                        .launch()
                        .kernel()))
                .isTrue();
    }
}
