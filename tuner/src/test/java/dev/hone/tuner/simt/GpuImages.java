package dev.hone.tuner.simt;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import dev.hone.model.Code;
import dev.hone.model.Gpu;
import dev.hone.model.GpuCode;
import dev.hone.node.toolchain.GpuCompiler;
import dev.hone.node.toolchain.ToolFailure;
import dev.hone.tuner.Workshop;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads the instructions in what a driver would be given. */
final class GpuImages {
    private static final Optional<Path> PTXAS = Stream.concat(
                    Splitter.on(File.pathSeparator)
                            .splitToStream(System.getenv().getOrDefault("PATH", "")),
                    Stream.of("/usr/local/cuda/bin"))
            .map(directory -> Path.of(directory, "ptxas"))
            .filter(Files::isExecutable)
            .findFirst();

    private static final Pattern FUNCTION = Pattern.compile("\\.entry kernel_launch\\d+|<kernel_launch\\d+>:");

    private GpuImages() {}

    /** Each launch's PTX, which must assemble where ptxas is installed, or else its disassembly. */
    static List<String> listings(Code code, Gpu gpu, Path directory) throws IOException, ToolFailure {
        byte[] image = new GpuCompiler(Workshop.TOOLCHAIN, gpu).image(code, directory);
        String file = Files.write(directory.resolve(gpu + ".image"), image).toString();
        String text;
        if (gpu.vendor() == Gpu.Vendor.HIP) {
            Path objdump = Workshop.TOOLCHAIN.path("llc").toRealPath().resolveSibling("llvm-objdump");
            text = run(objdump.toString(), "--disassemble", "--mcpu=" + gpu, file);
        } else {
            if (PTXAS.isPresent()) {
                assemble(file, gpu);
            }
            text = new String(image, UTF_8);
        }
        List<String> listings =
                Splitter.on(FUNCTION).splitToStream(text).skip(1).toList();
        assertThat(listings).hasSameSizeAs(((GpuCode) code).launches());
        return listings;
    }

    static boolean hasPtxas() {
        return PTXAS.isPresent();
    }

    static void assemble(String file, Gpu gpu) throws IOException {
        // Without optimization it makes the same checks in far less time.
        assertThat(run(PTXAS.orElseThrow().toString(), "-O0", "-arch=" + gpu, "-o", file + ".cubin", file))
                .as("what ptxas says")
                .isEmpty();
    }

    private static String run(String... command) throws IOException {
        Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertThat(process.onExit().join().exitValue()).as(output).isZero();
        return output;
    }
}
