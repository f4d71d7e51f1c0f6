package dev.hone.codegen.schedule;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.codegen.fusion.Fusion;
import dev.hone.codegen.profile.ProfiledKernel;
import dev.hone.codegen.profile.StageLabels;
import dev.hone.codegen.schedule.cpu.CpuScheduler;
import dev.hone.codegen.schedule.gpu.GpuScheduler;
import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.source.Source;
import dev.hone.frontend.tensor.TensorFile;
import dev.hone.model.CpuDevice;
import dev.hone.model.Gpu;
import dev.hone.model.GpuCode;
import dev.hone.model.StageProfile;
import dev.hone.model.StageTimes;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Source in, the rows of its profile out. */
class ProfiledKernelTest {
    private static final CpuDevice CPU =
            new CpuDevice("test", "", "native", List.of("sse2", "avx512f"), 512, 32, 32 << 10, 1 << 20);

    private static final String LAYERS = """
            func gelu(M: constexpr, N: constexpr, x: f32[M, N]) -> f32[M, N] {
                var half = 0.5
                return half * x * (1 + erf(x * 0.7071))
            }
            func norm(x: f32[16, 512]) -> f32[16, 512] {
                var scale = rsqrt(mean(x * x, axis=1))
                return x * broadcast(scale, 1, 512)
            }
            func layer(x: f32[16, 512], w: f32[512, 512]) -> f32[16, 512] {
                var y = matmul(norm(x),
                               w)
                return gelu(y)
            }
            func f(x: f32[16, 512], w: f32[2, 512, 512]) -> f32[16, 512] {
                var y = layer(x, w[0])
                return layer(y, w[1])
            }""";

    private static final String LOOP = """
            func f(cache: f32[64, 512], row: f32[512], at: i64, n: i64) -> (f32[64, 512], f32[512]) {
                var updated = cache
                updated[at] = row
                var y = row
                for i in 0..n {
                    y = y / sum(exp(y))
                }
                return updated, y
            }""";

    private static Graph graph(String source) {
        return TensorFile.parse(new Source("test.tensor", source)).specialize("f", Map.of());
    }

    private static Scheduler<?, ?> onCpu(String source) {
        return new CpuScheduler(graph(source), CPU, 1);
    }

    private static Scheduler<?, ?> onGpu(String source) {
        return new GpuScheduler(graph(source), Gpu.SM_90);
    }

    /** As if each timer took 10 ns in 7 runs. */
    private static List<StageProfile> profile(ProfiledKernel kernel) {
        return kernel.profile(new StageTimes(
                1, Collections.nCopies(kernel.timers(), 10.0), Collections.nCopies(kernel.timers(), 7.0)));
    }

