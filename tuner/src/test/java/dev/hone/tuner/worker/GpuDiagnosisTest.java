package dev.hone.tuner.worker;

import static dev.hone.tuner.driver.DriverDouble.toolchain;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hone.model.Candidate;
import dev.hone.model.Code;
import dev.hone.model.Device;
import dev.hone.model.ElementType;
import dev.hone.model.Gpu;
import dev.hone.model.GpuDevice;
import dev.hone.model.TensorType;
import dev.hone.node.BatchCompiler;
import dev.hone.node.Devices;
import dev.hone.node.Gpus;
import dev.hone.node.KernelSource;
import dev.hone.node.Machine;
import dev.hone.node.Workspace;
import dev.hone.node.bundle.Prebuilt;
import dev.hone.node.bundle.Precompiler;
import dev.hone.node.toolchain.Compiler;
import dev.hone.node.toolchain.Toolchain;
import dev.hone.runner.SmokeTest;
import dev.hone.runner.driver.Card;
import dev.hone.tuner.Workshop;
import dev.hone.tuner.driver.DriverDouble;
import dev.hone.tuner.single.GpuDiagnosis;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The driver's smoke test, against the test double of the drivers. */
class GpuDiagnosisTest {
    private static final Device DEVICE = GpuDevice.anyOf(Gpu.SM_90);

    @TempDir
    static Path root;

    private static Code kernel;
    private static Map<String, KernelSource.Result> built;
    private static Card card;

    @BeforeAll
    static void precompile() throws IOException {
        try (Workspace workspace = new Workspace()) {
            Precompiler precompiler = new Precompiler(
                    new BatchCompiler(new Compiler(Workshop.TOOLCHAIN, workspace.root()), workspace, DEVICE), root);
            kernel = precompiler
                    .add(new Candidate("smoke", GpuDiagnosis.kernel(Gpu.SM_90)))
                    .code();
            built = precompiler.finish();
        }
        card = Gpus.survey(prebuilt(), Gpu.Vendor.CUDA).cards().getFirst();
    }

    private static KernelSource prebuilt(String... settings) {
        return new Prebuilt(root, built, DriverDouble.environment(settings));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            cuDevicePrimaryCtxRetain:999 | FSSSSSS | context failed: cuDevicePrimaryCtxRetain gave CUDA_ERROR_UNKNOWN
            cuDevicePrimaryCtxRetain:46  | SSSSSSS | not tested: another process is using it
            cuMemAlloc_v2:2              | PFSPSSS | copy failed: the GPU has no room
            cuMemAllocAsync:801          | PPFPPPP | pool failed: cuMemAllocAsync gave CUDA_ERROR_NOT_SUPPORTED
            cuMemFreeAsync:801           | PPFPPPP | pool failed: cuMemFreeAsync gave CUDA_ERROR_NOT_SUPPORTED
            cuModuleLoadDataEx:221       | PPPFSSS | load failed: cuModuleLoadDataEx gave CUDA_ERROR_JIT_COMPILER_NOT_FOUND
            cuLaunchKernel:719           | PPPPFSS | launch failed: cuLaunchKernel gave CUDA_ERROR_LAUNCH_FAILED
            cuLaunchHostFunc:801         | PPPPPPF | events failed: cuLaunchHostFunc gave CUDA_ERROR_NOT_SUPPORTED
            """)
    void eachStepHasItsOwnOutcomeWithNoToolchain(String failure, String initials, String summary) {
        try (Machine machine = new Machine(prebuilt("FAIL=" + failure), DEVICE, "test")) {
            GpuDiagnosis diagnosis = new GpuDiagnosis(machine.smokeTest(card, kernel));
            assertThat(diagnosis.steps())
                    .map(step -> step.status().name().substring(0, 1))
                    .containsExactly(initials.split("", initials.length()));
            assertThat(diagnosis.summary()).startsWith(summary);
            assertThat(diagnosis.hasFailed()).isEqualTo(initials.contains("F"));
        }
    }

    @Test
    void eachCardGetsCodeForItsOwnArchitecture() {
        Toolchain toolchain = toolchain("CUDA=sm_75,sm_80,sm_90");
        String passed = "passed: context, copy, pool, load, launch, result, events";
        assertThat(Devices.survey(toolchain, Gpu.Vendor.CUDA).cards())
                .map(each -> GpuDiagnosis.of(toolchain, each).summary())
                .containsExactly("not tested: Hone does not support sm_75", passed, passed);
    }

    @Test
    void aKernelThatDoesNothingIsNoticed() {
        // The double runs no AMD code.
        Card amd = Gpus.survey(prebuilt(), Gpu.Vendor.HIP).cards().getFirst();
        assertThat(GpuDiagnosis.of(toolchain(), amd).summary())
                .isEqualTo("result failed: the kernel gave NaN for 1.0 + 1.0");
    }

    @Test
    void aCardThatAWorkerHoldsIsTestedByThatWorkerAlone() {
        Device device = Gpus.discover(prebuilt(), "cuda");
        try (Machine worker = new Machine(prebuilt(), device, "worker");
                Machine other = new Machine(prebuilt(), device, "other")) {
            TensorType vector = TensorType.of(ElementType.F32, SmokeTest.ELEMENTS);
            Supplier<Double> run = () -> worker.run(
                            kernel, List.of(Workshop.tensor(vector, _ -> 21)), List.of(vector), List.of(), _ -> {})
                    .outputs()
                    .getFirst()
                    .elements()
                    .get(0);
            assertThat(run.get()).isEqualTo(42);
            assertThat(new GpuDiagnosis(other.smokeTest(card, kernel)).summary())
                    .isEqualTo("not tested: another Hone worker is using it");
            assertThat(new GpuDiagnosis(worker.smokeTest(card, kernel)).summary())
                    .startsWith("passed");
            assertThat(run.get()).isEqualTo(42);
        }
    }

    @Test
    void anOldDriverIsRefusedAtTheSurvey() {
        assertThatThrownBy(() -> Gpus.discover(prebuilt("VERSION=11080"), "cuda"))
                .hasMessageContaining("the driver supports CUDA 11.8, and Hone needs CUDA 12");
        assertThatThrownBy(() -> Gpus.discover(prebuilt("VERSION=50731921"), "hip"))
                .hasMessageContaining("version 5.7, and Hone needs ROCm 6");
        assertThat(Gpus.survey(prebuilt("VERSION=12000"), Gpu.Vendor.CUDA).cards())
                .hasSize(1);
    }
}
