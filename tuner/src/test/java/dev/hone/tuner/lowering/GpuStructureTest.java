package dev.hone.tuner.lowering;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hone.codegen.schedule.gpu.GpuScheduler;
import dev.hone.codegen.simt.Pipeline;
import dev.hone.codegen.simt.gpu.GpuEmitter;
import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.simt.Intrinsic;
import dev.hone.frontend.simt.Memory;
import dev.hone.frontend.simt.SimtKernel;
import dev.hone.frontend.simt.Term;
import dev.hone.frontend.source.CompileException;
import dev.hone.model.Gpu;
import dev.hone.model.GpuCode;
import dev.hone.model.GpuLaunch;
import dev.hone.node.toolchain.ToolFailure;
import dev.hone.tuner.Workshop;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What the default schedules of large problems are made of. Nothing here runs. */
class GpuStructureTest {
    private static final String SOFTMAX = """
            func f(x: T[R, C]) -> T[R, C] {
                var e = exp(x - broadcast(max(x, axis=1), 1, C))
                return e / broadcast(sum(e, axis=1), 1, C)
            }""";

    private static final String LAYER_NORM = """
            func f(x: T[R, C], gain: T[C]) -> T[R, C] {
                var centred = x - broadcast(mean(x, axis=1), 1, C)
                return centred * broadcast(rsqrt(mean(centred * centred, axis=1) + 1e-5), 1, C) * broadcast(gain, 0, R)
            }""";

    @ParameterizedTest
    @ValueSource(strings = {"f32", "bf16", "f64", "i8"})
    void anElementwiseChainIsOneLaunchOfWholeVectors(String type) {
        Pipeline pipeline =
                lower("func f(x: T[R, C], y: T[R, C]) -> T[R, C] { return max(x * y + 1, x) }", type, 4096, 4096);
        assertThat(pipeline.launches()).hasSize(1);
        assertThat(accessBytes(first(pipeline), Memory.Space.GLOBAL)).containsOnly(16L);
    }

    @ParameterizedTest
    @CsvSource({"f32, 16384, 1000", "f32, 16384, 768", "bf16, 4096, 8192", "f32, 1, 4096", "f32, 512, 32768"})
    void aSoftmaxOrANormIsOneLaunchThatReadsEachRowOnce(String type, long rows, long columns) {
        for (String source : List.of(SOFTMAX, LAYER_NORM)) {
            Pipeline pipeline = lower(source, type, rows, columns);
            assertThat(pipeline.launches()).hasSize(1);
            SimtKernel kernel = first(pipeline);
            assertThat(accessBytes(kernel, Memory.Space.GLOBAL)).containsOnly(16L);
            assertThat(shuffles(kernel)).isPositive();
            assertThat(kernel.allInstructions()).noneMatch(Instruction.For.class::isInstance);
            assertThat(kernel.allInstructions()
                            .filter(each -> each instanceof Instruction.Load load
                                    && load.address().memory().toString().equals("x")))
                    .hasSize((int) kernel.allInstructions()
                            .filter(each -> each instanceof Instruction.Store store
                                    && store.address().memory().space() == Memory.Space.GLOBAL)
                            .count());
        }
    }

