package dev.hone.tuner.worker;

import static dev.hone.tuner.driver.DriverDouble.toolchain;
import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.codegen.schedule.ScheduleSpace;
import dev.hone.codegen.schedule.Tunable;
import dev.hone.frontend.graph.Graph;
import dev.hone.model.Candidate;
import dev.hone.model.Device;
import dev.hone.model.Gpu;
import dev.hone.model.GpuCode;
import dev.hone.model.GpuDevice;
import dev.hone.model.GpuLaunch;
import dev.hone.model.Job;
import dev.hone.model.Report;
import dev.hone.node.Devices;
import dev.hone.node.Machine;
import dev.hone.node.toolchain.Toolchain;
import dev.hone.tuner.Workshop;
import dev.hone.tuner.plan.Plan;
import dev.hone.tuner.plan.Target;
import dev.hone.tuner.program.TensorProgram;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Which architecture a card is given, and that its code and its checks suit the card. */
class GpuArchitectureTest {
    private static final Graph MATMUL = Workshop.graph(
            "func f(a: bf16[4096, 4096], b: bf16[4096, 4096]) -> bf16[4096, 4096] { return matmul(a, b) }");

    /** The sizes are in KiB. There is no sm_130 yet. */
    @ParameterizedTest
    @CsvSource(textBlock = """
            cuda,       sm_86,   99, SM_86,   72
            cuda,       sm_103, 227, SM_100, 144
            cuda,       sm_120,  99, SM_120,  72
            cuda:sm_90, sm_120,  99, SM_90,   72
            cuda,       sm_130,  64, SM_120,  36
            """)
    void aCardGetsTheNewestArchitectureThatItRunsAndADefaultThatFits(
            String target, String card, long limit, Gpu expected, long used) {
        Device device = Devices.find(toolchain("CUDA=" + card, "SHARED=" + 1024 * limit), target);

        assertThat(((GpuDevice) device).architecture()).isEqualTo(expected);
        assertThat(((GpuCode) schedules(device).emit(Map.of()).code()).launches())
                .map(GpuLaunch::sharedBytes)
                .containsExactly(1024 * used);
    }

    /** A bundle's candidates are emitted for the architecture, and again for the card when its results are imported. */
    @Test
    void aCardWithMoreSharedMemoryGetsItsArchitecturesCodeAndEveryCardItsKnobs() {
        ScheduleSpace portable = schedules(GpuDevice.anyOf(Gpu.SM_80));
        Map<String, String> deepest = Map.of("matmul.depth", "64", "matmul.stages", "5");

        assertThat(schedules(sm80With(227)).emit(deepest).code())
                .isEqualTo(portable.emit(deepest).code());
        assertThat(schedules(sm80With(48)).knobs())
                .isEqualTo(portable.knobs())
                .map(Tunable::name)
                .contains("matmul.depth");
    }

    @Test
    void aDeviceThatWasStoredUnderAnOlderArchitectureIsStillThisCard() {
        Toolchain toolchain = toolchain("CUDA=sm_89");
        Device stored = Devices.find(toolchain, "cuda:sm_80").named("cuda-driver-double-sm-89");

        Devices.requireRunnable(toolchain, stored);

        assertThat(stored.target()).isEqualTo("cuda:sm_80");
        assertThat(Devices.fingerprint(toolchain, stored))
                .contains("-mcpu=sm_80")
                .doesNotContain("sm_89");
    }

    /** With no reference, the host's emulation judges the card, so it must add as that architecture does. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "func r(a: f16[16, 16384], b: f16[8, 16384]) -> f32[16, 8] { return matmul(cast(a, dtype=f32), transpose(cast(b, dtype=f32))) }"
            })
    void aDeepOneSignedProductOnTensorCoresPasses(String reference, @TempDir Path directory) throws IOException {
        Toolchain toolchain = toolchain("CUDA=sm_80");
        Target target = Target.local(toolchain, "cuda", OptionalInt.empty(), Workshop.TIME);
        Plan plan = Trials.plan(
                directory,
                target,
                """
                def k(a: al.Tensor((16, 16384), al.f16), b: al.Tensor((8, 16384), al.f16), c: al.Tensor((16, 8), al.f32)):
                    g = al.thread_id(0) // 4
                    q = al.thread_id(0) % 4
                    rows = al.view(a, al.Tensor((16, 8192), al.i32))
                    columns = al.view(b, al.Tensor((8, 8192, 2), al.f16))
                    left = al.full((2,), 0, al.i32)
                    sums = al.full((4,), 0.0, al.f32)
                    for step in al.range(2048):
                        left[0] = rows[g, 4 * step + q]
                        left[1] = rows[g + 8, 4 * step + q]
                        sums = al.nvvm.mma_16x8x8_f16_f32(left, columns[g, 4 * step + q], sums)
                    for i in al.range(4):
                        c[g + 8 * (i // 2), 2 * q + i % 2] = sums[i]
                """,
                reference,
                "grid = 1; block = 32; buffers.a.range = [0, 1]; buffers.b.range = [0, 1]");
        List<Candidate> candidates = Trials.candidates(plan);
        List<Report.Trial> trials = new ArrayList<>();

        try (Machine machine = new Machine(toolchain, target.device())) {
            machine.perform(
                    new Job.Measure(plan.problem(), candidates, Optional.empty(), Workshop.TIME, Workshop.TIMEOUT),
                    report -> trials.add((Report.Trial) report));
        }

        assertThat(Trials.describe(trials, candidates)).containsExactly("passed");
    }

    private static Device sm80With(long kibibytes) {
        return new GpuDevice("cuda-card", "Card", Gpu.SM_80, "", 1024 * kibibytes, 0);
    }

    private static ScheduleSpace schedules(Device device) {
        return new TensorProgram(MATMUL).on(device, 1);
    }
}
