package dev.hone.tuner.driver;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;
import static java.util.stream.Collectors.joining;

import dev.hone.model.Code;
import dev.hone.model.GpuCode;
import dev.hone.model.Signature;
import dev.hone.model.Tensor;
import dev.hone.node.toolchain.Toolchain;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URISyntaxException;
import java.net.URL;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Builds the test double of the GPU drivers. {@code driver-double/README.md} lists its rules and settings. */
public final class DriverDouble {
    private static final Path CLASSES =
            path(DriverDouble.class.getProtectionDomain().getCodeSource().getLocation());

    /** Another module's tests find this class in a jar, beside the directory that it was made from. */
    static final Path SOURCES =
            (Files.isDirectory(CLASSES) ? CLASSES : CLASSES.resolveSibling("test-classes")).resolve("driver-double");

    static final List<String> COMPILER = List.of("g++", "-std=c++20", "-Wall", "-fPIC", "-fvisibility=hidden");

    private static Path directory;

    /**
     * What a kernel's launches left.
     *
     * @param status 0, or the number of the run-time check that failed
     */
    public record Ran(List<Tensor> outputs, int status) {}

    private DriverDouble() {}

    /** Holds {@code libcuda.so.1} and {@code libamdhip64.so}. */
    public static synchronized Path directory() {
        if (directory == null) {
            try {
                directory = built();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
        return directory;
    }

    /** What a process needs in its environment to find the double, with settings such as {@code CUDA=sm_80,sm_80}. */
    public static Map<String, String> environment(String... settings) {
        Map<String, String> environment = new HashMap<>();
        environment.put("LD_LIBRARY_PATH", directory().toString());
        for (String setting : settings) {
            String[] parts = setting.split("=", 2);
            environment.put("HONE_DOUBLE_" + parts[0], parts[1]);
        }
        return environment;
    }

    /** One whose runners find the double, with those settings. */
    public static Toolchain toolchain(String... settings) {
        Map<String, String> environment = new HashMap<>(System.getenv());
        environment.putAll(environment(settings));
        return Toolchain.find(environment);
    }

    /**
     * Runs a kernel's launches on an sm_90 in this process. A failed load or a fault throws, with its line of PTX.
     *
     * @param inputs one for each of the signature's, scalars too
     */
    public static Ran run(String ptx, Code code, Signature signature, List<Tensor> inputs) {
        try (DoubleContext context = new DoubleContext()) {
            return context.run(ptx, (GpuCode) code, signature, inputs);
        }
    }

    private static Path built() throws IOException {
        List<Path> sources;
        try (Stream<Path> files = Files.walk(SOURCES)) {
            sources = files.filter(Files::isRegularFile).sorted().toList();
        }
        Path target =
                Files.createDirectories(CLASSES.resolveSibling("driver-double").resolve(digest(sources)));
        try (FileChannel channel = FileChannel.open(target.resolve("lock"), CREATE, WRITE);
                var _ = channel.lock()) {
            if (Files.notExists(target.resolve("done"))) {
                compile(sources, target);
                Files.createFile(target.resolve("done"));
            }
        }
        return target;
    }

    private static void compile(List<Path> sources, Path target) throws IOException {
        // Files share a translation unit, since reading the standard headers costs more than any one of them does.
        for (String part : List.of("ptx", "device")) {
            Files.writeString(
                    target.resolve(part + ".cpp"),
                    sources.stream()
                            .filter(file -> file.startsWith(SOURCES.resolve(part))
                                    && file.toString().endsWith(".cpp"))
                            .map(file -> "#include \"" + SOURCES.relativize(file) + "\"\n")
                            .collect(joining()));
        }
        compiler(target, "-O1", "-ffp-contract=off", "-I" + SOURCES, "-c", "ptx.cpp");
        compiler(target, "-O1", "-I" + SOURCES, "-c", "device.cpp");
        // Without a soname, loading libcuda.so.1 by its path does not answer a later search for a real driver.
        link(target, "cuda.cpp", "-o", "libcuda.so.1");
        link(target, "hip.cpp", "-o", "libamdhip64.so", "-Wl,-soname,libamdhip64.so.6");
        Files.deleteIfExists(target.resolve("libamdhip64.so.6"));
        Files.createSymbolicLink(target.resolve("libamdhip64.so.6"), Path.of("libamdhip64.so"));
    }

    private static void link(Path target, String source, String... options) {
        Path api = SOURCES.resolve("api");
        List<String> arguments = new ArrayList<>(List.of(options));
        arguments.addAll(List.of("-shared", api.resolve(source).toString(), "ptx.o", "device.o", "-Wl,-z,defs"));
        arguments.addAll(List.of("-Xlinker", "--version-script=" + api.resolve("exports.map")));
        compiler(target, arguments.toArray(String[]::new));
    }

    static void compiler(Path directory, String... arguments) {
        Programs.run(
                directory,
                Map.of(),
                Stream.concat(COMPILER.stream(), Stream.of(arguments)).toList());
    }

    private static String digest(List<Path> files) throws IOException {
        try {
            MessageDigest digest = MessageDigest.getInstance("SHA-256");
            for (Path file : files) {
                digest.update(SOURCES.relativize(file).toString().getBytes(UTF_8));
                digest.update(Files.readAllBytes(file));
            }
            return HexFormat.of().formatHex(digest.digest(), 0, 8);
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }

    static Path path(URL url) {
        try {
            return Path.of(url.toURI());
        } catch (URISyntaxException e) {
            throw new IllegalStateException(e);
        }
    }
}