    @Test
    void rowsTooLongForRegistersAreOneLaunchIfTheyFillTheDevice() {
        assertThat(lower(SOFTMAX, "f32", 1024, 131_072).launches()).hasSize(1);
        assertThat(lower(SOFTMAX, "f32", 4, 131_072).launches()).hasSizeGreaterThan(1);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            T { return sum(x) }            | 8192    | 8192
            T[R] { return max(x, axis=1) } | 3       | 16000000
            T[C] { return sum(x, axis=0) } | 65536   | 1024
            T[C] { return sum(x, axis=0) } | 4000000 | 12
            """)
    void fewResultsFillTheDeviceThroughASecondLaunch(String rest, long rows, long columns) {
        Pipeline pipeline = lower("func f(x: T[R, C]) -> " + rest, "f32", rows, columns);
        assertThat(pipeline.launches()).hasSize(2);
        assertThat(first(pipeline).geometry().blocks().fixed()).isGreaterThan(3L * Gpu.SM_90.multiprocessors());
        assertThat(accessBytes(first(pipeline), Memory.Space.GLOBAL)).contains(16L);
        assertThat(shuffles(pipeline.launches().getLast().kernel())).isPositive();
    }

    @ParameterizedTest
    @ValueSource(strings = {"f32", "bf16"})
    void aTransposeTurnsPaddedTiles(String type) {
        SimtKernel kernel = first(lower("func f(x: T[R, C]) -> T[C, R] { return transpose(x) }", type, 8192, 4096));
        assertThat(accessBytes(kernel, Memory.Space.GLOBAL)).containsOnly(16L);
        assertThat(GpuWorkshop.sharedBytes(kernel)).isEqualTo(64 * 65 * 4);
    }

    @Test
    void aLoopBecomesLaunchesOnlyIfItsBoundsAreConstant() {
        String source = "func f(x: T[R, C], n: i64) -> T[R, C] { var y = x; for i in 0..END { y = y * x }; return y }";
        assertThat(lower(source.replace("END", "70"), "f32", 1024, 1024).launches())
                .filteredOn(launch -> launch.kernel().geometry().blocks().fixed() > 1)
                .hasSizeGreaterThan(70);
        assertThat(lower(source.replace("END", "n"), "f32", 1024, 1024).launches())
                .filteredOn(launch -> launch.kernel().geometry().blocks().fixed() == 1)
                .hasSize(1);
    }

    @Test
    void theLayersOfALongLoopShareTheirCode() {
        Pipeline pipeline = lower("""
        func f(x: T[R, C], w: T[100, C, C]) -> T[R, C] {
            var y = x
            for layer in 0..100 { y = relu(matmul(y, w[layer])) + matmul(x, w[99 - layer]) }
            return y
        }""", "f32", 512, 512);
        List<GpuLaunch> launches =
                ((GpuCode) GpuEmitter.emit(pipeline, Gpu.SM_90).code()).launches();
        assertThat(launches).filteredOn(launch -> launch.sharedBytes() > 0).hasSize(200);
        assertThat(launches.stream().map(GpuLaunch::function).distinct()).hasSizeLessThan(10);
    }

    @ParameterizedTest
    @EnumSource(Gpu.class)
    void theLargestTensorsFitAGrid(Gpu gpu) {
        Graph graph = Workshop.graph("""
                func f(x: i8[8388608, 8388608]) -> (i8[8388608, 8388608], i8, i8[8388608]) {
                    return transpose(x), sum(x), max(x, axis=0)
                }""");
        for (Map<String, String> configuration : List.of(Map.of("gpu.threads", "1024"), GpuScheduler.UNSCHEDULED)) {
            assertThat(new GpuScheduler(graph, gpu).lower(configuration).launches())
                    .allSatisfy(launch -> GpuWorkshop.assertFits(launch.kernel(), gpu));
        }
    }

    @ParameterizedTest
    @CsvSource({
        "SM_90, (ld|st)\\.global\\S*, .v4., shfl.sync.bfly, .local",
        "GFX942, global_(load|store)\\S*, dwordx4, ds_read, scratch_store"
    })
    void theMemoryBoundCasesOfTheSuiteCompileToWholeVectors(
            Gpu gpu, String access, String whole, String exchange, String spill) throws IOException, ToolFailure {
        String all = """
                func f(x: T, gain: f32[4096]) -> (T, T, T, T, f32[4096]) {
                    return softmax(x), layernorm(x, gain, gain), swiglu(x, x), transpose2d(x), column_sum(x)
                }""".replace("T", "f32[4096, 4096]");
        Graph graph = Workshop.graph(Files.readString(Path.of("../bench/suite/suite.tensor")) + all);
        String assembly = GpuWorkshop.assembly(new GpuScheduler(graph, gpu).lower(Map.of()), gpu);
        assertThat(Pattern.compile(access).matcher(assembly).results().map(MatchResult::group))
                .isNotEmpty()
                .allMatch(instruction -> instruction.contains(whole));
        assertThat(assembly).contains(exchange).doesNotContain(spill);
    }

    @Test
    void thePlainLoweringNeedsNothingOfADevice() {
        Graph graph = Workshop.graph(sized(SOFTMAX, "f32", 512, 4096));
        assertThat(new GpuScheduler(graph, Gpu.SM_90)
                        .lower(GpuScheduler.UNSCHEDULED)
                        .launches())
                .allSatisfy(launch -> {
                    assertThat(shuffles(launch.kernel())).isZero();
                    assertThat(accessBytes(launch.kernel(), Memory.Space.SHARED))
                            .isEmpty();
                    assertThat(accessBytes(launch.kernel(), Memory.Space.GLOBAL))
                            .containsOnly(4L);
                });
    }

    @Test
    void aPrintIsRefusedWhereItStands() {
        assertThatThrownBy(() -> lower("func f(x: T[R, C]) -> T {\n    print(x)\n    return sum(x)\n}", "f32", 2, 2))
                .isInstanceOf(CompileException.class)
                .hasMessageContaining("test.tensor:2:5: `print` cannot run on a GPU");
    }

    private static Pipeline lower(String source, String type, long rows, long columns) {
        return new GpuScheduler(Workshop.graph(sized(source, type, rows, columns)), Gpu.SM_90).lower(Map.of());
    }

    private static String sized(String source, String type, long rows, long columns) {
        return source.replace("T", type).replace("R", Long.toString(rows)).replace("C", Long.toString(columns));
    }

    private static SimtKernel first(Pipeline pipeline) {
        return pipeline.launches().getFirst().kernel();
    }

    private static long shuffles(SimtKernel kernel) {
        return kernel.allInstructions()
                .filter(each -> each instanceof Instruction.Call call && call.intrinsic() == Intrinsic.SHUFFLE_XOR)
                .count();
    }

    private static List<Long> accessBytes(SimtKernel kernel, Memory.Space space) {
        return kernel.allInstructions()
                .map(each -> each instanceof Instruction.Load load
                                && load.address().memory().space() == space
                        ? load.results()
                        : each instanceof Instruction.Store store
                                        && store.address().memory().space() == space
                                ? store.values()
                                : List.<Term>of())
                .filter(values -> !values.isEmpty())
                .map(values -> (long) values.size() * values.getFirst().type().bytes())
                .toList();
    }
}
