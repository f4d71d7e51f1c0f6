package dev.hone.tuner.output;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assumptions.assumeThat;

import com.google.common.io.MoreFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Another process commits one version of some files after another, and is stopped, killed or refused room. */
class OutputDirectoryTest {
    private static final List<String> PATHS = List.of("cpu/lib.so", "cpu/lib.h", "cpu/mlir/f.mlir", "manifest");

    @TempDir
    Path root;

    static final class Writer {
        public static void main(String[] arguments) throws IOException {
            for (long version = 1; version <= Long.parseLong(arguments[1]); version++) {
                commit(Path.of(arguments[0]), version);
                if (version == 1) {
                    System.out.println("committed");
                }
            }
        }
    }

    /** The third file is the largest. */
    private static void commit(Path root, long version) throws IOException {
        try (OutputDirectory out = OutputDirectory.open(root)) {
            out.commit(
                    PATHS.stream()
                            .map(path -> new OutputDirectory.File(
                                    path,
                                    (version + "\n" + " ".repeat(path.endsWith(".mlir") ? 100_000 : 10) + "end")
                                            .getBytes(UTF_8)))
                            .toList(),
                    List.of());
        }
    }

    private Process writer(String limit, long versions) throws IOException {
        return new ProcessBuilder(
                        "sh",
                        "-c",
                        "ulimit -f " + limit + " && exec \"$@\"",
                        "sh",
                        ProcessHandle.current().info().command().orElseThrow(),
                        "--enable-native-access=ALL-UNNAMED",
                        "-XX:TieredStopAtLevel=1",
                        "-XX:+UseSerialGC",
                        "-XX:-UsePerfData",
                        "-cp",
                        System.getProperty("java.class.path"),
                        Writer.class.getName(),
                        root.toString(),
                        Long.toString(versions))
                .redirectErrorStream(true)
                .start();
    }

    /** Of each file but the list, all of which must be whole. */
    private Map<String, String> versions() throws IOException {
        Map<String, String> versions = new TreeMap<>();
        try (Stream<Path> all = Files.walk(root)) {
            for (Path file : all.filter(Files::isRegularFile).toList()) {
                if (!file.endsWith(FileIndex.FILE_NAME)) {
                    String text = Files.readString(file);
                    assertThat(text.strip()).as("%s", file).endsWith("end");
                    versions.put(root.relativize(file).toString(), text.substring(0, text.indexOf('\n')));
                }
            }
        }
        return versions;
    }

    private void assertConsistent() throws IOException {
        Map<String, String> versions = versions();
        assertThat(Set.copyOf(versions.values())).as("%s", versions).hasSizeLessThan(2);
        assertThat(versions.keySet()).isSubsetOf(PATHS);
        if (versions.containsKey("manifest")) {
            assertThat(versions).containsOnlyKeys(PATHS);
        }
    }

    /** A stopped process has left what a kill would, so one process serves for many kills. */
    @Test
    void atNoMomentAreFilesMixedOrPartial() throws Exception {
        Optional<UnnamedFile> probe = UnnamedFile.in(root);
        probe.ifPresent(UnnamedFile::close);
        assumeThat(probe).as("the file system has O_TMPFILE").isPresent();
        Process writer = writer("unlimited", Long.MAX_VALUE);
        try {
            assertThat(writer.inputReader().readLine()).isEqualTo("committed");
            for (int sample = 0; sample < 100; sample++) {
                signal(writer, "CONT");
                signal(writer, "STOP");
                while (!isStopped(writer)) {
                    Thread.sleep(1);
                }
                assertConsistent();
            }
        } finally {
            writer.destroyForcibly().waitFor();
        }
        commit(root, 0);
        assertThat(versions())
                .containsOnlyKeys(PATHS)
                .allSatisfy((_, version) -> assertThat(version).isEqualTo("0"));
    }

    private static void signal(Process process, String name) throws Exception {
        assertThat(new ProcessBuilder("sh", "-c", "kill -" + name + " " + process.pid())
                        .start()
                        .waitFor())
                .isZero();
    }

    private static boolean isStopped(Process process) throws IOException {
        for (Path thread : MoreFiles.listFiles(Path.of("/proc/" + process.pid() + "/task"))) {
            try {
                if (!Files.readString(thread.resolve("stat")).contains(") T ")) {
                    return false;
                }
            } catch (NoSuchFileException _) {
                return false;
            }
        }
        return true;
    }

    @Test
    void writersTakeTurnsAndOneThatIsAskedToEndFinishesItsCommit() throws Exception {
        Process writer = writer("unlimited", Long.MAX_VALUE);
        try {
            assertThat(writer.inputReader().readLine()).isEqualTo("committed");
            for (int turn = 0; turn < 5; turn++) {
                commit(root, -turn);
            }
            signal(writer, "TERM");
            assertThat(writer.waitFor()).isEqualTo(128 + 15);
        } finally {
            writer.destroyForcibly().waitFor();
        }
        assertThat(versions()).containsOnlyKeys(PATHS);
        assertConsistent();
    }

    @Test
    void aFileThatDoesNotFitChangesNothing() throws Exception {
        assertThat(writer("64", 1).onExit().get().inputReader().readAllAsString())
                .contains("cannot write " + root.resolve("cpu/mlir/f.mlir"));
        assertThat(root).isEmptyDirectory();

        commit(root, 0);
        assertThat(writer("64", 1).waitFor()).isOne();
        assertThat(versions()).containsOnlyKeys(PATHS).containsEntry("manifest", "0");
        assertConsistent();
    }

    @Test
    void whatAKillLeftOnAnotherFileSystemIsClearedAway() throws IOException {
        commit(root, 0);
        Files.writeString(root.resolve("cpu/.partial-4321"), "half");
        Files.writeString(
                root.resolve(FileIndex.FILE_NAME), Files.readString(root.resolve(FileIndex.FILE_NAME)) + "{\"pa");
        commit(root, 1);
        assertThat(versions()).containsOnlyKeys(PATHS).containsEntry("manifest", "1");
    }
}
