package dev.hone.tuner.matmul;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import dev.hone.codegen.fusion.Fusion;
import dev.hone.codegen.schedule.Tunable;
import dev.hone.codegen.schedule.gpu.GpuScheduler;
import dev.hone.codegen.simt.Pipeline;
import dev.hone.frontend.simt.Instruction;
import dev.hone.model.Gpu;
import dev.hone.model.GpuDevice;
import dev.hone.testing.Seeds;
import dev.hone.tuner.Workshop;
import dev.hone.tuner.lowering.GpuWorkshop;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Matmuls for GPUs give the reference's result in checked mode.  */
class GpuMatmulTest {
    private static final int TRIALS = 4;

    /** Each emulated matrix intrinsic is compiled in place, so warps have few. */
    private static final String SMALL_WARPS = "warp_rows=16 warp_columns=16 ";

    static String matmul(String type, int rows, int columns, int depth) {
        return "func f(a: %1$s[%2$d, %4$d], b: %1$s[%4$d, %3$d]) -> %1$s[%2$d, %3$d] { return matmul(a, b) }"
                .formatted(type, rows, columns, depth);
    }

    static Map<String, String> configuration(String settings) {
        Map<String, String> configuration = new TreeMap<>();
        Splitter.on(' ')
                .omitEmptyStrings()
                .withKeyValueSeparator('=')
                .split(settings)
                .forEach((name, value) -> configuration.put("matmul." + name, value));
        return configuration;
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            SM_90  | f32  | 20 | 20 | 18  | rows=16 columns=16 depth=4 stages=3  | 1 | COPY_ASYNC
            SM_90  | bf16 | 24 | 24 | 136 | rows=32 columns=32 depth=32 stages=4 | 1 | MMA_16X8X16_BF16_F32
            GFX942 | bf16 | 24 | 40 | 72  | rows=32 columns=32 depth=32          | 1 | MFMA_16X16X16_BF16
            SM_90  | f32  | 3  | 20 | 200 | lanes=4 unroll=1 stream_split=3      | 2 |
            """)
    void eachMechanismIsRightAtRaggedEdges(
            Gpu gpu, String type, int rows, int columns, int depth, String settings, int launches, String intrinsic) {
        Pipeline pipeline =
                GpuWorkshop.assertRight(matmul(type, rows, columns, depth), gpu, configuration(SMALL_WARPS + settings));
        assertThat(pipeline.launches()).hasSize(launches);
        List<String> calls = pipeline.launches()
                .getFirst()
                .kernel()
                .allInstructions()
                .filter(Instruction.Call.class::isInstance)
                .map(call -> ((Instruction.Call) call).intrinsic().name())
                .toList();
        if (intrinsic == null) {
            assertThat(calls).isEmpty();
        } else {
            assertThat(calls).contains(intrinsic);
        }
    }

    @Test
    @Tag(Seeds.TAG)
    void anyProductIsRightInAnyConfiguration() {
        Seeds.forEach(TRIALS, (_, random) -> checkRandomMatmul(random));
    }

    @Test
    @Tag(Seeds.TAG)
    void anyProductIsRightInWarpgroups() {
        Seeds.forEach(1, (_, random) -> {
            String source = RandomProduct.forWarpgroups(random).source();
            Map<String, String> configuration =
                    anyOf(new GpuScheduler(Workshop.graph(source), Gpu.SM_90).knobs(), random);
            configuration.putAll(RandomProduct.WARPGROUPS);
            GpuWorkshop.assertRight(source, Gpu.SM_90, configuration);
        });
    }

    private static void checkRandomMatmul(Random random) {

        String source = new RandomProduct(random).source();
        Gpu gpu = List.of(Gpu.values()).get(random.nextInt(Gpu.values().length));
        Map<String, String> configuration = anyOf(new GpuScheduler(Workshop.graph(source), gpu).knobs(), random);
        // These are not all on offer for so small a product, and they keep its code short.
        configuration.putAll(
                configuration("rows=%d columns=%d depth=%d warp_rows=%d warp_columns=%d split=%d stream_split=%d"
                        .formatted(
                                16 << random.nextInt(3),
                                16 << random.nextInt(3),
                                4 << random.nextInt(4),
                                random.nextInt(3) == 0 ? 32 : 16,
                                random.nextInt(3) == 0 ? 32 : 16,
                                1 + random.nextInt(3),
                                1 + random.nextInt(3))));
        GpuWorkshop.assertRight(source, gpu, configuration);
    }

    @Test
    @Tag(Seeds.TAG)
    void everyConfigurationOfALargeProductFitsItsArchitecture() {

        for (Gpu gpu : Gpu.values()) {
            for (String type : List.of("f32", "bf16", "f64")) {
                for (String source : List.of(
                        matmul(type, 4096, 4096, 4096), matmul(type, 2047, 2049, 1023), matmul(type, 8, 4096, 4096))) {
                    GpuScheduler schedule = new GpuScheduler(Workshop.graph(source), gpu);
                    List<Tunable> knobs = schedule.knobs();
                    Seeds.forEach(
                            TRIALS,
                            (_, random) -> assertThat(
                                            schedule.lower(anyOf(knobs, random)).launches())
                                    .allSatisfy(launch -> GpuWorkshop.assertFits(launch.kernel(), gpu)));
                }
            }
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"f64", "f32", "bf16", "i8"})
    @Tag(Seeds.TAG)
    void everyConfigurationFitsTheSmallestCard(String type) {

        for (int rows : List.of(4096, 16, 3)) {
            String source = matmul(type, rows, 4096, 4096).replace("-> i8", "-> i32");
            GpuScheduler schedule = new GpuScheduler(
                    Fusion.of(Workshop.graph(source)),
                    new GpuDevice("small", "", Gpu.SM_90, "", Gpu.MIN_SHARED_BYTES, 0));
            List<Tunable> knobs = schedule.knobs();
            Consumer<Map<String, String>> check =
                    configuration -> assertThat(schedule.lower(configuration).launches())
                            .as("%s%n%s", source, configuration)
                            .allMatch(launch -> GpuWorkshop.sharedBytes(launch.kernel()) <= Gpu.MIN_SHARED_BYTES);
            check.accept(configuration("rows=256 columns=256 depth=128 stages=5"));
            Seeds.forEach(TRIALS, (_, random) -> check.accept(anyOf(knobs, random)));
        }
    }

    private static Map<String, String> anyOf(List<Tunable> knobs, Random random) {
        Map<String, String> configuration = new TreeMap<>();
        knobs.forEach(knob -> configuration.put(
                knob.name(), knob.values().get(random.nextInt(knob.values().size()))));
        return configuration;
    }
}
