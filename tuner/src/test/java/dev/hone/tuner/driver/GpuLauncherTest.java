package dev.hone.tuner.driver;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.codegen.export.GpuLauncher;
import dev.hone.codegen.export.Status;
import dev.hone.codegen.mlir.MlirModule;
import dev.hone.codegen.mlir.Type;
import dev.hone.model.ElementType;
import dev.hone.model.Extent;
import dev.hone.model.Gpu;
import dev.hone.model.GpuCode;
import dev.hone.model.GpuLaunch;
import dev.hone.model.Role;
import dev.hone.model.Signature;
import dev.hone.model.TensorType;
import dev.hone.node.toolchain.Compiler;
import dev.hone.node.toolchain.ToolFailure;
import dev.hone.tuner.Workshop;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A C program calls the emitted launchers against the driver double, and checks their results itself. */
class GpuLauncherTest {
    private static final List<Gpu> GPUS = List.of(Gpu.SM_90, Gpu.GFX942);
    private static final List<Long> ONE = List.of(1L, 1L, 1L);
    private static final TensorType BUFFER = TensorType.of(ElementType.I32, 64);
    private static final Signature SIGNATURE = Signature.ofFunction(
            List.of(
                    new Signature.Parameter("in", BUFFER, Role.IN),
                    new Signature.Parameter("factor", TensorType.of(ElementType.I16), Role.IN)),
            List.of(BUFFER));

    /** The plain kernel is called with 0, so its first launch is empty and its second covers the buffer. */
    private static final Extent.Symbol FACTOR = new Extent.Symbol("factor", 0, 64, 0, 1);

    @TempDir
    private static Path directory;

    private record Session(String output, List<String> log) {
        List<String> calls(String part) {
            return log.stream().filter(line -> line.contains(part)).toList();
        }
    }

    @BeforeAll
    static void build() throws IOException, ToolFailure {
        Path sources = DriverDouble.path(GpuLauncherTest.class.getResource("/driver-callers/caller.c"))
                .getParent();
        Map<String, GpuCode> kernels = Map.of(
                "plain",
                        new GpuCode(
                                Gpu.SM_90,
                                "",
                                0,
                                List.of(
                                        twice(Extent.of(FACTOR)),
                                        twice(Extent.of(64).minus(Extent.of(FACTOR))))),
                "staged", staged(false),
                "checked", staged(true));
        for (Gpu gpu : GPUS) {
            MlirModule module = new MlirModule("test");
            GpuLauncher launcher = new GpuLauncher(module, gpu);
            StringBuilder images = new StringBuilder(".section .note.GNU-stack\n.section .rodata\n");
            kernels.forEach((name, code) -> {
                launcher.define(name, code, SIGNATURE);
                module.function(
                        "call_" + name,
                        MlirModule.Linkage.PUBLIC,
                        List.of(Type.POINTER, Type.POINTER),
                        (ir, arguments) -> ir.call(name, arguments, Type.I32).getFirst());
                images.append(".globl %s\n%1$s:\n".formatted(GpuLauncher.imageSymbol(name)));
            });
            Files.writeString(directory.resolve("images.s"), images + ".incbin \"kernels.ptx\"\n.byte 0\n");
            new Compiler(Workshop.TOOLCHAIN, directory)
                    .object(module.text(), Compiler.BASELINE, directory.resolve("launcher.o"));
            List<String> command = new ArrayList<>(List.of("gcc", "-std=gnu11", "-o", gpu.toString(), "-I" + sources));
            command.addAll(List.of(
                    "-D" + gpu.vendor().name(), sources.resolve("caller.c").toString()));
            command.addAll(List.of("launcher.o", "images.s", "-ldl", "-lpthread"));
            Programs.run(directory, Map.of(), command);
        }
    }

    private static GpuLaunch twice(Extent blocks) {
        return new GpuLaunch("twice", List.of(Extent.ONE, Extent.ONE, blocks), ONE, 0, false);
    }

    private static GpuCode staged(boolean mayFail) {
        return new GpuCode(
                Gpu.SM_90,
                "",
                64 + BUFFER.bytes(),
                List.of(
                        new GpuLaunch("scale", Extent.listOf(ONE), List.of(64L, 1L, 1L), 0, mayFail),
                        new GpuLaunch("reverse", Extent.listOf(ONE), List.of(1L, 64L, 1L), 60_000, false)));
    }

    @Test
    void worksOnTheCallersStreamAndDoesNotWait() throws IOException {
        for (Gpu gpu : GPUS) {
            Session session = run(gpu, List.of("stream"));
            assertThat(session.calls("LaunchKernel"))
                    .map(line -> line.replaceAll(".*stream=(\\d).*", "$1"))
                    .containsExactly("1", "1", "1", "0", "0");
            assertThat(session.calls("Synchronize")).as("only the caller's own").hasSize(1);
            assertThat(session.calls("ModuleLoad")).hasSize(2);
            assertThat(session.calls("llocAsync")).hasSize(2).hasSameSizeAs(session.calls("FreeAsync"));
        }
    }

    @Test
    void reportsAFailedCheckAndForgetsIt() throws IOException {
        for (Gpu gpu : GPUS) {
            assertThat(run(gpu, List.of("checks")).output).isEqualTo(codes(Status.ERROR_RUNTIME));
        }
    }

    @Test
    void loadsOnceForEachDeviceAmongThreads() throws IOException {
        for (Gpu gpu : GPUS) {
            assertThat(run(gpu, List.of("threads")).calls("ModuleLoad"))
                    .hasSize(2)
                    .doesNotHaveDuplicates();
        }
    }

