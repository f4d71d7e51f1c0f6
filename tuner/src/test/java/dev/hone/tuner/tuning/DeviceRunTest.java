package dev.hone.tuner.tuning;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.codegen.schedule.cpu.CpuScheduler;
import dev.hone.model.Cache;
import dev.hone.model.Candidate;
import dev.hone.model.CpuDevice;
import dev.hone.model.Device;
import dev.hone.model.ElementType;
import dev.hone.model.Failure;
import dev.hone.model.Job;
import dev.hone.model.TensorType;
import dev.hone.results.Winner;
import dev.hone.tuner.Workshop;
import dev.hone.tuner.npy.Npy;
import dev.hone.tuner.plan.Target;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** What a run measures, and which candidate wins. */
class DeviceRunTest extends RunFixture {
    @Test
    void faultyTunedValuesCostOneTrialEach() throws IOException {
        Files.writeString(directory.resolve("kernels.py"), """
        import avelang
        import avelang.language as al
        @avelang.jit
        def triple(x: al.Tensor((64,), al.f32), y: al.Tensor((64,), al.f32), MODE: al.constexpr):
            assert MODE != 4
            i = al.thread_id(0)
            for j in al.range(4):
                y[i * 4 + j + (1000000 if MODE == 1 else 0)] = x[i * 4 + j] * (2 if MODE == 2 else 3)
            if MODE == 3 and i == 0:
                al.syncthreads()
        """);
        write(SCALE.formatted(3), """
        [kernels.triple]
        tune = { MODE = [1, 2, 3, 4, 0] }
        args = { N = 64 }
        grid = [1]
        block = [16]
        reference = "scale"
        """);
        for (int trials : List.of(8, 12)) {
            TuningResult result = only(tune(trials));
            assertThat(result.winner().orElseThrow().configuration()).containsEntry("MODE", "0");
            assertThat(result.trials())
                    .map(trial -> trial.configuration().get("MODE"))
                    .containsOnlyOnce("1", "2", "3", "4")
                    .hasSizeGreaterThan(5);
        }
    }

    @Test
    void aRerunRepeatsNothingAndMoreTrialsGoOn() throws IOException {
        // The number of schedules depends on the CPU, so the kernel brings enough variants of its own.
        write("""
                func scale(CUT: constexpr, x: f32[1000]) -> f32[1000] {
                    return 3 * concat(slice(x, axis=0, start=0, size=CUT), slice(x, axis=0, start=CUT, size=1000 - CUT), axis=0)
                }
                """, "[kernels.scale]\ntune = { CUT = [100, 200, 300, 400, 500, 600] }");
        Winner winner = only(tune(3)).winner().orElseThrow();
        List<String> first = measured();
        assertThat(first).hasSize(3);

        Summary again = tune(3);
        assertThat(jobs).isEmpty();
        assertThat(only(again).winner()).contains(winner);
        assertThat(again.libraries()).hasSize(1);

        assertThat(only(tune(5)).trials()).hasSize(5);
        assertThat(measured()).hasSize(2).doesNotContainAnyElementsOf(first);
    }

    @Test
    void aSmallSpaceIsTriedWhole() {
        TuningResult result = only(tune(1000));
        assertThat(result.trials()).hasSize((int) result.plan().space().size() + 1);
        assertThat(jobs)
                .filteredOn(Job.Compare.class::isInstance)
                .isNotEmpty()
                .allSatisfy(job -> assertThat(((Job.Compare) job).finalists()).hasSizeBetween(2, 3));
    }

    @Test
    void aChangedSourceIsMeasuredAgainAndAChangedCommentIsNot() throws IOException {
        tune(2);
        Files.writeString(
                directory.resolve("kernels.tensor"),
                "// Triples.\n" + SCALE.formatted(3).replaceAll("\\bx\\b", "input"));
        tune(2);
        assertThat(measured()).isEmpty();
        assertThat(library().resolveSibling("kernels.h")).content().contains("const float *input");

        Files.writeString(directory.resolve("kernels.tensor"), SCALE.formatted(5));
        tune(2);
        assertThat(measured()).hasSize(2);
        assertThat(library().resolveSibling("mlir/scale-1000.mlir"))
                .content()
                .contains("5.0")
                .doesNotContain("3.0");
    }

