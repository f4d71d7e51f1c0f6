package dev.hone.tuner.lowering;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.assertj.core.api.Assertions.fail;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.hone.codegen.schedule.Knob;
import dev.hone.codegen.schedule.Knobs;
import dev.hone.codegen.schedule.Tunable;
import dev.hone.codegen.schedule.cpu.CpuScheduler;
import dev.hone.frontend.graph.Graph;
import dev.hone.model.Code;
import dev.hone.model.CpuDevice;
import dev.hone.model.Outcome;
import dev.hone.model.Report;
import dev.hone.testing.Seeds;
import dev.hone.tuner.Workshop;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Whatever the program, the shape and the configuration, a schedule gives what the reference lowering gives. */
class SchedulePropertyTest {
    private static final int CONFIGURATIONS = 3;
    /** Some sizes, types and CPUs leave a mechanism nothing to do, but not this many in a row. */
    private static final int MAX_DRAWS = 40;

    private static final List<Integer> EDGE_SIZES = List.of(1, 2, 7, 16, 64, 127, 251);
    private static final List<String> TYPES = List.of("f32", "f32", "f32", "f64", "bf16", "f16", "i8", "i32");
    private static final Set<Knob<?>> UNROLL_FACTORS = Set.of(Knobs.MAP_UNROLL, Knobs.REDUCE_UNROLL, Knobs.K_UNROLL);

    private record Draw(CpuScheduler schedule, Map<String, String> configuration, String description) {
        /** Any CPU and any configuration that has the given settings. */
        static Draw of(Graph graph, Map<String, String> settings, Random random) {
            CpuDevice device = device(random);
            int threads = 1 + random.nextInt(4);
            CpuScheduler schedule = new CpuScheduler(graph, device, threads);
            Map<String, String> configuration = randomConfiguration(schedule.knobs(), random);
            configuration.putAll(settings);
            return new Draw(
                    schedule,
                    configuration,
                    "%d bits, %d threads, %s".formatted(device.vectorBits(), threads, configuration));
        }
    }

    @Test
    @Tag(Seeds.TAG)
    void programs() {
        Seeds.forEach(60, (seed, random) -> {
            List<Long> statements = random.longs(random.nextInt(1, 11)).boxed().toList();
            Optional<Throwable> failure =
                    shrunkFailure(statements, some -> assertSchedulesAgree(RandomProgram.of(seed, some), seed));
            if (failure.isPresent()) {
                throw new AssertionError(failure.get());
            }
        });
    }

    @Test
    @Tag(Seeds.TAG)
    void rangedPrograms() {
        Seeds.forEach(3, (seed, random) -> {
            List<Long> statements = random.longs(random.nextInt(1, 8)).boxed().toList();
            Optional<Throwable> failure = shrunkFailure(
                    statements,
                    some -> assertSchedulesAgree(RangedCase.of(RandomProgram.ranged(seed, some)), new Random(seed)));
            if (failure.isPresent()) {
                throw new AssertionError(failure.get());
            }
        });
    }

    /** The seeds take the mechanisms in turn. */
    @Test
    @Tag(Seeds.TAG)
    void rangedMechanisms() {
        Seeds.forEach(1, (seed, random) -> {
            Mechanism mechanism = List.of(Mechanism.values()).get(Math.floorMod(seed, Mechanism.values().length));
            assertSchedulesAgree(
                    RangedCase.of(Mechanism.ranged(mechanism.template, random)), mechanism.settings, random);
        });
    }

    private static void assertSchedulesAgree(RangedCase ranged, Random random) {
        assertSchedulesAgree(ranged, Map.of(), random);
    }

    /** Under the settings, under any configuration, and with no schedule. */
    private static void assertSchedulesAgree(RangedCase ranged, Map<String, String> settings, Random random) {
        Graph graph = ranged.graph();
        Map<String, Code> kernels = new LinkedHashMap<>();
        for (Map<String, String> given : List.of(settings, Map.<String, String>of(), CpuScheduler.UNSCHEDULED)) {
            Draw draw = Draw.of(graph, given, random);
            kernels.put(draw.description, draw.schedule.emit(draw.configuration).code());
        }
        ranged.assertRight(kernels, Optional.empty());
    }

    /** If a program fails, this is the failure of one from which no single statement can be left out. */
    private static Optional<Throwable> shrunkFailure(List<Long> statements, Consumer<List<Long>> test) {
        Throwable failure = catchThrowable(() -> test.accept(statements));
        for (int index = 0; failure != null && statements.size() > 1 && index < statements.size(); index++) {
            List<Long> fewer = new ArrayList<>(statements);
            fewer.remove(index);
            Optional<Throwable> smaller = shrunkFailure(fewer, test);
            if (smaller.isPresent()) {
                return smaller;
            }
        }
        return Optional.ofNullable(failure);
    }

    @Test
    @Tag(Seeds.TAG)
    void matmuls() {
        Seeds.forEach(25, (_, random) -> assertSchedulesAgree(matmul(random), random.nextLong()));
    }

    private static String matmul(Random random) {
        String type = TYPES.get(random.nextInt(TYPES.size()));
        return "func f(a: T[B, M, K], b: T[B, K, N]) -> R[B, M, N] { return matmul(a, b) }"
                .replace("T", type)
                .replace("R", type.equals("i8") ? "i32" : type)
                .replace("B", Integer.toString(random.nextInt(1, 4)))
                .replace("M", Integer.toString(size(random)))
                .replace("K", Integer.toString(size(random)))
                .replace("N", Integer.toString(size(random)));
    }

    private static int size(Random random) {
        return random.nextBoolean() ? EDGE_SIZES.get(random.nextInt(EDGE_SIZES.size())) : random.nextInt(1, 201);
    }

