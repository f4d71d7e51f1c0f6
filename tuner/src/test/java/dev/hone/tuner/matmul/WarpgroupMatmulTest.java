package dev.hone.tuner.matmul;

import static dev.hone.tuner.matmul.GpuMatmulTest.configuration;
import static dev.hone.tuner.matmul.GpuMatmulTest.matmul;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hone.codegen.fusion.Fusion;
import dev.hone.codegen.schedule.gpu.GpuScheduler;
import dev.hone.codegen.simt.Launch;
import dev.hone.codegen.simt.Pipeline;
import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.simt.Intrinsic;
import dev.hone.model.Gpu;
import dev.hone.model.GpuCode;
import dev.hone.model.GpuDevice;
import dev.hone.tuner.Workshop;
import dev.hone.tuner.lowering.GpuWorkshop;
import dev.hone.tuner.lowering.RangedCase;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Matmuls with {@code wgmma} and the TMA give the reference's result in checked mode, which catches their races. */
class WarpgroupMatmulTest {
    private static Stream<Intrinsic> calls(Pipeline pipeline) {
        return pipeline.launches().stream()
                .flatMap(launch -> launch.kernel().all(Instruction.Call.class))
                .map(Instruction.Call::intrinsic);
    }

    private static Pipeline lower(String source, Gpu gpu, String settings) {
        return new GpuScheduler(Workshop.graph(source), gpu)
                .lower(configuration("stream=false wgmma=true " + settings));
    }

    /** The left operand is cast, and so passes through registers. The right one spans two panels. */
    @Test
    void copiesFeedWarpgroups() {
        Pipeline pipeline = GpuWorkshop.assertRight(
                "func f(a: f32[70, 328], b: f16[328, 72]) -> f16[70, 72] { return matmul(cast(a, dtype=f16), b) }",
                Gpu.SM_90,
                configuration("wgmma=true rows=128 columns=128 stages=4 split=1"));
        assertThat(calls(pipeline)).contains(Intrinsic.WGMMA_F16, Intrinsic.COPY_ASYNC);
    }

    /** There are more tiles than blocks, and more steps than slots. */
    @Test
    void aBlockTakesSeveralTilesFromTheTma() {
        Pipeline pipeline = GpuWorkshop.assertRight(
                """
                func f(a: bf16[3, 2, 72, 8], b: bf16[2, 3, 9, 72], c: bf16[9]) -> bf16[3, 2, 8, 9] {
                    var sums = matmul(transpose(a, perm=[0, 1, 3, 2]), transpose(b, perm=[1, 0, 3, 2]))
                    return sums + broadcast(broadcast(broadcast(c, 0, 8), 0, 2), 0, 3)
                }""", Gpu.SM_90, configuration("stream=false wgmma=true stages=3 split=1 blocks=2"));
        assertThat(calls(pipeline)).contains(Intrinsic.WGMMA_BF16, Intrinsic.COPY_PANEL);
        assertThat(pipeline.launches().getFirst().kernel().geometry().blocks().fixed())
                .isEqualTo(2);
    }

    /** The second block of a cluster often has no rows, and the shortest K leaves a part empty. */
    @Test
    void theTmaServesRanges() {
        Pipeline pipeline = RangedCase.of(
                        "func f(a: bf16[2, T, U], b: bf16[U, 72]) -> bf16[T, 72] { return matmul(a[1], b) }",
                        "T=1-200,U=8-264/8")
                .at(1, 264, 129, 8)
                .assertRightOnGpu(
                        Gpu.SM_90, configuration("wgmma=true rows=64 columns=128 stages=2 split=2 multicast=true"));
        assertThat(calls(pipeline)).contains(Intrinsic.COPY_PANEL, Intrinsic.SYNC_CLUSTER);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            SM_90  | 256 | 256   | COPY_PANEL           | COPY_ASYNC
            SM_90  | 256 | 260   | WGMMA_BF16           | COPY_PANEL
            SM_90  | 257 | 256   | MMA_16X8X16_BF16_F32 | WGMMA_BF16
            SM_90  | 256 | 65544 | MMA_16X8X16_BF16_F32 | WGMMA_BF16
            SM_100 | 256 | 256   | MMA_16X8X16_BF16_F32 | WGMMA_BF16
            """)
    void eachMethodGivesWayWhereItsConditionsFail(Gpu gpu, int columns, int depth, Intrinsic used, Intrinsic unused) {
        assertThat(calls(lower(matmul("bf16", 256, columns, depth), gpu, "")))
                .contains(used)
                .doesNotContain(unused);
    }

    @Test
    void aLaterCardThatIsTunedAsSm90GetsCodeThatItRuns() {
        GpuDevice later =
                new GpuDevice("b200", "", Gpu.SM_90, "sm_100, 148 multiprocessors", Gpu.SM_90.sharedBytes(), 0);
        GpuScheduler scheduler = new GpuScheduler(Fusion.of(Workshop.graph(matmul("bf16", 4096, 4096, 4096))), later);
        assertThat(((GpuCode) scheduler.emit(configuration("wgmma=true")).code()).exact())
                .isFalse();
    }

    /** Each fault takes every call of one intrinsic away. */
    @ParameterizedTest
    @CsvSource({"AWAIT_PHASE, ''", "AWAIT_WGMMA, ''", "ARRIVE, never ends"})
    void checkedModeCatchesAMissingCall(Intrinsic dropped, String report) {
        String source = matmul("bf16", 16, 16, 192);
        Pipeline sound = lower(source, Gpu.SM_90, "stages=2 split=1");
        Launch launch = sound.launches().getFirst();
        Launch faulty = new Launch(
                launch.kernel()
                        .rewrite(each -> each instanceof Instruction.Call call && call.intrinsic() == dropped
                                ? passedOn(call)
                                : List.of(each)),
                launch.arguments());
        Pipeline pipeline = new Pipeline(sound.signature(), List.of(faulty), sound.temporaries());
        assertThatThrownBy(() -> GpuWorkshop.assertRight(Workshop.graph(source), pipeline, Gpu.SM_90, source))
                .isInstanceOf(AssertionError.class)
                .hasMessageContaining(report);
    }

    private static List<Instruction> passedOn(Instruction.Call call) {
        return call.results().stream()
                .<Instruction>map(result -> new Instruction.Declare(
                        result, call.operands().get(call.results().indexOf(result))))
                .toList();
    }
}
