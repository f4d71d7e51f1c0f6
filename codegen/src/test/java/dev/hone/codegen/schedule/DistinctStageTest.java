package dev.hone.codegen.schedule;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.collect.Iterables;
import dev.hone.codegen.fusion.FusionPrinter;
import dev.hone.codegen.ir.Stage;
import dev.hone.codegen.schedule.cpu.CpuScheduler;
import dev.hone.codegen.schedule.gpu.GpuScheduler;
import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.source.Source;
import dev.hone.frontend.tensor.TensorFile;
import dev.hone.model.CpuDevice;
import dev.hone.model.Gpu;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class DistinctStageTest {
    private static final CpuDevice CPU =
            new CpuDevice("test", "", "native", List.of("sse2", "avx512f"), 512, 32, 32 << 10, 1 << 20);

    private static final String LAYER = """
            func layer(x: f32[32, 300], up: f32[300, 400], down: f32[400, 300]) -> f32[32, 300] {
                return erf(x + matmul(tanh(matmul(x, up)), down))
            }
            """;
    private static final String STACKED =
            LAYER + "func f(x: f32[32, 300], up: f32[L, 300, 400], down: f32[L, 400, 300]) -> f32[32, 300] {\n%s\n}";
    private static final String SOFTMAXES = """
            func soft(N: constexpr, x: f32[512, N]) -> f32[512, N] {
                var e = exp(x - broadcast(max(x, axis=1), 1, N))
                return e / broadcast(sum(e, axis=1), 1, N)
            }
            func f(x: f32[512, 300], y: f32[512, 200]) -> (f32[512, 300], f32[512, 200]) {
                return soft(300, x), soft(200, y)
            }""";

    private static Graph graph(String source) {
        return TensorFile.parse(new Source("test.tensor", source)).specialize("f", Map.of());
    }

    private static CpuScheduler onCpu(String source) {
        return new CpuScheduler(graph(source), CPU, 2);
    }

    private static List<DistinctStage> stacked(int layers, String body) {
        return onCpu(STACKED.replace("[L,", "[" + layers + ",").formatted(body)).distinctStages();
    }

    private static List<String> digests(List<DistinctStage> stages) {
        return stages.stream().map(DistinctStage::digest).toList();
    }

    @Test
    void aLayerHasTheSameStagesAloneUnrolledAndInALoop() {
        List<DistinctStage> one = stacked(1, "return layer(x, up[0], down[0])");
        List<DistinctStage> unrolled =
                stacked(3, "return layer(layer(layer(x, up[0], down[0]), up[1], down[1]), up[2], down[2])");
        assertThat(digests(one)).hasSize(2).doesNotHaveDuplicates();
        assertThat(digests(unrolled)).isEqualTo(digests(one));
        assertThat(unrolled).map(DistinctStage::calls).containsExactly(3.0, 3.0);
        assertThat(stacked(40, "var y = x\nfor i in 0..40 { y = layer(y, up[i], down[i]) }\nreturn y"))
                .filteredOn(stage -> stage.stage() instanceof Stage.Matmul)
                .allMatch(stage -> stage.calls() == 40)
                .map(DistinctStage::digest)
                .isEqualTo(digests(one));
    }

    @Test
    void aStageTakesOnlyTheWeightsOfOneLayer() {
        DistinctStage second = stacked(12, "return layer(x, up[7], down[7])").getLast();
        assertThat(second.graph().parameters())
                .map(parameter -> parameter.value().type().toString())
                .containsExactlyInAnyOrder("f32[32, 300]", "f32[32, 400]", "f32[400, 300]");
        assertThat(second.parameterBytes()).isEqualTo(4 * (32 * 300 + 400 * 300));
    }

    @Test
    void aStencilReadsOneTensor() {
        String source = """
                func f(x: f32[300, 300]) -> f32[298, 300] { return slice(x, 0, 0, 298) + slice(x, 0, 2, 298) }""";
        assertThat(Iterables.getOnlyElement(onCpu(source).distinctStages())
                        .graph()
                        .parameters())
                .hasSize(1);
    }

    @Test
    void anEditChangesOnlyItsOwnStage() {
        String source = STACKED.replace("[L,", "[1,").formatted("return layer(x, up[0], down[0])");
        List<String> before = digests(onCpu(source).distinctStages());
        List<String> after = digests(onCpu(source.replace("tanh", "sigmoid")).distinctStages());
        assertThat(after.getFirst()).isNotEqualTo(before.getFirst());
        assertThat(after.getLast()).isEqualTo(before.getLast());
    }

    @Test
    void aStageIsFusedAndScheduledInItsFunctionAsItIsAlone() {
        for (boolean gpu : List.of(false, true)) {
            Scheduler<?, ?> whole = gpu ? new GpuScheduler(graph(SOFTMAXES), Gpu.SM_90) : onCpu(SOFTMAXES);
            Graph second = whole.distinctStages().getLast().graph();
            Scheduler<?, ?> alone = gpu ? new GpuScheduler(second, Gpu.SM_90) : new CpuScheduler(second, CPU, 2);
            Map<String, String> own = Map.of("fuse.rows", "false", "reduce.unroll", "3");
            Map<String, String> prefixed = Map.of("stage2.fuse.rows", "false", "stage2.reduce.unroll", "3");
            assertThat(whole.schedule(prefixed).stages())
                    .containsAllEntriesOf(alone.schedule(own).stages())
                    .hasSize(alone.schedule(own).stages().size() + 1);
            assertThat(FusionPrinter.print(whole.stages(prefixed)))
                    .containsOnlyOnce("row tiles")
                    .contains("f32[512, 300] = row tiles");
            assertThat(whole.emit(prefixed).code())
                    .isNotEqualTo(whole.emit(Scheduler.BY_STAGE).code());
        }
    }

    @Test
    void aKnobOfTheFunctionServesTheStagesThatHaveNoValueOfTheirOwn() {
        assertThat(onCpu(SOFTMAXES)
                        .schedule(Map.of("band.rows", "3", "stage1.band.rows", "5"))
                        .stages()
                        .values())
                .map(values -> values.get("band.rows"))
                .containsExactlyInAnyOrder("5", "3");
    }

    @Test
    void aMisspeltKnobOfAStageIsAnError() {
        assertThatThrownBy(() -> onCpu(SOFTMAXES).emit(Map.of("stage1.band.row", "5")))
                .hasMessageContaining("there is no knob `stage1.band.row`");
    }
}