    @ParameterizedTest
    @EnumSource(Mechanism.class)
    @Tag(Seeds.TAG)
    void mechanisms(Mechanism mechanism) {
        Seeds.forEach(2, (seed, _) -> {
            Random random = Seeds.random(seed, mechanism);
            assertSchedulesAgree(mechanism.program(random.nextLong()), random.nextLong());
        });
    }

    @ParameterizedTest
    @EnumSource(Mechanism.class)
    @Tag(Seeds.TAG)
    void mechanismsForcedOn(Mechanism mechanism) {
        assumeTrue(
                !mechanism.settings.containsKey(Knobs.PAIRS.name()) || Workshop.CPU.has(CpuDevice.Feature.SSE2),
                "only x86 has paired instructions");
        Seeds.forEach(1, (seed, _) -> forceOn(mechanism, Seeds.random(~seed, mechanism)));
    }

    private static void forceOn(Mechanism mechanism, Random random) {
        for (int attempt = 0; attempt < MAX_DRAWS; attempt++) {
            String source = mechanism.program(random.nextLong());
            Draw draw = Draw.of(Workshop.graph(source), mechanism.settings, random);
            if (mechanism.isUsedBy(draw.schedule, draw.configuration)) {
                assertAgree(source, List.of(draw));
                return;
            }
        }
        fail("none of %d programs used %s under %s", MAX_DRAWS, mechanism, mechanism.settings);
    }

    @Test
    @Tag(Seeds.TAG)
    void stagesWithKnobsOfTheirOwn() {
        Seeds.forEach(2, (_, random) -> {
            String source = Assemblies.program(random);
            CpuDevice device = device(random);
            int threads = 1 + random.nextInt(4);
            CpuScheduler schedule = new CpuScheduler(Workshop.graph(source), device, threads);
            assertAgree(
                    source,
                    Stream.generate(() -> Assemblies.configuration(
                                    schedule,
                                    stage -> randomConfiguration(
                                            new CpuScheduler(stage, device, threads).knobs(), random)))
                            .limit(CONFIGURATIONS)
                            .map(configuration -> new Draw(
                                    schedule,
                                    configuration,
                                    device.vectorBits() + " bits, " + threads + " threads, " + configuration))
                            .toList());
        });
    }

    @Test
    void aLastVectorOfOneNarrowedLane() {
        Graph graph = Workshop.graph("func f(x: u64[13]) -> u32[13] { return cast(x / 36, dtype=u32) }");
        Code code = new CpuScheduler(graph, Workshop.CPU, 1)
                .emit(Map.of("cpu.vector_bits", "128"))
                .code();
        assertThat(Workshop.trials(Workshop.problem(graph), List.of(code)))
                .singleElement()
                .isInstanceOf(Outcome.Measured.class);
    }

    @Test
    void sumsOfIntegersThatRoundingDecides() {
        assertSchedulesAgree("""
                func f(a: f32[101, 257], b: f32[32, 101], c: u64[40, 32]) -> u64[40, 257] {
                    return matmul(c, cast(matmul(b, a) * 7, dtype=u64))
                }""", 391);
    }

    @Test
    void aChainOfThousandsOfOperations() {
        assertSchedulesAgree(
                "func f(x: f32[10]) -> f32[10] {\nvar y = x\n" + "y = y * 0.5 + x\n".repeat(1000) + "return y }", 0);
    }

    static void assertSchedulesAgree(String source, long seed) {
        Random random = new Random(seed);
        Graph graph = Workshop.graph(source);
        assertAgree(
                source,
                Stream.generate(() -> Draw.of(graph, Map.of(), random))
                        .limit(CONFIGURATIONS)
                        .toList());
    }

    private static void assertAgree(String source, List<Draw> draws) {
        List<Code> kernels = draws.stream()
                .map(draw -> draw.schedule.emit(draw.configuration).code())
                .toList();
        Report report = Workshop.finals(Workshop.problem(Workshop.graph(source)), kernels);
        assertThat(report).as("%s", source).isInstanceOf(Report.Finals.class);
        assertThat(((Report.Finals) report).trials())
                .hasSameSizeAs(draws)
                .allSatisfy(trial -> assertThat(trial.outcome())
                        .as("%s%n%s", source, draws.get(Integer.parseInt(trial.candidate())).description)
                        .isInstanceOf(Outcome.Measured.class));
    }

    /** LLVM splits vectors that are too wide for this machine, so the schedules of any CPU can run here. */
    private static CpuDevice device(Random random) {
        return device(128 << random.nextInt(3), 4096);
    }

    static CpuDevice device(int bits, long level1Bytes) {
        return new CpuDevice(
                "test",
                "",
                "native",
                Workshop.CPU.extensions(),
                bits,
                bits == 256 ? 16 : 32,
                level1Bytes,
                8 * level1Bytes);
    }

    /** Sizes are often ones that no search offers, which leaves remainders everywhere. */
    private static Map<String, String> randomConfiguration(List<Tunable> knobs, Random random) {
        Map<String, String> configuration = new LinkedHashMap<>();
        for (Tunable knob : knobs) {
            // A vector width of up to 70 bits would test little but scalar code.
            boolean anyNumber =
                    knob.knob() instanceof Knob.Count && !knob.knob().equals(Knobs.VECTOR_BITS);
            configuration.put(
                    knob.name(),
                    anyNumber && random.nextInt(3) == 0
                            ? Integer.toString(1 + random.nextInt(UNROLL_FACTORS.contains(knob.knob()) ? 5 : 70))
                            : knob.values().get(random.nextInt(knob.values().size())));
        }
        return configuration;
    }
}
