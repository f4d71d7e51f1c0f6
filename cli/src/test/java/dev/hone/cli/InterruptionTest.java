package dev.hone.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.hone.model.TemporaryDirectory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jdbi.v3.core.Handle;
import org.jdbi.v3.core.Jdbi;
import org.jdbi.v3.core.JdbiException;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Stops a real Hone process in the middle of a search. */
@Timeout(120)
class InterruptionTest {
    private static final int TRIALS = 12;

    @TempDir
    Path directory;

    @ParameterizedTest
    @ValueSource(strings = {"KILL", "TERM"})
    void losesNoTrialAndLeavesNoRunner(String signal) throws Exception {
        Files.writeString(
                directory.resolve("k.tensor"), "func f(a: f32[40, 40]) -> f32[40, 40] { return matmul(a, a) }");
        List<String> arguments = List.of(
                "autotune",
                directory.toString(),
                "--out",
                directory.toString(),
                "--json",
                "--no-roofline",
                "--trials",
                "" + TRIALS);
        List<String> command = new ArrayList<>(List.of(
                ProcessHandle.current().info().command().orElseThrow(),
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-cp",
                System.getProperty("java.class.path"),
                Main.class.getName()));
        command.addAll(arguments);
        Process hone = new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(directory.resolve("log").toFile())
                .start();
        while (stored().size() < 2) {
            assertThat(hone.isAlive()).isTrue();
            Thread.sleep(20);
        }
        List<String> finished = stored();
        List<ProcessHandle> children = hone.descendants().toList();
        assertThat(children).isNotEmpty();
        Invocation.program("sh", "-c", "kill -" + signal + " " + hone.pid()).exits(0);
        assertThat(hone.waitFor()).isGreaterThan(128);
        if (!signal.equals("KILL")) {
            assertThat(directory.resolve("log"))
                    .content()
                    .containsOnlyOnce("interrupted; every finished trial is stored")
                    .doesNotContain("error");
        }
        while (children.stream().anyMatch(child -> child.info().command().isPresent())) {
            Thread.sleep(20);
        }

        List<String> kept = stored();
        assertThat(kept).containsAll(finished).hasSizeLessThan(TRIALS);
        JsonNode winner = Invocation.hone(arguments.toArray()).exits(0).json().at("/winners/0");
        assertThat(winner.get("measured_now").intValue()).isEqualTo(TRIALS - kept.size());
        assertThat(stored()).containsAll(kept).hasSize(TRIALS);
        assertThat(TemporaryDirectory.path()).isDirectoryNotContaining("glob:**/hone-worker-" + hone.pid() + "-*");
    }

    /** Only the keys, since a trial is timed again if its baseline proves to have been scored at a slow moment. */
    private List<String> stored() {
        try (Handle handle = Jdbi.open("jdbc:sqlite:" + directory.resolve("results.db"))) {
            return handle.createQuery("SELECT key FROM trials")
                    .mapTo(String.class)
                    .list();
        } catch (JdbiException _) {
            // The schema is not there yet.
            return List.of();
        }
    }
}
