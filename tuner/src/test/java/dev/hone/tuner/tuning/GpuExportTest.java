package dev.hone.tuner.tuning;

import static dev.hone.tuner.driver.DriverDouble.toolchain;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hone.model.LibraryName;
import dev.hone.node.Machine;
import dev.hone.node.toolchain.Toolchain;
import dev.hone.results.ResultsDatabase;
import dev.hone.tuner.Workshop;
import dev.hone.tuner.driver.DriverDouble;
import dev.hone.tuner.export.ReExport;
import dev.hone.tuner.plan.Target;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.OptionalInt;
import org.junit.jupiter.api.Test;

/** A GPU's library, on the doubles of the driver and of PyTorch. */
class GpuExportTest extends RunFixture {
    @Test
    void isCheckedRenamedAndCalledOnTheCallersStream() throws Exception {
        write(
                "func scale(N: constexpr, x: f32[N], by: f32, at: i32) -> f32[N] { return x * by + x[at] }\n"
                        + "func twice(N: constexpr, x: f32[N]) -> f32[N] { return x * 2 }",
                "[kernels.scale]\nshapes = [{ N = [2, 8] }]\nargs = { at = 1 }\n[kernels.twice]\nshapes = [{ N = { min = 700, max = 2100 } }]");
        Toolchain toolchain = toolchain();
        target = Target.local(toolchain, "cuda", OptionalInt.empty(), Workshop.TIME);
        try (Machine gpu = new Machine(toolchain, target.device())) {
            machine = gpu;
            Summary summary = tune(1);
            assertThat(summary.errors()).isEmpty();
            assertThat(summary.libraries()).containsExactly(library());
        }
        assertThat(library().resolveSibling("kernels.h"))
                .content()
                .contains(
                        "int hone_scale(int64_t N, const float *x, float by, int32_t at, float *result, void *stream);");

        byte[] checked = Files.readAllBytes(library());
        Toolchain withNoGpu = toolchain("CUDA=");
        Path other;
        try (ResultsDatabase database = ResultsDatabase.open(directory.resolve("results.db"))) {
            database.deleteExport(target.device().name());
            // The winners stay, as the next library shows.
            assertThatThrownBy(() -> Relink.store(toolchain("FAIL=cuCtxGetId:801"), database, target.device()))
                    .hasMessageContainingAll("status 4", "memory pools");
            assertThat(Relink.publish(withNoGpu, database, target.device(), directory.resolve("out"))
                            .warnings())
                    .singleElement()
                    .asString()
                    .contains("has not been run");
            assertThat(library()).hasBinaryContent(checked);
            ReExport.Written written = new ReExport(database, () -> withNoGpu)
                    .write(directory.resolve("other"), Optional.of(new LibraryName("other")), false, Optional.empty());
            assertThat(written.warnings()).singleElement().asString().contains("libother.so has not been run");
            other = written.libraries().getFirst();
        }

        Path caller =
                Path.of(GpuExportTest.class.getResource("/gpu-caller/caller.py").toURI());
        ProcessBuilder python =
                new ProcessBuilder("../.hone/python/bin/python", "-B", caller.toString()).redirectErrorStream(true);
        python.environment().putAll(DriverDouble.environment("MEMORY=1048576"));
        python.environment().put("PYTHONPATH", library().getParent() + ":" + other.getParent());
        assertThat(python.start().inputReader().readAllAsString()).isEqualTo("done\n");

        // The real PyTorch traces with tensors that need no GPU.
        ProcessBuilder tracer =
                new ProcessBuilder("../.hone/python/bin/python", "-B", "-c", """
                import kernels, torch
                from torch._subclasses import FakeTensorMode
                from torch.fx.experimental.proxy_tensor import make_fx
                with FakeTensorMode():
                    x = torch.empty(8, device="cuda:1")
                    y = kernels.scale(x, 0.5, 3)
                    print(y.device, list(y.shape), make_fx(lambda x: kernels.twice(x))(torch.empty(777, device="cuda:1")).code)
                """).redirectErrorStream(true);
        tracer.environment().put("PYTHONPATH", library().getParent().toString());
        assertThat(tracer.start().inputReader().readAllAsString())
                .contains("cuda:1 [8]", "torch.ops.kernels.twice.default(");
    }
}
