package dev.hone.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.io.MoreFiles;
import dev.hone.results.Export;
import dev.hone.results.ProblemTable;
import dev.hone.results.ResultsDatabase;
import dev.hone.results.Subject;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What an export does to the files that are in its directory already. */
class OutputFolderTest {
    @TempDir
    Path directory;

    private Path out;
    private Path device;
    private Path first;

    /** Every file of its library differs from the first's, and it has pruned {@code shift}. */
    private Path second;

    @BeforeEach
    void store() throws IOException {
        out = directory.resolve("out");
        device = out.resolve(Format7.DEVICE);
        first = Format7.copyTo(directory.resolve("first.db"));
        second = withoutShift(Format7.copyTo(directory.resolve("second.db")), Format7.DEVICE);
        try (ResultsDatabase results = ResultsDatabase.open(second)) {
            new ProblemTable(results).pruneAllBut(Format7.DEVICE, Set.of(new Subject("scale", "N=64", Format7.DEVICE)));
        }
    }

    private Path withoutShift(Path file, String deviceName) throws IOException {
        Export export;
        try (ResultsDatabase results = ResultsDatabase.snapshot(first)) {
            export = results.exports().getFirst();
        }
        SequencedMap<String, byte[]> files = new LinkedHashMap<>(export.files());
        files.remove("mlir/shift-8.mlir");
        files.replaceAll((path, bytes) -> path.startsWith("parts/") ? bytes : other(bytes));
        String manifest = "[" + new ObjectMapper().readTree(export.manifest()).get(0) + "]";
        try (ResultsDatabase results = ResultsDatabase.open(file)) {
            results.deleteWinner(new Subject("shift", "N=8", Format7.DEVICE));
            results.saveExport(
                    new Export(export.device().named(deviceName), export.toolchain(), "key", manifest, files));
        }
        return file;
    }

    private static byte[] other(byte[] bytes) {
        byte[] other = Arrays.copyOf(bytes, bytes.length);
        other[0] ^= 1;
        return other;
    }

    private List<String> exported() throws IOException {
        return new ObjectMapper()
                .readTree(out.resolve("manifest.json").toFile())
                .findValuesAsText("mlir");
    }

    private void exportFirst(boolean byEarlierRelease) throws IOException {
        Format7.export(first, out).exits(0);
        if (byEarlierRelease) {
            Files.delete(out.resolve(".hone-files"));
        }
    }

