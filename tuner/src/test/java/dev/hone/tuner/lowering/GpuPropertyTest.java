package dev.hone.tuner.lowering;

import static org.assertj.core.api.Assertions.assertThat;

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
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Whatever the program, the shape, the architecture and the configuration, a GPU schedule compiles, passes checked mode
 * on the CPU, and gives what the reference lowering gives. {@code -Dhone.seed} and {@code -Dhone.trials} vary it.
 */
class GpuPropertyTest {
    private static final long SEED = Long.getLong("hone.seed", 1);
    private static final int TRIALS = Integer.getInteger("hone.trials", 3);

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

    private static void assertAgrees(String source, Random random) throws ToolFailure {
        Gpu gpu = List.of(Gpu.values()).get(random.nextInt(Gpu.values().length));
        List<Tunable> knobs = new GpuSchedule(Workshop.graph(source), gpu).knobs();
        Pipeline pipeline = GpuWorkshop.assertRight(
                source, gpu, random.nextInt(8) == 0 ? GpuSchedule.UNSCHEDULED : configuration(knobs, random));
        assertThat(GpuWorkshop.assembly(pipeline, gpu)).contains(gpu.processor());
    }

    /** Sizes are often ones that no search offers. */
    private static Map<String, String> configuration(List<Tunable> knobs, Random random) {
        Map<String, String> configuration = new LinkedHashMap<>();
        for (Tunable knob : knobs) {
            boolean anyNumber = knob.name().matches("(gpu|map|reduce|rows|transpose)\\..*");
            configuration.put(
                    knob.name(),
                    anyNumber && random.nextInt(3) == 0
                            ? Integer.toString(1 + random.nextInt(1 << random.nextInt(11)))
                            : knob.values().get(random.nextInt(knob.values().size())));
        }
        return configuration;
    }
}
