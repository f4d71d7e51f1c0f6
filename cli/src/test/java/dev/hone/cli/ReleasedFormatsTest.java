package dev.hone.cli;

import static dev.hone.cli.Format7.digests;
import static dev.hone.cli.Invocation.hone;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assumptions.assumeThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.io.Resources;
import dev.hone.results.ResultsDatabase;
import dev.hone.results.Winner;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.jdbi.v3.core.Jdbi;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Opens what release 0.1.0 wrote, none of whose keys a plan gives today. The archive has its sources, the directory that
 * two runs of {@code hone autotune} left, a bundle's results file, and in {@code printed} what that release said of them.
 */
class ReleasedFormatsTest {
    private static final String DEVICE = "cpu-x86-64-v2";
    private static final String OUT_OF_DATE = "stored as out of date";

    @TempDir
    Path directory;

    private Path kernels;
    private Path out;
    private Path database;
    private Path results;

    @BeforeEach
    void unpack() throws IOException, InterruptedException {
        Path archive = Files.write(
                directory.resolve("release.tar.gz"),
                Resources.toByteArray(Resources.getResource(getClass(), "export/release-0.1.0.tar.gz")));
        Invocation.program("tar", "-xzf", archive, "-C", directory).exits(0);
        kernels = directory.resolve("kernels");
        out = directory.resolve("hone-out");
        database = out.resolve("results.db");
        results = directory.resolve("results.jsonl");
        // As if they had been tuned where they now are.
        Jdbi.create("jdbc:sqlite:" + database.toUri())
                .useHandle(handle -> handle.execute("UPDATE winners SET project = ?", kernels.toString()));
    }

    private JsonNode printed(String name) throws IOException {
        return new ObjectMapper()
                .readTree(directory.resolve("printed/" + name + ".json").toFile());
    }

    private static JsonNode listed(String what, Path database) throws IOException {
        return hone("results", what, "--json", "--db", database).exits(0).json();
    }

    private static List<JsonNode> without(JsonNode rows, String... fields) {
        return rows.valueStream()
                .<JsonNode>map(row -> row.<ObjectNode>deepCopy().without(List.of(fields)))
                .toList();
    }

    /** Later releases may add fields. */
    private static void assertHolds(JsonNode now, JsonNode then) {
        if (then.isObject()) {
            then.properties().forEach(field -> assertHolds(now.path(field.getKey()), field.getValue()));
        } else if (then.isArray()) {
            assertThat(now).hasSameSizeAs(then);
            for (int index = 0; index < then.size(); index++) {
                assertHolds(now.get(index), then.get(index));
            }
        } else {
            assertThat(now).isEqualTo(then);
        }
    }

    private void assertListedAsThen() throws IOException {
        for (String what : List.of("trials", "winners", "runs")) {
            assertHolds(listed(what, database), printed(what));
        }
        JsonNode changes = printed("compare").get("changes");
        // It is worked out, and not stored.
        changes.forEach(change -> ((ObjectNode) change).remove("limit"));
        assertHolds(hone("compare", "--json", "--db", database).exits(0).json().get("changes"), changes);
        JsonNode report =
                hone("report", "--format", "json", "--db", database).exits(0).json();
        assertThat(report.get("winners").valueStream().map(winner -> winner.get("median_ns")))
                .containsExactlyInAnyOrderElementsOf(printed("winners").findValues("median_ns"));
        assertThat(report.get("winners")).allMatch(winner -> winner.has("roofline_share"));
    }

    @Test
    void itsDatabaseIsListedAsItWasBeforeAndAfterMigration() throws IOException {
        assertListedAsThen();
        ResultsDatabase.open(database).close();
        assertListedAsThen();
    }

    @Test
    void itsLibraryIsExportedAsItWasWithAWarning() throws IOException {
        Map<String, String> before = digests(out.resolve(DEVICE));
        JsonNode manifest =
                new ObjectMapper().readTree(out.resolve("manifest.json").toFile());
        for (Path folder : List.of(directory.resolve("elsewhere"), out)) {
            Invocation export =
                    hone("export", "--db", database, "--out", folder, "--json").exits(0);
            assertThat(export.json().get("stale")).hasSize(3);
            assertThat(export.err()).contains("is exported as it was tuned", "Hone itself has changed");
            assertThat(digests(folder.resolve(DEVICE))).hasSize(9).isEqualTo(before);
            assertHolds(
                    new ObjectMapper().readTree(folder.resolve("manifest.json").toFile()), manifest);
        }
    }

