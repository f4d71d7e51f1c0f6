package dev.hone.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardCopyOption.COPY_ATTRIBUTES;

import dev.hone.node.toolchain.Toolchain;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Runs a copy of the scripts on a private PATH, where Java, Maven and apt are fakes that log their calls. */
@Timeout(60)
abstract class FakeMachine {
    private static final String REAL_PROGRAMS =
            "bash cat cp cut dirname env find flock ln locale mkdir mv readlink rm sha1sum sleep sort stat tail touch xargs";
    static final String TOOLCHAIN =
            "mlir-opt-22 mlir-translate-22 opt-22 llc-22 llvm-ifs-22 llvm-ar-22 llvm-objcopy-22 ld.lld-22";
    static final String MAIN_SOURCE = "cli/src/main/java/Main.java";

    record Result(int exitCode, String output, String errors) {}

    final Map<String, String> environment = new HashMap<>();

    @TempDir
    Path machine;

    Path root;
    Path bin;

    @BeforeEach
    void createMachine() throws IOException {
        machine = machine.toRealPath();
        root = machine.resolve("my hone");
        bin = Files.createDirectory(machine.resolve("bin"));
        for (String script : List.of(
                "hone",
                "hone-test",
                ".ci/run",
                "scripts/setup.sh",
                "scripts/build.sh",
                "scripts/launch.sh",
                "scripts/mvn")) {
            Files.createDirectories(root.resolve(script).getParent());
            Files.copy(Path.of("..", script), root.resolve(script), COPY_ATTRIBUTES);
        }
        for (String file : List.of("pom.xml", ".mvn/jvm.config", "configs/quick.toml", MAIN_SOURCE)) {
            write(root.resolve(file), "first");
        }
        for (String name : REAL_PROGRAMS.split(" ", -1)) {
            Files.copy(onRealPath(name), bin.resolve(name), COPY_ATTRIBUTES);
        }
        Files.createSymbolicLink(bin.resolve("java"), jdk("a-17", "17.0.15").resolve("bin/java"));
        jdk("b-25", "25.0.3");
        for (String name :
                (TOOLCHAIN + " shellcheck gcc ip g++ cmake make pkg-config chromium chromedriver").split(" ", -1)) {
            fake(name, "");
        }
        fake("id", "echo 0");
        fake("micromamba", "mkdir -p \"$5/bin\" && cp \"$HOME\"/bin/{ruff,mypy} \"$5/bin\"");
        fake("ruff", "");
        fake("mypy", "");
        fake("ldconfig", "echo libgomp.so.1");
        fake("mvn", """
                echo "Tests run: 1"
                for argument; do [[ $argument != -Dhone.launcher=* ]] || work=${argument#*=}; done
                [[ -n $work ]] || exit 0
                sleep "${BUILD_SECONDS:-0}"
                mkdir -p "$work/jars" "$work/hone-cli"
                cat cli/src/main/java/* > "$work/hone-cli/cli.jar"
                """);
        environment.putAll(Map.of("PATH", bin.toString(), "HOME", machine.toString(), "HONE_JDKS", machine + "/jvm"));
    }

    /** A JDK whose java describes its call, waits for the end of its input, and then prints its jars. */
    Path jdk(String name, String version) throws IOException {
        Path home = machine.resolve("jvm").resolve(name);
        write(home.resolve("release"), "JAVA_VERSION=\"" + version + "\"\n");
        program(home.resolve("bin/javac"), "");
        program(home.resolve("bin/java"), "version=" + version + "\n" + """
                if [[ $* == *AOTMode=create* ]]; then
                    echo "java saves a cache" >> "$HOME/calls"
                    for argument; do [[ $argument != -XX:AOTCache=* ]] || echo classes > "${argument#*=}"; done
                    exit "${CACHE_FAILS:-0}"
                fi
                echo "$version in $PWD as $(locale charmap)"
                printf '[%s]' "$@"
                echo
                cat
                while [[ $1 != -cp ]]; do shift; done
                cat "${2%%:*}"
                """);
        return home;
    }

    static Path unsuffixedToolchain(Path prefix, String version) throws IOException {
        for (String name : Toolchain.PROGRAMS) {
            program(
                    prefix.resolve("bin").resolve(name),
                    "echo " + (name.equals("ld.lld") ? "LLD " : "LLVM version ") + version);
        }
        return prefix;
    }

    void fake(String name, String body) throws IOException {
        program(bin.resolve(name), "echo \"" + name + " $*\" >> \"$HOME/calls\"\n" + body);
    }

    /** Moves fakes to where the fake apt-get finds them. */
    void uninstall(String... names) throws IOException {
        Path packaged = Files.createDirectory(machine.resolve("packaged"));
        for (String name : names) {
            Files.move(bin.resolve(name), packaged.resolve(name));
        }
        fake("apt-get", "[[ $* != *install* ]] || mv \"$HOME\"/packaged/* \"$HOME/bin\"; echo unpacking");
    }

    List<String> calls(String name) throws IOException {
        return Files.readAllLines(machine.resolve("calls")).stream()
                .filter(call -> call.startsWith(name + " "))
                .toList();
    }

    Result hone(String... arguments) throws Exception {
        return finish(start(root.resolve("hone"), arguments));
    }

    Process start(Path script, String... arguments) throws IOException {
        List<String> command = new ArrayList<>(List.of(arguments));
        command.addFirst(script.toString());
        ProcessBuilder builder = new ProcessBuilder(command).directory(machine.toFile());
        builder.environment().clear();
        builder.environment().putAll(environment);
        return builder.start();
    }

    static Result finish(Process process) throws Exception {
        process.getOutputStream().close();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        String errors = new String(process.getErrorStream().readAllBytes(), UTF_8);
        return new Result(process.waitFor(), output, errors);
    }

    static Path program(Path file, String body) throws IOException {
        write(file, "#!/usr/bin/env bash\n" + body);
        return Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rwxr-xr-x"));
    }

    static Path write(Path file, String text) throws IOException {
        Files.createDirectories(file.getParent());
        return Files.writeString(file, text);
    }

    private static Path onRealPath(String name) {
        return Stream.of(System.getenv("PATH").split(":"))
                .map(directory -> Path.of(directory, name))
                .filter(Files::isExecutable)
                .findFirst()
                .orElseThrow();
    }
}