    @Test
    void tellsContextsApartEvenUnderOneHandle() throws IOException {
        assertThat(run(Gpu.SM_90, List.of("contexts")).calls("ModuleLoad")).hasSize(3);
    }

    @Test
    void borrowsTheBuffersContextForAThreadThatHasNone() throws IOException {
        Session session = run(Gpu.SM_90, List.of("thrice"));
        assertThat(session.output).isEqualTo(codes(Status.OK, Status.OK, Status.OK));
        assertThat(session.calls("references=").getLast())
                .as("the caller's and the module's")
                .contains("references=2");
    }

    @Test
    void prefersTheHipRuntimeThatIsLoaded() throws IOException {
        Path own = Files.copy(DriverDouble.directory().resolve("libamdhip64.so"), directory.resolve("bundled.so"));
        assertThat(run(Gpu.GFX942, List.of("stream", own.toString())).calls("LaunchKernel"))
                .hasSize(5);
    }

    @Test
    void refusesWhatCannotRunTheImage() throws IOException {
        Status refused = Status.ERROR_DEVICE_NOT_SUPPORTED;
        for (Gpu gpu : GPUS) {
            assertThat(run(gpu, List.of("unprepared"), "CUDA=", "HIP=").output).isEqualTo(codes(refused));
        }
        for (String setting : List.of("CUDA=sm_80,sm_80", "SHARED=50000", "BLOCK_REGISTERS=1024")) {
            assertThat(run(Gpu.SM_90, List.of("thrice"), Map.of("FAIL", ""), setting).output)
                    .as(setting)
                    .isEqualTo(codes(refused, refused, refused));
        }
    }

    @Test
    void aHipLibraryWithAVersionIsPreferredToALinkWithNone(@TempDir Path other) throws IOException {
        Files.copy(DriverDouble.directory().resolve("libcuda.so.1"), other.resolve("libamdhip64.so"));
        Path runtime =
                Files.copy(DriverDouble.directory().resolve("libamdhip64.so"), other.resolve("libamdhip64.so.6"));
        Map<String, String> both = Map.of("LD_LIBRARY_PATH", other.toString());

        assertThat(run(Gpu.GFX942, List.of("unprepared"), both).calls("hipInit"))
                .isNotEmpty();
        Files.delete(runtime);
        assertThat(run(Gpu.GFX942, List.of("unprepared"), both).output)
                .isEqualTo(codes(Status.ERROR_DEVICE_NOT_SUPPORTED));
    }

    @Test
    void refusesADriverThatLacksItsFunctions(@TempDir Path other) throws IOException {
        Files.copy(DriverDouble.directory().resolve("libamdhip64.so"), other.resolve("libcuda.so.1"));
        assertThat(run(Gpu.SM_90, List.of("unprepared"), Map.of("LD_LIBRARY_PATH", other.toString())).output)
                .isEqualTo(codes(Status.ERROR_DEVICE_NOT_SUPPORTED));
    }

    @Test
    void reportsEachCallThatFailsAndRecovers() throws IOException {
        for (Gpu gpu : GPUS) {
            List<String> names = run(gpu, List.of("thrice")).log.stream()
                    .map(line -> line.split(" ", 2)[0])
                    .toList();
            // The launcher's first call starts the driver, and the caller's last fetches the result.
            int first = names.lastIndexOf(names.getFirst()) + 1;
            for (String name :
                    names.subList(first, names.size()).stream().distinct().toList()) {
                if (name.equals("cuCtxPopCurrent_v2")) {
                    continue; // Its failure leaves the context current, which the caller takes for a fault.
                }
                long turn =
                        names.subList(0, first).stream().filter(name::equals).count() + 1;
                Session session = run(gpu, List.of("thrice"), Map.of("FAIL", name + ":999:" + turn));
                Status status =
                        name.equals("cuFuncSetAttribute") ? Status.ERROR_DEVICE_NOT_SUPPORTED : Status.ERROR_RUNTIME;
                assertThat(session.output)
                        .as(name)
                        .isEqualTo(
                                name.contains("Release")
                                        ? codes(Status.OK, status, Status.OK)
                                        : codes(status, Status.OK, Status.OK));
                assertThat(session.calls("llocAsync context").size())
                        .as("%s leaks no scratch memory", name)
                        .isEqualTo(session.calls("FreeAsync").size());
                assertThat(session.calls("ModuleLoadData context").size()
                                - session.calls("ModuleUnload").size())
                        .as("%s leaks no module", name)
                        .isOne();
            }
        }
        assertThat(run(Gpu.SM_90, List.of("thrice"), Map.of("FAIL", "cuMemAllocAsync:2:2")).output)
                .isEqualTo(codes(Status.OK, Status.ERROR_OUT_OF_MEMORY, Status.OK));
    }

    private static String codes(Status... statuses) {
        return String.join(
                " ",
                List.of(statuses).stream()
                        .map(status -> Integer.toString(status.code()))
                        .toList());
    }

    private static Session run(Gpu gpu, List<String> arguments, String... settings) throws IOException {
        return run(gpu, arguments, Map.of(), settings);
    }

    private static Session run(Gpu gpu, List<String> arguments, Map<String, String> variables, String... settings)
            throws IOException {
        Path log = Files.createTempFile(directory, "calls", ".log");
        Map<String, String> environment =
                DriverDouble.environment("CUDA=sm_90,sm_90", "HIP=gfx942,gfx942", "LOG=" + log);
        environment.putAll(DriverDouble.environment(settings));
        environment.putAll(variables);
        List<String> command =
                new ArrayList<>(List.of(directory.resolve(gpu.toString()).toString()));
        command.addAll(arguments);
        return new Session(Programs.run(directory, environment, command).strip(), Files.readAllLines(log));
    }
}
