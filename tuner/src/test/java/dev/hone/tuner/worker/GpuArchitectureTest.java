package dev.hone.tuner.worker;

import static dev.hone.tuner.driver.DriverDouble.toolchain;
import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.codegen.cpu.Knob;
import dev.hone.frontend.graph.Graph;
import dev.hone.model.Device;
import dev.hone.model.Gpu;
import dev.hone.model.GpuLaunch;
import dev.hone.node.Devices;
import dev.hone.node.Gpus;
import dev.hone.node.toolchain.Toolchain;
import dev.hone.tuner.Workshop;
import dev.hone.tuner.program.Schedules;
import dev.hone.tuner.program.TensorProgram;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Which architecture a card is given, and that its code fits the card. */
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

        assertThat(device.gpu()).contains(expected);
        assertThat(schedules(device).emit(Map.of()).code().launches())
                .map(GpuLaunch::sharedBytes)
                .containsExactly(1024 * used);
    }

    /** A bundle's candidates are emitted for the architecture, and again for the card when its results are imported. */
    @Test
    void aCardWithMoreSharedMemoryGetsItsArchitecturesCodeAndEveryCardItsKnobs() {
        Schedules portable = schedules(Gpus.describe(Gpu.SM_80));
        Map<String, String> deepest = Map.of("matmul.depth", "64", "matmul.stages", "5");

        assertThat(schedules(sm80With(227)).emit(deepest).code())
                .isEqualTo(portable.emit(deepest).code());
        assertThat(schedules(sm80With(48)).knobs())
                .isEqualTo(portable.knobs())
                .map(Knob::name)
                .contains("matmul.depth");
    }

    @Test
    void aDeviceThatWasStoredUnderAnOlderArchitectureIsStillThisCard() {
        Toolchain toolchain = toolchain("CUDA=sm_89");
        Device stored = Devices.find(toolchain, "cuda:sm_80").named("cuda-driver-double-sm-89");

        Devices.requireRunnable(toolchain, stored);

        assertThat(Devices.target(stored)).isEqualTo("cuda:sm_80");
        assertThat(Devices.fingerprint(toolchain, stored))
                .contains("-mcpu=sm_80")
                .doesNotContain("sm_89");
    }

    private static Device sm80With(long kibibytes) {
        return new Device("cuda-card", "Card", "sm_80", "", 128, 255, 1024 * kibibytes, 0);
    }

    private static Schedules schedules(Device device) {
        return new TensorProgram(MATMUL).on(device, 1);
    }
}