    /** Its threaded winner calls a function of libgomp that today's code does not. */
    @Test
    void itsLibraryCanBeRenamed() throws IOException {
        assumeX86();
        assertThat(out.resolve(DEVICE + "/mlir/scale-131072.mlir")).content().contains("@GOMP_parallel(");
        hone("export", "--db", database, "--out", out, "--name", "other").exits(0);
        assertThat(out.resolve(DEVICE + "/other.h")).content().contains("other_scale", "other_twice");
        assertThat(out.resolve(DEVICE + "/libother.so")).isNotEmptyFile();
    }

    @Test
    void aNewRunMeasuresAgainAndLosesNoTrialOrWinner() throws IOException {
        assumeX86();
        JsonNode tuned = hone(
                        "autotune",
                        kernels,
                        "--out",
                        out,
                        "--kernel",
                        "twice",
                        "--target=cpu:x86-64-v2",
                        "--threads=1",
                        "--profile=quick",
                        "--trials=2",
                        "--no-roofline",
                        "--json")
                .exits(0)
                .json()
                .at("/winners/0");
        assertThat(tuned.get("measured_now")).isEqualTo(tuned.get("tried"));
        assertThat(out.resolve(DEVICE + "/kernels.h"))
                .content()
                .contains("hone_twice")
                .doesNotContain("hone_scale");

        List<JsonNode> trials = without(listed("trials", database).get("trials"));
        assertThat(trials).containsAll(without(printed("trials").get("trials")));
        assertHolds(
                hone("results", "winners", "--json", "--run", 2, "--db", database)
                        .exits(0)
                        .json(),
                printed("winners"));
        assertThat(winners(DEVICE))
                .extracting(winner -> winner.subject().kernel())
                .containsExactly("scale", "scale", "twice");
        assertThat(winners(DEVICE).getLast().key()).isNotIn(printed("winners").findValuesAsText("key"));
    }

    @Test
    void itsResultsFileIsStoredWholeAndNeverExported() throws IOException {
        Path fresh = directory.resolve("fresh");
        Path stored = fresh.resolve("results.db");
        assertThat(hone("import", results, "--project", kernels, "--out", fresh)
                        .exits(0)
                        .err())
                .contains("15 new records", OUT_OF_DATE);
        for (String what : List.of("trials", "winners")) {
            assertThat(without(listed(what, stored).get(what), "device", "problem", "key"))
                    .isEqualTo(without(printed("imported-" + what).get(what), "device", "problem", "key"));
        }
        assertThat(hone("report", "--format", "json", "--db", stored)
                        .exits(0)
                        .json()
                        .get("winners"))
                .hasSize(3);
        assertThat(fresh.resolve("report.html")).content().contains("twice").doesNotContain("The winner's MLIR");

        assertThat(hone("import", results, "--project", kernels, "--out", fresh)
                        .exits(0)
                        .err())
                .contains("0 new records");
        hone("export", "--db", stored, "--out", fresh).exits(1);
        assertThat(digests(fresh)).containsOnlyKeys("report.html");
    }

    @Test
    void itsResultsFileLeavesAnExportAsItIs() throws IOException {
        Map<String, String> before = digests(out.resolve(DEVICE));
        hone("import", results, "--project", kernels, "--out", out).exits(0);
        assertThat(digests(out.resolve(DEVICE))).isEqualTo(before);
        assertThat(listed("trials", database).get("trials")).hasSize(12 + 9);
        // The node was the machine that had tuned, and each of its finals had the stored winner's configuration.
        assertThat(listed("winners", database).findValuesAsText("run")).containsExactly("3", "3", "3");
    }

    private List<Winner> winners(String device) {
        try (ResultsDatabase stored = ResultsDatabase.snapshot(database)) {
            return stored.winners(device);
        }
    }

    private static void assumeX86() {
        assumeThat(System.getProperty("os.arch")).isEqualTo("amd64");
    }
}