    private static List<String> rows(ProfiledKernel kernel) {
        return profile(kernel).stream()
                .map(row -> row.label()
                        + (row.label().callLines().isEmpty()
                                ? ""
                                : " from " + row.label().callLinesText())
                        + (row.runs() == 1 ? "" : " x" + (long) row.runs())
                        + row.unscheduled()
                                .map(why -> " [" + why.phrase() + "]")
                                .orElse(""))
                .toList();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            f32[32, 64] | relu(matmul(a, w) + a)                  | matmul 32x64x64 + add + relu
            f32[32]     | sum(a * a, axis=1)                      | multiply + sum of each row
            f32[64]     | max(a, axis=0)                          | max of each column
            f32         | min(abs(a))                             | abs + min of all
            f32[32, 64] | matmul(matmul(a, w), w)                 | 2 times matmul 32x64x64
            f32[64, 32] | transpose(a)                            | transpose
            f32[64, 32] | exp(transpose(a))                       | exp
            f16[32, 64] | cast(a, dtype=f16)                      | cast
            f32[32, 64] | a                                       | copy of a
            f32[32, 64] | -tanh(a + 1) * abs(a - 2) / sqrt(a)     | tanh + sqrt + divide + 5 more
            """)
    void describesAStageInTheSourcesWords(String type, String result, String description) {
        ProfiledKernel kernel = onCpu(
                        "func f(a: f32[32, 64], w: f32[64, 64]) -> %s { return %s }".formatted(type, result))
                .profile(Map.of());
        assertThat(kernel.known().orElseThrow())
                .singleElement()
                .satisfies(row -> assertThat(row.label().description()).isEqualTo(description));
    }

    @Test
    void aStageHasTheLinesOfItsOperationsAndOfTheCallsThatLeadToThem() {
        assertThat(rows(onCpu(LAYERS).profile(Map.of())))
                .containsExactly(
                        "multiply + mean of each row + rsqrt in norm (line 6) from 10, 15",
                        "multiply + matmul 16x512x512 + gelu in layer (lines 3, 7, 10-11) from 12, 15",
                        "norm in layer (lines 6-7) from 10, 16",
                        "matmul 16x512x512 + gelu in layer (lines 3, 10-11) from 12, 16");
        Fusion unfused = Fusion.of(graph(LAYERS));
        assertThat(new StageLabels(unfused).of(unfused.stages().firstEntry().getKey()))
                .hasToString("multiply + mean of each row in norm (line 6)");
    }

    @Test
    void aBuiltinOfSeveralReductionsIsNamedWholeOrByItsParts() {
        Scheduler<?, ?> scheduler = onCpu("func f(x: f32[64, 512]) -> f32[64, 512] { return softmax(x, axis=1) }");
        assertThat(rows(scheduler.profile(Map.of()))).containsExactly("softmax (line 1)");
        assertThat(rows(scheduler.profile(Map.of("fuse.rows", "false"))))
                .startsWith(
                        "max of each row in softmax (line 1)",
                        "subtract + exp in softmax (line 1)",
                        "sum of each row in softmax (line 1)");
    }

    @Test
    void copiesAreMarkedAndStagesInLoopsAreCounted() {
        ProfiledKernel kernel = onCpu(LOOP).profile(Map.of("fuse.rows", "false"));
        assertThat(kernel.known()).isEmpty();
        assertThat(rows(kernel))
                .containsExactly(
                        "copy of cache (line 3) x7 [whole copy]",
                        "assignment (line 3)",
                        "copy of row (line 6) x7 [whole copy]",
                        "exp + sum of all (line 6) x7",
                        "divide (line 6) x7",
                        "copy of a variable (line 6) x7 [whole copy]",
                        "copy of a loop's result (line 6) [whole copy]");
    }

    @Test
    void aConcatenationIsACopyOnlyWhereMostOfItIsUnchanged() {
        String source = "func f(a: f32[63, 64], b: f32[1, 64]) -> f32[64, 64] { return concat(%s, %s, axis=0) }";
        assertThat(rows(onCpu(source.formatted("a", "exp(b)")).profile(Map.of())))
                .containsExactly("exp + concat (line 1) [whole copy]");
        assertThat(rows(onCpu(source.formatted("exp(a)", "b")).profile(Map.of())))
                .containsExactly("exp + concat (line 1)");
    }

    @Test
    void theUnscheduledConfigurationIsPlainThroughout() {
        String source = "func f(a: f32[512, 64]) -> f32[512] {\n var e = exp(a)\n return sum(e, axis=1) }";
        assertThat(rows(onCpu(source).profile(CpuScheduler.UNSCHEDULED)))
                .containsExactly("exp (line 2) [plain lowering]", "sum of each row (line 3) [plain lowering]");
        assertThat(rows(onGpu(source).profile(GpuScheduler.UNSCHEDULED)))
                .containsExactly("exp + sum of each row (lines 2-3) [plain lowering]");
    }

    @Test
    void scalarStepsHaveNoTimersOfTheirOwn() {
        ProfiledKernel kernel = onCpu("""
                func f(x: f32[64], n: i64) -> f32 {
                    var total = x[0]
                    for i in 0..n { total = total + x[i] }
                    return total
                }""").profile(Map.of());
        assertThat(rows(kernel)).containsExactly("loop of add (line 3)");
        assertThat(kernel.known().orElseThrow().getFirst().work()).isEmpty();
        assertThat(rows(onCpu("func f(a: f32) -> f32 { return exp(a) }").profile(Map.of())))
                .containsExactly("exp (line 1)");
    }

    @Test
    void workCountsWhatIsTouchedAndEachParameterOnce() {
        List<StageProfile> rows = profile(onCpu("""
                func f(w: f32[8, 512, 256], x: f32[4, 512], k: i64) -> (f32[4, 256], f32[4]) {
                    return matmul(x, w[1]) + 1, sum(x, axis=1)
                }""").profile(Map.of()));
        long matmul = 4 * (512 * 256 + 4 * 512 + 4 * 256);
        assertThat(rows)
                .map(row -> row.work().orElseThrow())
                .containsExactly(
                        new StageProfile.Work(2 * 4 * 512 * 256 + 4 * 256, matmul, matmul, false),
                        new StageProfile.Work(4 * 512, 4 * (4 * 512 + 4), 4 * 4, false));
    }

    @Test
    void aCpusTimersLeaveEachStagesCodeAsItIs() {
        Scheduler<?, ?> scheduler = onCpu(LAYERS);
        Map<String, String> configuration = Map.of("fuse.epilogues", "false");
        String ordinary = scheduler.emit(configuration).code().mlir();
        assertThat(ordinary).doesNotContain("clock");
        assertThat(scheduler.profile(configuration).emitted().code().mlir())
                .contains(ordinary.substring(0, ordinary.indexOf("llvm.func internal @kernel_body")));
    }

    @ParameterizedTest
    @ValueSource(ints = {40, 200})
    void aGpusRowsShareOutTheOrdinaryLaunches(int layers) {
        Scheduler<?, ?> scheduler = onGpu("""
                func f(x: f32[256, 256], s: f32[8], c: bool) -> f32[256, 256] {
                    var y = exp(x) * (sum(s) + max(s))
                    for i in 0..%d { y = matmul(y, x) }
                    if c { y = tanh(y) }
                    return y
                }""".formatted(layers));
        ProfiledKernel kernel = scheduler.profile(Map.of());
        GpuCode code = (GpuCode) scheduler.emit(Map.of()).code();
        assertThat(kernel.emitted().code()).isEqualTo(code);
        assertThat(kernel.timers()).isEqualTo(code.launches().size());
        assertThat(rows(kernel))
                .containsExactly(
                        "sum of all + max of all + add (line 2)",
                        "exp + multiply (line 2)",
                        "matmul 256x256x256 (line 3) x" + layers,
                        "copy of a variable (line 3) x" + layers + " [whole copy]",
                        "tanh (line 4)",
                        "copy of a variable (line 4) [whole copy]",
                        "copy of a variable (line 4) [whole copy]");
        // An arm's launches are made whether it is taken or not.
        assertThat(profile(kernel))
                .filteredOn(row -> row.label().description().equals("tanh"))
                .singleElement()
                .satisfies(row -> assertThat(row.work()).isEmpty());
    }
}