    private static Path edit(Path file) throws IOException {
        Files.writeString(file, "# mine\n", StandardOpenOption.APPEND);
        return Files.setLastModifiedTime(file, FileTime.from(Instant.now().plusSeconds(1)));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void honesFilesAreUpdatedAndTheUsersStay(boolean byEarlierRelease) throws IOException {
        exportFirst(byEarlierRelease);
        List<Path> own = List.of(device.resolve("mlir/mine.mlir"), device.resolve("notes.txt"), out.resolve("a.json"));
        for (Path file : own) {
            Files.writeString(file, "mine");
        }
        assertThat(Format7.export(second, out).exits(0).err())
                .contains("shift N=8 on cpu-x86-64-v3 is no longer exported");
        for (Path file : own) {
            assertThat(file).hasContent("mine");
            Files.delete(file);
        }
        Format7.export(second, directory.resolve("fresh")).exits(0);
        assertThat(Format7.digests(out)).isEqualTo(Format7.digests(directory.resolve("fresh")));
    }

    @ParameterizedTest
    @CsvSource({
        "cpu-x86-64-v3/kernels.py, false",
        "cpu-x86-64-v3/kernels.py, true",
        "cpu-x86-64-v3/libkernels.so, false",
        "cpu-x86-64-v3/libkernels.so, true",
        "cpu-x86-64-v3/mlir/scale-64.mlir, true",
        "manifest.json, false",
        "manifest.json, true"
    })
    void anEditedFileStopsTheExportUntilItIsMoved(String path, boolean byEarlierRelease) throws IOException {
        exportFirst(byEarlierRelease);
        Path file = edit(out.resolve(path));
        Map<String, String> before = Format7.digests(out);
        assertThat(Format7.export(second, out).exits(3).err()).contains(file.toString());
        assertThat(Format7.digests(out)).isEqualTo(before);

        Files.delete(file);
        Format7.export(first, out).exits(0);
        Format7.export(second, out).exits(0);
    }

    @ParameterizedTest
    @ValueSource(strings = {"manifest.json", "cpu-x86-64-v3/kernels.py", ".hone-files"})
    void aUsersFileOrLinkOfTheSameNameStopsIt(String path) throws IOException {
        Path file = out.resolve(path);
        MoreFiles.createParentDirectories(file);
        Files.writeString(file, "{\"name\": \"mine\"}");
        assertThat(Format7.export(first, out).exits(3).err()).contains(file.toString());
        Path target = Files.move(file, directory.resolve("target"));
        Files.createSymbolicLink(file, target);
        Format7.export(first, out).exits(3);
        assertThat(file).isSymbolicLink().hasContent("{\"name\": \"mine\"}");
        Files.delete(target);
        Format7.export(first, out).exits(3);
        assertThat(target).doesNotExist();
        assertThat(Format7.digests(out)).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void anEditedReportOrOutdatedFileStays(boolean byEarlierRelease) throws IOException {
        exportFirst(byEarlierRelease);
        Path report = edit(out.resolve("report.html"));
        Path outdated = edit(device.resolve("mlir/shift-8.mlir"));
        Invocation export = Format7.export(second, out).exits(0);
        assertThat(export.out()).contains("The report is " + out.resolve("hone-report.html"));
        assertThat(export.err()).contains(report + " is not as Hone wrote it");
        Invocation.hone("report", "--db", Files.copy(first, out.resolve("results.db")))
                .exits(0);
        assertThat(report).content().endsWith("# mine\n");
        assertThat(outdated).content().endsWith("# mine\n");

        Invocation.hone("report", "--db", first, "-o", report).exits(0);
        assertThat(Format7.export(second, out).exits(0).out()).contains("The report is " + report);
        assertThat(out.resolve("hone-report.html")).doesNotExist();
    }

    @Test
    void aLinkMayStandForADevicesFolder() throws IOException {
        Path elsewhere = Files.createDirectory(directory.resolve("elsewhere"));
        Files.createSymbolicLink(Files.createDirectory(out).resolve(Format7.DEVICE), elsewhere);
        exportFirst(false);
        Format7.export(second, out).exits(0);
        assertThat(device).isSymbolicLink();
        assertThat(MoreFiles.listFiles(elsewhere.resolve("mlir"))).hasSize(1);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void anotherDatabaseDropsNoKernelUnlessItIsToldTo(boolean byEarlierRelease) throws IOException {
        exportFirst(byEarlierRelease);
        Map<String, String> before = Format7.digests(out);
        Path other = withoutShift(directory.resolve("other.db"), Format7.DEVICE);
        assertThat(Format7.export(other, out).exits(1).err()).contains("shift N=8 on cpu-x86-64-v3", "--prune");
        assertThat(Format7.digests(out)).isEqualTo(before);

        Files.delete(out.resolve("manifest.json"));
        Format7.export(other, out).exits(1);
        Format7.export(other, out, "--prune").exits(0);
        assertThat(exported()).containsExactly("cpu-x86-64-v3/mlir/scale-64.mlir");
    }

    @Test
    void aRunThatExportsNothingLeavesAnotherDatabasesReport() throws IOException {
        exportFirst(false);
        Map<String, String> before = Format7.digests(out);
        Path source =
                Files.writeString(directory.resolve("k.tensor"), "func k(x: f32[4]) -> f32[4] { return log(x - 9) }");
        assertThat(Invocation.hone("autotune", source, "--out", out, "--db", directory.resolve("new.db"))
                        .exits(1)
                        .out())
                .doesNotContain("The report is");
        assertThat(Format7.digests(out)).isEqualTo(before);
    }

    @Test
    void anotherDatabaseDropsNoDeviceUnlessItIsToldTo() throws IOException {
        exportFirst(false);
        Path other = withoutShift(directory.resolve("other.db"), "cpu-other");
        assertThat(Format7.export(other, out).exits(0).err()).contains("cpu-x86-64-v3 is from another database");
        assertThat(exported())
                .hasSize(3)
                .allSatisfy(path -> assertThat(out.resolve(path)).exists());

        Format7.export(other, out, "--prune").exits(0);
        assertThat(exported()).containsExactly("cpu-other/mlir/scale-64.mlir");
        assertThat(device).doesNotExist();
    }
}
