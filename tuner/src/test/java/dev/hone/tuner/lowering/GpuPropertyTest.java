package dev.hone.tuner.lowering;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.fail;

import dev.hone.codegen.schedule.Knob;
import dev.hone.codegen.schedule.Tunable;
import dev.hone.codegen.schedule.gpu.GpuScheduler;
import dev.hone.codegen.simt.Pipeline;
import dev.hone.codegen.simt.gpu.GpuEmitter;
import dev.hone.model.Gpu;
import dev.hone.model.GpuCode;
import dev.hone.model.GpuLaunch;
import dev.hone.node.toolchain.ToolFailure;
import dev.hone.testing.Seeds;
import dev.hone.tuner.Workshop;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Whatever the program, the shape, the architecture and the configuration, a GPU schedule compiles, passes checked mode
 * on the CPU, and gives what the reference lowering gives.
 */
class GpuPropertyTest {
    /** Some sizes and types leave a mechanism nothing to do, but not this many in a row. */
    private static final int MAX_DRAWS = 40;

    /** The threads that a function is compiled for, in PTX and in AMD's metadata. */
    private static final Pattern BLOCK_LIMIT = Pattern.compile("\\.(?:maxntid|max_flat_workgroup_size:)\\s+(\\d+)");

    @Test
    @Tag(Seeds.TAG)
    void programs() {
        Seeds.forEach(
                10,
                (seed, random) -> assertAgrees(
                        RandomProgram.of(
                                seed, random.longs(random.nextInt(1, 9)).boxed().toList()),
                        random));
    }

    @ParameterizedTest
    @EnumSource
    @Tag(Seeds.TAG)
    void mechanisms(GpuMechanism mechanism) {
        Seeds.forEach(2, (seed, _) -> {
            Random random = Seeds.random(seed, mechanism);
            assertAgrees(mechanism.program(random.nextLong()), random);
        });
    }

    @ParameterizedTest
    @EnumSource
    @Tag(Seeds.TAG)
    void mechanismsForcedOn(GpuMechanism mechanism) {
        Seeds.forEach(1, (seed, _) -> forceOn(mechanism, Seeds.random(~seed, mechanism)));
    }

    @Test
    @Tag(Seeds.TAG)
    void stagesWithKnobsOfTheirOwn() {
        Seeds.forEach(1, (_, random) -> {
            String source = Assemblies.program(random);
            Gpu gpu = gpu(random);
            Map<String, String> configuration = Assemblies.configuration(
                    new GpuScheduler(Workshop.graph(source), gpu),
                    stage -> configuration(new GpuScheduler(stage, gpu).knobs(), random));
            assertCompiles(GpuWorkshop.assertRight(source, gpu, configuration), gpu);
        });
    }

    @Test
    @Tag(Seeds.TAG)
    void rangedPrograms() {
        Seeds.forEach(
                1,
                (seed, random) -> assertAgrees(
                        RangedCase.of(RandomProgram.ranged(
                                seed, random.longs(random.nextInt(1, 7)).boxed().toList())),
                        random.nextInt(8) == 0 ? GpuScheduler.UNSCHEDULED : Map.of(),
                        random));
    }

    /** The seeds take the mechanisms in turn. */
    @Test
    @Tag(Seeds.TAG)
    void rangedMechanisms() {
        Seeds.forEach(1, (seed, random) -> {
            GpuMechanism mechanism =
                    List.of(GpuMechanism.values()).get(Math.floorMod(seed, GpuMechanism.values().length));
            assertAgrees(RangedCase.of(Mechanism.ranged(mechanism.template, random)), mechanism.settings, random);
        });
    }

    private static void assertAgrees(RangedCase ranged, Map<String, String> settings, Random random)
            throws ToolFailure {
        Gpu gpu = gpu(random);
        Map<String, String> configuration = configuration(new GpuScheduler(ranged.graph(), gpu).knobs(), random);
        configuration.putAll(settings);
        assertCompiles(ranged.assertRightOnGpu(gpu, configuration), gpu);
    }

    private static void forceOn(GpuMechanism mechanism, Random random) throws ToolFailure {
        for (int attempt = 0; attempt < MAX_DRAWS; attempt++) {
            String source = mechanism.program(random.nextLong());
            Gpu gpu = gpu(random);
            GpuScheduler schedule = new GpuScheduler(Workshop.graph(source), gpu);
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
        List<Tunable> knobs = new GpuScheduler(Workshop.graph(source), gpu).knobs();
        assertCompiles(
                GpuWorkshop.assertRight(
                        source, gpu, random.nextInt(8) == 0 ? GpuScheduler.UNSCHEDULED : configuration(knobs, random)),
                gpu);
    }

    /** What a driver needs to load and launch the code: no outside function, and an entry for each launch's block. */
    private static void assertCompiles(Pipeline pipeline, Gpu gpu) throws ToolFailure {
        String assembly = GpuWorkshop.assembly(pipeline, gpu);
        assertThat(assembly).doesNotContain(".extern .func", "s_swappc");
        assertThat(BLOCK_LIMIT.matcher(assembly).results().map(limit -> Long.valueOf(limit.group(1))))
                .containsExactlyElementsOf(((GpuCode)
                                GpuEmitter.emit(pipeline, gpu).code())
                        .launches().stream().distinct().map(GpuLaunch::threads).toList());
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
