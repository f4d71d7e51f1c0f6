package dev.hone.tuner.bundle;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.collect.Iterables;
import com.google.common.io.Resources;
import dev.hone.model.CpuDevice;
import dev.hone.model.Device;
import dev.hone.model.Failure;
import dev.hone.model.Gpu;
import dev.hone.model.GpuDevice;
import dev.hone.model.HoneException;
import dev.hone.model.Outcome;
import dev.hone.model.Usage;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ResultsFileTest {
    private static final ResultRecord.Heading HEADING = Records.heading("first", Records.DEVICE);
    private static final Duration SECOND = Duration.ofSeconds(1);
    private static final List<ResultRecord.Event> EVENTS = List.of(
            new ResultRecord.Trial(0, SECOND, "k0", Records.measured("k0", 5)),
            new ResultRecord.Trial(0, SECOND, "k1", new Outcome.Rejected(new Failure(Failure.Kind.WRONG, "a\n\"ü\""))),
            new ResultRecord.Final(0, SECOND, List.of(Records.finalist("k0", 5)), List.of()));

    private Path file;
    private String whole;

    @BeforeEach
    void write(@TempDir Path directory) throws IOException {
        file = directory.resolve("results.jsonl");
        try (ResultsFile results = ResultsFile.open(file, HEADING)) {
            for (ResultRecord.Event event : EVENTS) {
                results.add(event);
            }
        }
        whole = Files.readString(file);
    }

    /** Renaming a class or a component must not change the format. */
    @Test
    void aReleasedFileIsWrittenAgainByteForByte(@TempDir Path directory) throws IOException {
        Files.write(file, Resources.toByteArray(Resources.getResource(getClass(), "release-0.1.0.jsonl")));
        RecordedResults released = RecordedResults.read(file);
        Path copy = directory.resolve("copy.jsonl");
        try (ResultsFile results = ResultsFile.open(copy, released.heading())) {
            for (ResultRecord record : Iterables.concat(
                    released.events().values(), released.peaks().values())) {
                results.add(record);
            }
        }
        assertThat(copy).hasSameBinaryContentAs(file);
    }

    /** That file has no GPU and no obstacle. */
    @Test
    void aGpusRecordsKeepTheirReleasedForm() throws IOException {
        assertThat(Json.MAPPER.writeValueAsString(List.of(
                        new GpuDevice("cuda-h100", "H100", Gpu.SM_90, "sm_90, 132 multiprocessors, driver 12040", 1, 2),
                        new Usage(3, 4, 5),
                        new ResultRecord.Obstacle(6, SECOND, "why"))))
                .isEqualTo("""
    [{"name":"cuda-h100","description":"H100","model":"sm_90","features":"sm_90, 132 multiprocessors, driver 12040",\
    "vector_bits":128,"vector_registers":255,"level1_bytes":1,"level2_bytes":2},\
    {"registers":3,"shared_bytes":4,"spilled_bytes":5},{"lot":6,"took":"PT1S","reason":"why"}]""");
    }

    private void assertRefused(String text, String message) throws IOException {
        Files.writeString(file, text);
        assertThatThrownBy(() -> RecordedResults.read(file))
                .isInstanceOf(HoneException.class)
                .hasMessageContaining(message);
    }

    /** A change here needs a new version, and a reader for this one. */
    @Test
    void theFormatStaysAsItWasReleased() throws IOException {
        assertThat(whole)
                .isEqualTo(Resources.toString(
                        Resources.getResource(getClass(), "version1.jsonl"), StandardCharsets.UTF_8));
    }

    @Test
    void aWriterKilledInARecordLosesOnlyThat() throws IOException {
        String uncounted = RecordedResults.firstLine(Records.heading("first", Records.DEVICE), 3)
                + whole.substring(whole.indexOf('\n') + 1);
        int last = whole.lastIndexOf('\n', whole.length() - 2) + 1;
        for (int length : List.of(last, last + 1, last + 60, whole.length() - 1)) {
            Files.writeString(file, uncounted.substring(0, length));
            try (ResultsFile results = ResultsFile.open(file, HEADING)) {
                assertThat(results.earlier()).isEqualTo(EVENTS.subList(0, 2));
                results.add(EVENTS.getLast());
            }
            assertThat(Files.readString(file)).isEqualTo(whole);
        }
        Files.writeString(file, uncounted);
        assertThat(RecordedResults.read(file).events().values()).containsExactlyElementsOf(EVENTS);
    }

    @Test
    void aFileThatWasCutOrChangedIsRefused() throws IOException {
        for (int place = 60; place < whole.length(); place += 37) {
            assertRefused(whole.substring(0, place), "is damaged");
            assertRefused(whole.substring(0, place) + "~" + whole.substring(place + 1), "is damaged");
        }
        List<String> lines = whole.lines().map(line -> line + "\n").toList();
        assertRefused(String.join("", lines.subList(0, 4)), "ends after 3 of its 4 records");
        assertRefused(whole.replace(lines.get(3), ""), "line 4 does not match its checksum");
    }

    @Test
    void aRecordOfAnUnknownCandidateIsRefused() throws IOException {
        try (ResultsFile results = ResultsFile.open(file, HEADING)) {
            results.add(new ResultRecord.Trial(0, SECOND, "k2", Records.measured("k0", 5)));
        }
        assertRefused(Files.readString(file), "line 6 makes no sense");
    }

    @Test
    void aFinalThatNamesAFinalistTwiceIsRefused() throws IOException {
        try (ResultsFile results = ResultsFile.open(file, HEADING)) {
            results.add(new ResultRecord.Final(
                    0, SECOND, List.of(Records.finalist("k0", 5), Records.finalist("k0", 6)), List.of()));
        }
        assertRefused(Files.readString(file), "line 6 makes no sense");
    }

    @Test
    void foreignAndNewerFilesAreRefused() throws IOException {
        assertRefused("", "is not a results file");
        assertRefused("{\"format\":1,\"winners\":[]}\n", "is not a results file");
        assertRefused("{\"format\":\"hone-results\",\"version\":3,\"other\":true}\n", "newer Hone (format 3");
    }

    @Test
    void aFileThatAnEditorSavedIsReadAndGoesOn() throws IOException {
        String windows = whole.replace("\n", "\r\n");
        for (byte[] saved : List.of(
                windows.getBytes(StandardCharsets.UTF_8),
                ("\uFEFF" + windows + "\r\n").getBytes(StandardCharsets.UTF_8),
                ("\uFEFF" + windows).getBytes(StandardCharsets.UTF_16LE),
                whole.strip().getBytes(StandardCharsets.UTF_8))) {
            Files.write(file, saved);
            assertThat(RecordedResults.read(file).events().values()).containsExactlyElementsOf(EVENTS);
            ResultsFile.open(file, HEADING).close();
            assertThat(Files.readString(file)).isEqualTo(whole);
        }
    }

    @Test
    void onlyTheSameBundleOnTheSameKindOfDeviceGoesOn() throws IOException {
        Device other =
                new CpuDevice("cpu-znver3", "Zen, but another", "znver3", List.of("avx2"), 256, 16, 32768, 524288);

        assertThatThrownBy(() -> ResultsFile.open(file, Records.heading("second", Records.DEVICE)))
                .hasMessageContaining("another bundle's results");
        assertThatThrownBy(() -> ResultsFile.open(file, Records.heading("first", other)))
                .hasMessageContaining("another kind of device");
        assertThat(Files.readString(file)).isEqualTo(whole);
    }
}
