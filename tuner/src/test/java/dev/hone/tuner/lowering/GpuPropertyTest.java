package dev.hone.tuner.lowering;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.fail;

import dev.hone.codegen.schedule.Knob;
import dev.hone.codegen.schedule.Tunable;
import dev.hone.codegen.schedule.gpu.GpuSchedule;
import dev.hone.codegen.simt.Pipeline;
import dev.hone.model.Gpu;
import dev.hone.node.toolchain.ToolFailure;
import dev.hone.tuner.Workshop;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Whatever the program, the shape, the architecture and the configuration, a GPU schedule compiles, passes checked mode
 * on the CPU, and gives what the reference lowering gives. {@code -Dhone.seed} and {@code -Dhone.trials} vary it.
 */
class GpuPropertyTest {
    private static final long SEED = Long.getLong("hone.seed", 1);
    private static final int TRIALS = Integer.getInteger("hone.trials", 3);

    /** Some sizes and types leave a mechanism nothing to do, but not this many in a row. */
    private static final int MAX_DRAWS = 40;

    /** The threads that a function is compiled for, in PTX and in AMD's metadata. */
    private static final Pattern BLOCK_LIMIT = Pattern.compile("\\.(?:maxntid|max_flat_workgroup_size:)\\s+(\\d+)");

    static LongStream programs() {
        return new Random(SEED).longs(TRIALS);
    }

    @ParameterizedTest
    @MethodSource
    void programs(long seed) throws ToolFailure {
        Random random = new Random(seed);
        assertAgrees(
                RandomProgram.of(
                        seed, random.longs(random.nextInt(1, 9)).boxed().toList()),
                random);
    }

    static Stream<Arguments> mechanisms() {
        Random random = new Random(SEED);
        return Stream.of(GpuMechanism.values())
                .flatMap(mechanism ->
                        random.longs(Math.ceilDiv(TRIALS, 8)).mapToObj(seed -> Arguments.of(mechanism, seed)));
    }

    @ParameterizedTest
    @MethodSource
    void mechanisms(GpuMechanism mechanism, long seed) throws ToolFailure {
        assertAgrees(mechanism.program(seed), new Random(seed));
    }

    @ParameterizedTest
    @EnumSource
    void mechanismsForcedOn(GpuMechanism mechanism) throws ToolFailure {
        Random random = new Random(SEED + mechanism.name().hashCode());
        for (int attempt = 0; attempt < MAX_DRAWS; attempt++) {
            String source = mechanism.program(random.nextLong());
            Gpu gpu = gpu(random);
            GpuSchedule schedule = new GpuSchedule(Workshop.graph(source), gpu);
            Map<String, String> configuration = configuration(schedule.knobs(), random);
            configuration.putAll(mechanism.settings);
            if (mechanism.isUsedBy(schedule, configuration)) {
                assertCompiles(GpuWorkshop.assertRight(source, gpu, configuration), gpu);
                return;
            }
        }
        fail("none of %d programs used %s under %s", MAX_DRAWS, mechanism, mechanism.settings);
    }

    private static void assertAgrees(String source, Random random) throws ToolFailure {
        Gpu gpu = gpu(random);
        List<Tunable> knobs = new GpuSchedule(Workshop.graph(source), gpu).knobs();
        assertCompiles(
                GpuWorkshop.assertRight(
                        source, gpu, random.nextInt(8) == 0 ? GpuSchedule.UNSCHEDULED : configuration(knobs, random)),
                gpu);
    }

    /** What a driver needs to load and launch the code: no outside function, and an entry for each launch's block. */
    private static void assertCompiles(Pipeline pipeline, Gpu gpu) throws ToolFailure {
        String assembly = GpuWorkshop.assembly(pipeline, gpu);
        assertThat(assembly).doesNotContain(".extern .func", "s_swappc");
        assertThat(BLOCK_LIMIT.matcher(assembly).results().map(limit -> Long.valueOf(limit.group(1))))
                .containsExactlyElementsOf(pipeline.launches().stream()
                        .map(launch -> launch.kernel().geometry().threads())
                        .toList());
    }

    private static Gpu gpu(Random random) {
        return List.of(Gpu.values()).get(random.nextInt(Gpu.values().length));
    }

    /** Sizes are often ones that no search offers. */
    private static Map<String, String> configuration(List<Tunable> knobs, Random random) {
        Map<String, String> configuration = new LinkedHashMap<>();
        for (Tunable knob : knobs) {

            configuration.put(
                    knob.name(),
                    knob.knob() instanceof Knob.Count && random.nextInt(3) == 0
                            ? Integer.toString(1 + random.nextInt(1 << random.nextInt(11)))
                            : knob.values().get(random.nextInt(knob.values().size())));
        }
        return configuration;
    }
}