    @Test
    void aChangeToALosingVariantAloneIsMeasuredAgain() throws IOException {
        String source = """
                func f(SLOW: constexpr, x: f32[999]) -> f32[999] {
                    var y = x
                    if SLOW { for i in 0..%d { y = y + 0 * sum(sin(y)) } }
                    return y
                }""";
        write(source.formatted(50), "[kernels.f]\ntune.SLOW = [false, true]");
        tune(2);
        Files.writeString(directory.resolve("kernels.tensor"), source.formatted(60));
        assertThat(only(tune(2)).measuredNow()).isEqualTo(1);
    }

    @Test
    void anotherToolchainDeviceOrThreadCountIsMeasuredAgain() {
        tune(1);
        CpuDevice same = (CpuDevice) target.device();
        Device other = same.describedAs("another", same.extensions());
        for (Target changed : List.of(
                new Target(same, "LLVM 23", target.memoryBytes(), 2, Workshop.TIME),
                new Target(other, target.toolchain(), target.memoryBytes(), 2, Workshop.TIME),
                new Target(same, target.toolchain(), target.memoryBytes(), 1, Workshop.TIME))) {
            target = changed;
            tune(1);
            assertThat(measured()).hasSize(1);
        }
    }

    /** Each load waits for the one before, so a miss costs many times what a hit does on any machine. */
    @Test
    void aColdCacheIsAnotherResultAndASlowerOne() throws IOException {
        write("""
                func chase(next: i32[65536]) -> i32 {
                    var at = next[0]
                    for i in 0..200 { at = next[(at + next[i]) / 2] }
                    return at
                }""", "[kernels.chase]\nbuffers.next.range = [0, 65536]");
        Winner warm = only(tune(1)).winner().orElseThrow();
        target = target.with(Cache.COLD);
        Winner cold = only(tune(1)).winner().orElseThrow();
        assertThat(measured()).isNotEmpty().doesNotContain(warm.key());
        assertThat(cold.measured().medianNanos())
                .isGreaterThan(2 * warm.measured().medianNanos());
        assertThat(directory.resolve("out/manifest.json")).content().contains("\"cache\" : \"cold\"", "interval_ns");
    }

    @Test
    void aShortSearchMustBeatTheWinnerOfALongerOne() throws IOException {
        write(
                "func slow(STEPS: constexpr, x: f32[999]) -> f32[999] { var y = x; for i in 0..STEPS { y = y + 0 * sum(sin(y)) }; return y }",
                "[kernels.slow]\ntune = { STEPS = [100, 1] }");
        Target quick = target;
        assertThat(only(tune(1)).winner().orElseThrow().configuration()).containsEntry("STEPS", "100");
        target = new Target(
                quick.device(), quick.toolchain(), quick.memoryBytes(), quick.threads(), Duration.ofMillis(3));
        Winner better = only(tune(2)).winner().orElseThrow();
        assertThat(better.configuration()).containsEntry("STEPS", "1");

        target = quick;
        assertThat(only(tune(1)).winner().orElseThrow().configuration()).isEqualTo(better.configuration());
    }

    @Test
    void aFastWrongVariantDoesNotWin() throws IOException {
        write(
                "func head(USED: constexpr, x: f32[50000]) -> f32 { return sum(slice(x, axis=0, start=0, size=USED)) }",
                "[kernels.head]\ntune = { USED = [50000, 64] }");
        TuningResult result = only(tune(6));
        assertThat(result.rejections().get(Failure.Kind.WRONG))
                .isNotEmpty()
                .allMatch(trial -> trial.configuration().get("USED").equals("64"));
        assertThat(result.commonValues(result.rejections().get(Failure.Kind.WRONG)))
                .isEqualTo(Map.of("USED", List.of("64")));
        assertThat(result.winner().orElseThrow().configuration()).containsEntry("USED", "50000");
    }

