package dev.hone.tuner.report;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.dataformat.csv.CsvMapper;
import com.fasterxml.jackson.dataformat.csv.CsvSchema;
import java.io.IOException;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FormatsTest {
    @TempDir
    static Path directory;

    static MadeUp results;

    @BeforeAll
    static void fill() {
        results = new MadeUp(directory.resolve("results.db")).everything();
    }

    @AfterAll
    static void close() {
        results.close();
    }

    @Test
    void aRangeIsListedApartFromExactShapesAndFromItsAnchors() throws IOException {
        try (MadeUp ranged = new MadeUp(directory.resolve("ranges.db")).ranges()) {
            JsonNode json = ranged.json();
            assertThat(json.get("winners").findValues("shape")).hasToString("[{\"T\":32,\"D\":8}]");
            assertThat(json.get("unsolved")).isEmpty();
            assertThat(json.at("/ranges/0/variants/1/shape/T")).hasToString("{\"min\":7,\"max\":48,\"multiple_of\":1}");
            assertThat(json.at("/ranges/0/variants/1/times/0/median_ns").asDouble())
                    .isEqualTo(2000 + 30 * 7 * 8);
            assertThat(json.at("/ranges/0/variants/1/anchor")).isEqualTo(json.at("/anchors/1/anchor"));
            assertThat(json.at("/anchors/1/timed_at/T").asInt()).isEqualTo(18);
            assertThat(json.at("/ranges/2/reason").asText()).contains("not finished");
            assertThat(ranged.report(Format.MD))
                    .contains(
                            "3 winners for 3 kernels",
                            "No winner for 1 shape",
                            "### The range T=1-256 D=8",
                            "| 2 | T=7-48 | 3.68 µs to 13.5 µs | T=7-48\\@18 |");
        }
    }

    @Test
    void jsonHasEachWinnersFigures() throws IOException {
        JsonNode winners = results.json().get("winners");
        assertThat(winners)
                .map(winner -> winner.get("device").asText() + winner.get("shape"))
                .containsExactly("cpu-test{}", "cpu-test{\"M\":64}", "cpu-test{\"M\":512}", "cuda-sm_90{\"M\":64}");

        JsonNode small = winners.get(1);
        assertThat(small.get("interval_ns")).map(JsonNode::asDouble).containsExactly(9_800.0, 10_300.0);
        assertThat(small.get("ties")).hasToString("[{\"TILE\":16,\"map.unroll\":8}]");
        assertThat(small.findValuesAsText("result")).containsExactly("winner", "tie", "finalist");
        assertThat(small.get("gain_over_default").asDouble()).isEqualTo(3);
        assertThat(small.get("roofline_share").asDouble()).isEqualTo(0.5);
        assertThat(small.get("roof").asText()).isEqualTo("f32");

        // The default was in this final, which counts for more than the search's 1.4.
        assertThat(winners.at("/2/gain_over_default").asDouble()).isEqualTo(1.2);
        assertThat(winners.at("/3/registers").asInt()).isEqualTo(96);
        assertThat(winners.at("/3/roofline_share").asDouble()).isEqualTo(0.25);
        assertThat(winners.at("/0/roof").asText()).isEqualTo("level_2");
        assertThat(winners.findValuesAsText("check")).startsWith("consistency only", "reference");
    }

    @Test
    void failuresAreGroupedByCauseEachWithItsCommand() throws IOException {
        JsonNode winners = results.json().get("winners");
        assertThat(winners.at("/1/failures"))
                .map(group -> group.get("count") + " " + group.get("cause").asText() + " " + group.get("in_common"))
                .containsExactly(
                        "2 wrong {\"TILE\":[\"128\"]}", "1 wrong {\"TILE\":[\"4\"]}", "1 timeout {\"TILE\":[\"4\"]}");
        assertThat(winners.at("/1/failures/1/command").asText())
                .isEqualTo(
                        "hone run '/my kernels' --verify --kernel gemm --shape M=64 --set TILE=4,map.unroll=1 --threads 2");
        assertThat(winners.at("/3/failures/0/command").asText())
                .endsWith("--set TILE=256 --target cuda:sm_90 --cache cold");
    }

    @Test
    void eachWinnerHasItsCommand() throws IOException {
        String command =
                "hone run '/my kernels' --verify --kernel gemm --shape M=64 --set TILE=16,map.unroll=4 --threads 2";
        assertThat(results.json().at("/winners/1/command").asText()).isEqualTo(command);
        assertThat(results.report(Format.MD)).contains("\n    " + command + "\n");
    }

    @Test
    void aShellReadsAHostileNameAsOneWord() throws Exception {
        String command = results.json().at("/winners/0/failures/0/command").asText();
        Process shell = new ProcessBuilder("sh", "-c", "hone() { printf %s \"$5\"; }; " + command)
                .directory(directory.toFile())
                .start();
        assertThat(shell.inputReader().readAllAsString()).isEqualTo(MadeUp.HOSTILE_NAME);
    }

    @Test
    void csvHasEveryTrialAndNoFormula() throws IOException {
        List<Map<String, String>> rows = new CsvMapper()
                .readerForMapOf(String.class)
                .with(CsvSchema.emptySchema().withHeader())
                .<Map<String, String>>readValues(results.report(Format.CSV))
                .readAll();
        assertThat(rows).hasSize(16);
        assertThat(rows.get(1))
                .containsEntry("kernel", "'" + MadeUp.HOSTILE_NAME)
                .containsEntry("check", "consistency only")
                .containsEntry("result", "winner")
                .containsEntry("config.MODE", "'+</script><b>")
                .containsEntry("config.SHIFT", "-1")
                .containsEntry("config.TILE", "");
        assertThat(rows.get(2)).containsEntry("message", "'" + MadeUp.HOSTILE_MESSAGE.replace(";=", ";'="));
        assertThat(rows.get(14))
                .containsEntry("score_ns", "2000.0")
                .containsEntry("default", "true")
                .containsEntry("spilled_bytes", "16");
    }

    @Test
    void markdownKeepsHostileTextOutOfItsMarkup() {
        String text = results.report(Format.MD);
        assertThat(text)
                .contains(
                        "| gemm | M=64 | 10.0 µs | 9.80 – 10.3 µs | 1 | 3.00× | 50.0 GFLOP/s | 50% of f32 arithmetic |")
                .contains("96 registers, 48.0 KiB shared, 16 B spilled", "| consistency only, ", "200%† of L2 cache")
                .contains(MadeUp.HOSTILE_MESSAGE.indent(4));
        assertThat(text.lines().filter(line -> !line.startsWith("    ")))
                .noneMatch(line -> line.replaceAll("\\\\.", "").matches(".*[<`\\[].*"));
        assertThat(text.lines().filter(line -> line.startsWith("| =1+1")))
                .singleElement()
                .matches(row -> row.replace("\\|", "").replaceAll("[^|]", "").length() == 10);
    }

    @Test
    void anIntervalsEndsDiffer() {
        assertThat(Quantities.interval(9_800, 10_300)).isEqualTo("9.80 – 10.3 µs");
        assertThat(Quantities.interval(179_600, 180_400)).isEqualTo("179.6 – 180.4 µs");
        assertThat(Quantities.interval(999_700, 1_002_000)).isEqualTo("1.000 – 1.002 ms");
        assertThat(Quantities.interval(950, 1_020)).isEqualTo("950 ns – 1.02 µs");
    }

    @Test
    void t4HasWhatItsSchemaAsksFor() throws IOException {
        StringWriter text = new StringWriter();
        new Reporter(
                        results.database,
                        subject -> subject.toString().equals("gemm M=64")
                                && subject.device().equals("cpu-test"))
                .write(Format.T4, text);
        JsonNode document = new ObjectMapper().readTree(text.toString());
        assertThat(document.get("schema_version").asText()).isEqualTo("1.0.0");
        assertThat(document.at("/metadata/timeunit").asText()).isEqualTo("milliseconds");
        assertThat(document.get("results"))
                .allMatch(result -> result.at("/measurements/0/name").asText().equals("time"))
                .filteredOn(result -> result.get("correctness").asInt() == 0)
                .allMatch(result -> result.at("/measurements/0/value").asText().endsWith("Config"));
        assertThat(document.get("results"))
                .map(result -> result.get("invalidity").asText() + result.get("correctness"))
                .containsSubsequence("correct1", "correctness0", "timeout0")
                .hasSize(8);
        assertThat(document.get("results"))
                .allMatch(result -> result.get("configuration").isObject()
                        && result.at("/times/runtimes").isArray());

        JsonNode first = document.at("/results/0");
        assertThat(first.get("configuration")).hasToString("{\"TILE\":8,\"map.unroll\":1}");
        assertThat(first.at("/measurements/0")).hasToString("{\"name\":\"time\",\"value\":0.03,\"unit\":\"ms\"}");
        assertThat(first.get("objectives")).hasToString("[\"time\"]");
        assertThat(first.at("/times/runtimes"))
                .hasSize(32)
                .allSatisfy(time -> assertThat(time.asDouble()).isCloseTo(0.03, within(0.0016)));
    }

    @Test
    void t4KeepsSeveralProblemsApart() throws IOException {
        assertThat(new ObjectMapper().readTree(results.report(Format.T4)).findValues("configuration"))
                .hasSize(16)
                .doesNotHaveDuplicates();
    }

    @Test
    void anUnchangedPageIsLeftAlone() throws IOException {
        Path page = HtmlReport.write(results.database, directory);
        Files.setLastModifiedTime(page, FileTime.fromMillis(0));
        HtmlReport.write(results.database, directory);
        assertThat(Files.getLastModifiedTime(page).toMillis()).isZero();
        assertThat(page).content().contains("Chart.js Contributors", "Permission is hereby granted");
    }
}
