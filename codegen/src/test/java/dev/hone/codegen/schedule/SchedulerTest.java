package dev.hone.codegen.schedule;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.base.Splitter;
import com.google.common.collect.Maps;
import dev.hone.codegen.controlflow.EmittedKernel;
import dev.hone.codegen.schedule.cpu.CpuScheduler;
import dev.hone.codegen.schedule.gpu.GpuScheduler;
import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.source.Source;
import dev.hone.frontend.tensor.TensorFile;
import dev.hone.model.CpuDevice;
import dev.hone.model.Gpu;
import dev.hone.model.HoneException;
import dev.hone.testing.Seeds;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SchedulerTest {

    private static final CpuDevice CPU =
            new CpuDevice("test", "", "native", List.of("sse2", "avx512f", "avx512_bf16"), 512, 32, 32 << 10, 1 << 20);

    private static final String MATVEC =
            "func f(a: f32[64, 256], b: f32[256, 1]) -> f32[64, 1] { return matmul(a, b) }";
    private static final String SOFTMAX = """
            func f(x: f32[512, 300]) -> f32[512, 300] {
                var e = exp(x - broadcast(max(x, axis=1), 1, 300))
                return e / broadcast(sum(e, axis=1), 1, 300)
            }""";
    /** Four kinds of matmul, the largest first. */
    private static final String MATMULS = """
            func f(a: f32[64, 96], b: f32[96, 96], c: f32[96, 80], d: f32[96, 64], e: f32[96, 48])
                    -> (f32[64, 96], f32[64, 80], f32[64, 64], f32[64, 48]) {
                return matmul(a, b), matmul(a, c), matmul(a, d), matmul(a, e)
            }""";

    private static Graph graph(String source) {
        return TensorFile.parse(new Source("test.tensor", source)).specialize("f", Map.of());
    }

    private static Scheduler<?, EmittedKernel> onCpu(String source) {
        return new CpuScheduler(graph(source), CPU, 4);
    }

    private static Scheduler<?, ?> onGpu(String source) {
        return new GpuScheduler(graph(source), Gpu.SM_90);
    }

    private static Map<String, String> settings(String text) {
        return Splitter.on(' ').omitEmptyStrings().withKeyValueSeparator('=').split(text);
    }

    private static Map<String, Map<String, String>> conditions(ScheduleSpace space) {
        return Maps.transformValues(Maps.uniqueIndex(space.knobs(), Tunable::name), Tunable::activeWhen);
    }

    private static String mlir(ScheduleSpace space, Map<String, String> configuration) {
        return space.emit(configuration).code().mlir();
    }

    @Test
    void bothFormsOfASkinnyMatmulOfferTheirKnobs() {
        assertThat(conditions(onCpu(MATVEC)))
                .containsEntry("matmul.dots", Map.of())
                .containsEntry("matmul.dot_tile", settings("matmul.dots=true"))
                .containsEntry("matmul.tile", settings("matmul.dots=false"))
                .containsEntry("matmul.split", Map.of());
        assertThat(conditions(onGpu(MATVEC.replace("f32", "bf16"))))
                .containsEntry("matmul.lanes", settings("matmul.stream=true"))
                .containsEntry("matmul.rows", settings("matmul.stream=false"))
                .containsEntry("matmul.stages", settings("matmul.stream=false matmul.async=true"))
                .containsEntry(
                        "matmul.swizzle", settings("matmul.stream=false matmul.matrix_cores=true matmul.wgmma=false"));
        assertThat(conditions(onGpu("func f(a: bf16[8, 64], b: bf16[64, 64]) -> bf16[8, 64] { return matmul(a, b) }")))
                .containsEntry(
                        "matmul.tma", settings("matmul.stream=false matmul.matrix_cores=true matmul.wgmma=true"));
    }

    @Test
    void theKnobsOfFusedRowsNeedThatFusion() {
        assertThat(conditions(onCpu(SOFTMAX)))
                .containsEntry("band.rows", settings("fuse.rows=true"))
                .containsEntry("reduce.unroll", Map.of());
        assertThat(conditions(onGpu(SOFTMAX))).containsEntry("rows.unroll", settings("fuse.rows=true"));
    }

    @Test
    void aKnobIsAlwaysActiveOnceOneOfItsStagesHasNoOtherForm() {
        assertThat(conditions(onCpu("""
                        func f(a: f32[2, 64], w: f32[64, 64]) -> (f32[2, 64], f32[2, 64]) {
                            return matmul(a, transpose(w)), matmul(a, w)
                        }""")))
                .containsEntry("matmul.dot_tile", settings("matmul.dots=true"))
                .containsEntry("matmul.tile", Map.of());
    }

    /** S is small, M, K and N are any size, T is a type, and R is that of T's products. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                "func f(a: T[S, K], b: T[N, K], c: R[S, N]) -> R[S, N] { return matmul(a, transpose(b)) + c }",
                """
                func f(a: T[S, K], c: T[M, K], b: T[N, K], d: T[K, N]) -> (R[S, N], R[M, N], R[S, N]) {
                    return matmul(a, transpose(b)), matmul(c, transpose(b)), matmul(a, d)
                }""",
                """
                func f(a: T[M, K], b: T[S, K], c: T[K, N]) -> (R[M], R[S, N]) {
                    return max(matmul(a, transpose(b)) * 2, axis=1), matmul(b, c)
                }""",
                """
                func f(q: T[2, M, K], k: T[2, N, K], v: R[2, S, N]) -> R[2, M, S] {
                    var scores = matmul(q, transpose(k, perm=[0, 2, 1])) * 3
                    return matmul(scores - broadcast(max(scores, axis=2), 2, N), transpose(v, perm=[0, 2, 1]))
                }""",
                "func f(x: T[M, N]) -> T[M, N] { return x - broadcast(max(x, axis=1), 1, N) }"
            })
    @Tag(Seeds.TAG)
    void anInactiveKnobNeverChangesTheCode(String template) {
        List<String> compared = new ArrayList<>();
        Seeds.forEach(8, (seed, _) -> {
            Random random = Seeds.random(seed, template);
            String source = fill(template, random);
            for (Scheduler<?, ?> scheduler : List.of(onCpu(source), onGpu(source))) {
                List<Tunable> knobs = scheduler.knobs();
                // Code is made from the schedule alone, so equal schedules show the same at less cost.
                for (int draw = 0, emitted = 0; draw < 20; draw++) {
                    Map<String, String> first = new HashMap<>();
                    knobs.forEach(knob -> first.put(knob.name(), any(knob.values(), random)));
                    Map<String, String> second = new HashMap<>(first);
                    knobs.stream()
                            .filter(knob -> !first.entrySet()
                                    .containsAll(knob.activeWhen().entrySet()))
                            .forEach(knob -> second.put(knob.name(), any(knob.values(), random)));
                    assertThat(scheduler.schedule(second)).as(source).isEqualTo(scheduler.schedule(first));
                    if (!second.equals(first) && emitted++ == 0) {
                        assertThat(mlir(scheduler, second)).as(source).isEqualTo(mlir(scheduler, first));
                        compared.add(source);
                    }
                }
            }
        });
        if (Seeds.runsAtLeast(8)) {
            assertThat(compared).as("programs that had inactive knobs").isNotEmpty();
        }
    }

    private static String fill(String template, Random random) {
        String type = any(List.of("f32", "bf16", "i8"), random);
        Map<String, Object> values = new HashMap<>(Map.of("T", type, "R", type.equals("i8") ? "i32" : type));
        values.put("S", random.nextInt(1, 20));
        List.of("M", "K", "N").forEach(size -> values.put(size, any(List.of(3, 16, 33, 64, 200, 1024), random)));
        return Pattern.compile("\\b[A-Z]\\b")
                .matcher(template)
                .replaceAll(name -> String.valueOf(values.get(name.group())));
    }

    private static <T> T any(List<T> values, Random random) {
        return values.get(random.nextInt(values.size()));
    }

    @ParameterizedTest
    @ValueSource(strings = {MATVEC, SOFTMAX, MATMULS})
    void theFirstValuesAreTheDefaults(String source) {
        for (Scheduler<?, ?> scheduler : List.of(onCpu(source), onGpu(source))) {
            Map<String, String> firsts = new HashMap<>();
            scheduler
                    .knobs()
                    .forEach(knob -> firsts.put(knob.name(), knob.values().getFirst()));
            assertThat(scheduler.schedule(firsts)).isEqualTo(scheduler.schedule(Map.of()));
        }
    }

    @Test
    void threeKindsOfMatmulHaveKnobsWhichEachStageKnowsByOneName() {
        Scheduler<?, ?> scheduler = onCpu(MATMULS);
        assertThat(scheduler.knobs())
                .map(Tunable::name)
                .filteredOn(name -> name.endsWith(".tile"))
                .containsExactly("matmul.tile", "matmul2.tile", "matmul3.tile");
        assertThat(scheduler
                        .schedule(settings("matmul.tile=1x1 matmul2.tile=2x1 matmul3.tile=3x1 matmul4.tile=4x1"))
                        .stages()
                        .values())
                .map(values -> values.getOrDefault("matmul.tile", "default"))
                .containsExactlyInAnyOrder("1x1", "2x1", "3x1", "default");
    }

    @Test
    void equalStagesHaveOneEntry() {
        assertThat(onCpu("func f(x: f32[900], y: f32[900]) -> (f32[900], f32[900]) { return x * x, y * y }")
                        .schedule(Map.of())
                        .stages())
                .hasSize(1);
    }

    @Test
    void aGpuTunesTheCopiesThatAreNoStages() {
        Scheduler<?, ?> scheduler = onGpu("func f(x: f32[9, 9000], i: i64) -> f32[9000] { return x[i] }");
        assertThat(scheduler.knobs()).map(Tunable::name).containsExactly("gpu.threads", "map.unroll");
        assertThat(List.of("", "gpu.threads=128", "map.unroll=4"))
                .map(text -> mlir(scheduler, settings(text)))
                .doesNotHaveDuplicates();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            matmul.tiel=4x4      | there is no knob `matmul.tiel`; did you mean `matmul.tile`?
            quux=1               | there is no knob `quux`
            matmul2.rows=0       | matmul2.rows needs a positive whole number, not '0'
            matmul3.tile=4       | matmul3.tile needs a height and a width from 1 to 99, such as 6x2, not '4'
            matmul.order=ROWS    | matmul.order cannot be 'ROWS'; choose from rows, columns
            matmul.pack_left=yes | matmul.pack_left cannot be 'yes'; choose from true, false
            """)
    void aBadSettingIsAnError(String setting, String message) {
        assertThatThrownBy(() -> onCpu(MATMULS).emit(settings(setting)))
                .isInstanceOf(HoneException.class)
                .hasMessage(message);
    }

    @Test
    void aMisspeltKnobInAScheduleIsAnError() {
        Scheduler<?, ?> scheduler = onCpu(MATVEC);
        Schedule schedule = scheduler.schedule(Map.of());
        Schedule misspelt = new Schedule(
                schedule.function(), Maps.transformValues(schedule.stages(), _ -> settings("matmul.dot=true")));
        assertThatThrownBy(() -> scheduler.lower(misspelt)).hasMessageContaining("did you mean `matmul.dots`?");
    }

    @Test
    void aKnobThatTheFunctionLacksIsIgnored() {
        assertThat(onCpu(SOFTMAX).schedule(settings("matmul.tile=2x2")))
                .isEqualTo(onCpu(SOFTMAX).schedule(Map.of()));
    }
}