    /** Without its barrier the kernel is no slower, and right in a CPU's order of threads. */
    @Test
    void anAveKernelWithARaceIsNotExportedThoughItIsTheDefault() throws IOException {
        Files.writeString(directory.resolve("k.py"), """
                import avelang
                import avelang.language as al
                BARRIER = 0
                @avelang.jit
                def spread(x: al.Pointer(al.f32), at: al.Tensor((1,), al.i32), out: al.Tensor((8,), al.f32)):
                    chosen = al.make_shared((1,), al.f32)
                    if al.thread_id(0) == 0:
                        chosen[0] = al.make_tensor(x, al.f32, al.make_layout((at[0] + 1,), (1,)))[at[0]]
                    if BARRIER == 1:
                        al.syncthreads()
                    out[al.thread_id(0)] = chosen[0]
                """);
        Npy.write(directory.resolve("x.npy"), Workshop.tensor(TensorType.of(ElementType.F32, 30), index -> index));
        write("func near(x: f32[30], at: i32[1]) -> f32[8] { return full([8], x[at[0]] + 0.25) }", """
                [kernels.renamed]
                function = "spread"
                file = "k.py"
                tune = { BARRIER = [0, 1, 2] }
                constraints = ["BARRIER < 2"]
                grid = [1]
                block = [8]
                buffers.x = { shape = [30], file = "x.npy" }
                buffers.at.range = [20, 30]
                reference = "near"
                rtol = 0.01
                atol = 0.1
                """);

        TuningResult result = only(tune(2));

        assertThat(result.rejections()).containsOnlyKeys(Failure.Kind.UNSAFE);
        assertThat(directory.resolve("out/manifest.json")).content().contains("hone_renamed", "\"BARRIER\" : 1");
    }

    @Test
    void aFinalistThatFailsOnLargeInputsGivesWayToTheNext() throws IOException {
        write("""
                func weights(SAFE: constexpr, x: f32[4000]) -> f32[4000] {
                    var shifted = x
                    if SAFE { for i in 0..20 { shifted = shifted - max(shifted) } }
                    var e = exp(shifted)
                    return e / sum(e)
                }""", "[kernels.weights]\ntune = { SAFE = [true, false] }");
        TuningResult result = only(tune(8));
        assertThat(result.rejections().get(Failure.Kind.WRONG)).isNotEmpty();
        assertThat(result.winner().orElseThrow().configuration()).containsEntry("SAFE", "true");
    }

    @Test
    void theSafeDefaultWinsWhenEveryScheduleFails() {
        sabotage = job -> job instanceof Job.Measure measure
                ? new Job.Measure(
                        measure.problem(),
                        measure.candidates().stream()
                                .map(candidate -> candidate.code().mlir().contains("linalg")
                                        ? candidate
                                        : new Candidate(candidate.key(), Workshop.handwritten("broken", 0)))
                                .toList(),
                        measure.baseline(),
                        measure.time(),
                        measure.timeout())
                : job;
        TuningResult result = only(tune(1));
        assertThat(result.rejections()).containsOnlyKeys(Failure.Kind.COMPILE);
        assertThat(result.winner().orElseThrow().configuration()).isEqualTo(CpuScheduler.UNSCHEDULED);
    }

    @Test
    void aRefusalIsForgottenOnceTheConfigurationIsFixed() throws IOException {
        String source = "func f(N: constexpr, B: constexpr, x: f32[N]) -> f32[N] { return x + x }";
        write(source, "[kernels.f]\ntune.B = [1, 2]\nargs.N = '8 * B'");
        assertThat(only(tune(2)).rejections()).containsOnlyKeys(Failure.Kind.COMPILE);
        write(source, "[kernels.f]\ntune.B = [1, 2]\nargs.N = '8'");
        assertThat(only(tune(2)).rejections()).isEmpty();
    }
}
