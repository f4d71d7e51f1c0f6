package dev.hone.bench.qualify;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.codegen.schedule.gpu.GpuScheduler;
import dev.hone.codegen.simt.warp.Barriers;
import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.simt.Instruction;
import dev.hone.frontend.simt.Intrinsic;
import dev.hone.frontend.simt.SimtKernel;
import dev.hone.model.Device;
import dev.hone.model.Gpu;
import dev.hone.model.GpuDevice;
import dev.hone.model.Tensor;
import dev.hone.node.BatchCompiler;
import dev.hone.node.Gpus;
import dev.hone.node.KernelSource;
import dev.hone.node.Machine;
import dev.hone.node.Workspace;
import dev.hone.node.bundle.Prebuilt;
import dev.hone.node.bundle.Precompiler;
import dev.hone.node.toolchain.Compiler;
import dev.hone.tuner.Workshop;
import dev.hone.tuner.driver.DriverDouble;
import dev.hone.tuner.program.SimtProgram;
import dev.hone.tuner.program.TensorProgram;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class LaneCasesTest {
    private record Compiled(List<LaneCase> cases, Prebuilt prebuilt) {}

    private static List<LaneCases.Entry> entries() throws IOException {
        return LaneCases.parse(Files.readString(Path.of("qualify/intrinsics.txt")));
    }

    private static Compiled compile(Gpu gpu, Workspace workspace) throws IOException {
        Device device = GpuDevice.anyOf(gpu);
        Path root = workspace.root().resolve("cases");
        Precompiler precompiler = new Precompiler(
                new BatchCompiler(new Compiler(Workshop.TOOLCHAIN, workspace.root()), workspace, device), root);
        List<CaseResult> skipped = new ArrayList<>();
        List<LaneCase> cases =
                new LaneCases(device, Workshop.MACHINE, Workshop.CPU, precompiler).make(entries(), skipped::add);
        Map<String, KernelSource.Result> kernels = precompiler.finish();
        assertThat(skipped).isEmpty();
        assertThat(kernels.values()).hasOnlyElementsOfType(KernelSource.Built.class);
        assertThat(cases)
                .allSatisfy(each -> assertThat(each.expected())
                        .as("the results of %s", each.name())
                        .anyMatch(result -> !Arrays.equals(result.bytes(), new byte[result.bytes().length])));
        return new Compiled(cases, new Prebuilt(root, kernels, DriverDouble.environment()));
    }

    @Test
    void everyIntrinsicThatIsEmulatedHasACase() throws IOException {
        Stream<SimtKernel> kernels = entries().stream().flatMap(entry -> switch (entry.program()) {
            case SimtProgram program -> Stream.of(Barriers.checkWaves(program.kernel(), Gpu.SM_90.warp()));
            case TensorProgram(Graph graph) ->
                new GpuScheduler(graph, Gpu.SM_90)
                        .lower(entry.knobs()).launches().stream().map(launch -> launch.kernel());
        });
        assertThat(kernels.flatMap(SimtKernel::allInstructions)
                        .filter(Instruction.Call.class::isInstance)
                        .map(call -> ((Instruction.Call) call).intrinsic()))
                .containsAll(EnumSet.complementOf(EnumSet.of(Intrinsic.SET_VECTOR_SKIP)));
    }

    @Test
    void amdsCasesCompile() throws IOException {
        try (Workspace workspace = new Workspace()) {
            assertThat(compile(Gpu.GFX942, workspace).cases)
                    .extracting(LaneCase::name)
                    .contains("get_dpp");
        }
    }

    @Test
    void nvidiasCasesPassOnTheDoubleAndOneWrongLaneIsNamed() throws IOException {
        try (Workspace workspace = new Workspace()) {
            Compiled compiled = compile(Gpu.SM_90, workspace);
            try (Machine machine = new Machine(compiled.prebuilt, Gpus.discover(compiled.prebuilt, "cuda"), "test")) {
                assertThat(compiled.cases)
                        .extracting(each -> each.run(machine, _ -> "code"))
                        .allSatisfy(result -> assertThat(result.outcome())
                                .as(result.evidence())
                                .isEqualTo(CaseResult.Outcome.PASSED));

                LaneCase shuffle = compiled.cases.getFirst();
                Tensor words = shuffle.expected().getFirst();
                long lane = words.type().stride(0) + 77 * words.type().stride(1);
                words.elements().setBits(lane, words.elements().bits(lane) ^ 1);
                CaseResult result = shuffle.run(machine, _ -> "code/7.ptx");
                assertThat(result.outcome()).isEqualTo(CaseResult.Outcome.FAILED);
                assertThat(result.detail()).startsWith("words[1, 77, 0] is").endsWith("(1 of the results)");
                assertThat(result.evidence()).contains("al.shuffle(", "code/7.ptx", "bits = ");
            }
        }
    }
}
