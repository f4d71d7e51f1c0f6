package dev.hone.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.node.toolchain.Toolchain;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

/**
 * Hone in a process and a temporary directory of its own. Its toolchain is the real one, behind a script that a test
 * can hold up, and that kills the process if the code has {@link #POISON} in it.
 */
final class HoneProcess implements AutoCloseable {
    static final int POISON = 7_777_777;

    private static final Toolchain TOOLCHAIN = Toolchain.find(System.getenv());

    private static final AtomicInteger HOSTS = new AtomicInteger();

    final Path home;
    final Process process;

    /** The prefix is a command that runs another, or empty. */
    HoneProcess(Path home, List<String> prefix, Object... arguments) throws IOException {
        this.home = Files.createDirectories(home);
        Path tools = Files.createDirectory(home.resolve("llvm"));
        Files.createDirectory(home.resolve("tmp"));
        List<String> words = Stream.of(arguments).map(Object::toString).toList();
        Path gate = Files.writeString(
                tools.resolve("mlir-opt-" + Toolchain.RELEASE), """
            #!/bin/sh
            code=$(cat)
            case $code in *%d*) kill -9 $PPID; exit 1 ;; esac
            case $code in *candidate0*)
                while [ -e hold ] && kill -0 $PPID; do touch holding; sleep 0.05; done ;;
            esac
            printf '%%s\\n' "$code" | '%s' "$@"
            """.formatted(POISON, TOOLCHAIN.path("mlir-opt")));
        Files.setPosixFilePermissions(gate, PosixFilePermissions.fromString("rwx------"));
        List<String> command = new ArrayList<>(prefix);
        command.addAll(launcher(home.resolve("tmp")));
        command.addAll(words);
        ProcessBuilder builder = new ProcessBuilder(command)
                .directory(home.toFile())
                .redirectOutput(home.resolve("out").toFile())
                .redirectError(home.resolve("log").toFile());
        builder.environment()
                .put("PATH", tools + ":" + TOOLCHAIN.path("llc").getParent() + ":" + System.getenv("PATH"));
        // A coordinator that leaves the work to others gets no toolchain at all.
        builder.environment().put("HONE_LLVM", words.contains("--no-local-worker") ? home.toString() : "");
        process = builder.start();
    }

    /** The command that starts Hone from the classes under test. */
    static List<String> launcher(Path temporary) {
        return List.of(
                "env",
                "TMPDIR=" + temporary,
                ProcessHandle.current().info().command().orElseThrow(),
                "--enable-native-access=ALL-UNNAMED",
                "--sun-misc-unsafe-memory-access=allow",
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                // Each stands for a host of its own, and so takes no turns on the cores with the others.
                "-Duser.name=%s-%d".formatted(System.getProperty("user.name"), HOSTS.incrementAndGet()),
                "-cp",
                System.getProperty("java.class.path"),
                Main.class.getName());
    }

    String log() throws IOException {
        return Files.readString(home.resolve("log"));
    }

    void await(Callable<Boolean> condition) throws Exception {
        long deadline = System.nanoTime() + 120_000_000_000L;
        while (true) {
            boolean alive = process.isAlive();
            if (condition.call()) {
                return;
            }
            assertThat(alive && System.nanoTime() < deadline)
                    .as("%s:\n%s", home, log())
                    .isTrue();
            Thread.sleep(50);
        }
    }

    void awaitLog(String text) throws Exception {
        await(() -> log().contains(text));
    }

    /** The next compilation of candidates waits until it is released. */
    void hold() throws IOException {
        Files.createFile(home.resolve("hold"));
    }

    void awaitHolding() throws Exception {
        Files.deleteIfExists(home.resolve("holding"));
        await(() -> Files.exists(home.resolve("holding")));
    }

    void release() throws IOException {
        Files.delete(home.resolve("hold"));
    }

    void signal(String name) throws Exception {
        Invocation.program("sh", "-c", "kill -" + name + " " + process.pid()).exits(0);
    }

    Invocation exits(int code) throws Exception {
        await(() -> !process.isAlive());
        return new Invocation(process.exitValue(), Files.readString(home.resolve("out")), log()).exits(code);
    }

    @Override
    public void close() {
        List<ProcessHandle> children = process.descendants().toList();
        process.destroyForcibly().onExit().join();
        children.forEach(ProcessHandle::destroyForcibly);
    }
}
