package dev.hone.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assumptions.assumeThat;

import dev.hone.node.Devices;
import dev.hone.node.toolchain.Toolchain;
import dev.hone.results.Export;
import dev.hone.results.ResultsDatabase;
import dev.hone.testing.Seeds;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.jdbi.v3.core.Handle;
import org.jdbi.v3.core.Jdbi;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A damaged database gives the right export or an error that says so. */
class DamagedDatabaseTest {
    private static final int FLIPS = 60;

    @TempDir
    Path directory;

    private Path database;

    @BeforeEach
    void copy() throws IOException {
        database = Format7.folder(directory.resolve("tuned"));
    }

    private Handle raw() {
        return Jdbi.open("jdbc:sqlite:" + database.toUri());
    }

    private Export stored() {
        try (ResultsDatabase results = ResultsDatabase.snapshot(database)) {
            return results.exports().getFirst();
        }
    }

    @Test
    void format7OpensWhole() throws IOException {
        String trials =
                Invocation.hone("results", "trials", "--db", database).exits(0).out();
        assertThat(trials.lines().filter(line -> line.contains("passed"))).hasSize(4);
        try (Handle handle = raw()) {
            assertThat(handle.select("PRAGMA user_version").mapTo(int.class).one())
                    .isEqualTo(7);
            Map<String, byte[]> files = handle.select("SELECT * FROM export_files WHERE path NOT LIKE 'parts/%'")
                    .map((row, _) -> Map.entry(row.getString("path"), row.getBytes("contents")))
                    .collectToMap(Map.Entry::getKey, Map.Entry::getValue);
            assertThat(files)
                    .hasSize(8)
                    .allSatisfy((path, contents) -> assertThat(
                                    database.resolveSibling(Format7.DEVICE).resolve(path))
                            .hasBinaryContent(contents));
        }
        ResultsDatabase.open(database).close();
        assertThat(Invocation.hone("results", "trials", "--db", database).out()).isEqualTo(trials);
        Format7.export(database, directory.resolve("out")).exits(0);
        assertThat(Format7.digests(directory.resolve("out"))).isEqualTo(Format7.digests(database.getParent()));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    @Tag(Seeds.TAG)
    void aByteThatIsCutOffOrFlippedNeverReachesTheExport(boolean storedAgain) throws IOException {
        if (storedAgain) {
            Export export = stored();
            database = Files.move(database, directory.resolve("alone.db"));
            try (ResultsDatabase results = ResultsDatabase.open(database)) {
                results.saveExport(export);
            }
        }
        Map<String, String> right = Format7.digests(directory.resolve("tuned"));
        // The report shows trials, whose numbers have no checksums. Nor had the manifest's in format 7.
        right.keySet().removeIf(path -> path.equals("report.html") || (!storedAgain && path.equals("manifest.json")));
        byte[] whole = Files.readAllBytes(database);
        isRefused(Arrays.copyOf(whole, whole.length - 1), right);
        Set<Boolean> refusals = new HashSet<>();
        Seeds.forEach(FLIPS, (_, random) -> {
            int offset = random.nextInt(whole.length);
            while (whole[offset] == 0) {
                offset = random.nextInt(whole.length);
            }
            byte[] damaged = whole.clone();
            damaged[offset] ^= (byte) (1 << random.nextInt(8));
            refusals.add(isRefused(damaged, right));
        });
        if (Seeds.runsAtLeast(FLIPS)) {
            assertThat(refusals).contains(true);
        }
    }

    /** Checks that a database is either refused or gives the right files, and that it is left as it was. */
    private boolean isRefused(byte[] damaged, Map<String, String> right) throws IOException {
        Files.write(database, damaged);
        Path out = Files.createTempDirectory(directory, "export").resolve("out");
        Invocation export = Format7.export(database, out);
        if (export.exitCode() == 0) {
            assertThat(Format7.digests(out)).containsAllEntriesOf(right);
        } else {
            assertThat(export.err())
                    .containsPattern("damaged|database|newer Hone")
                    .doesNotContain("a fault in Hone");
            assertThat(out).doesNotExist();
        }
        assertThat(database).hasBinaryContent(damaged);
        return export.exitCode() != 0;
    }

    @Test
    void aTimingThatCannotBeReadIsNamed() {
        try (Handle handle = raw()) {
            handle.execute("UPDATE finals SET histogram = substr(histogram, 2)");
        }
        assertThat(Format7.export(database, directory.resolve("out")).exits(3).err())
                .contains("has a damaged histogram");
    }

    private void flip(String path, int offset) {
        byte[] contents = stored().files().get(path);
        contents[offset] ^= 1;
        try (Handle handle = raw()) {
            handle.execute("UPDATE export_files SET contents = ? WHERE path = ?", contents, path);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"libkernels.so", "mlir/shift-8.mlir"})
    void everyCommandRefusesIt(String path) throws IOException {
        flip(path, 1000);
        Path merged = directory.resolve("merged.db");
        assertThat(Invocation.hone("results", "merge", database, "--db", merged)
                        .exits(3)
                        .err())
                .contains("is damaged: the library for cpu-x86-64-v3 does not match its checksum");
        assertThat(merged).doesNotExist();
        Invocation.hone("report", "--db", database).exits(3);
        Invocation.hone("compare", database, database).exits(3);
    }

    @Test
    void withNoFolderBesideItFormat7sStaticLibraryMustLinkIntoTheSharedOne() throws IOException {
        database = Files.move(database, directory.resolve("alone.db"));
        Path out = directory.resolve("out");
        assertThat(Format7.export(database, out).exits(0).err()).contains("checksums only for the shared library");

        Export export = stored();
        assumeThat(Devices.fingerprint(Toolchain.find(System.getenv()), export.device()))
                .startsWith("LLVM 22.1.8 x86_64-pc-linux-gnu");
        assertThat(Invocation.hone("export", "--db", database, "--out", out)
                        .exits(0)
                        .err())
                .contains("checksums only for its code");
        // The 1.0f that shift adds.
        flip("libkernels.a", new String(export.files().get("libkernels.a"), ISO_8859_1).indexOf("\0\0\u0080?") + 2);
        assertThat(Invocation.hone("export", "--db", database, "--out", out, "--name", "other")
                        .exits(3)
                        .err())
                .contains("its static library does not match its shared one");
    }
}
