package dev.hone.cli;

import static dev.hone.cli.Invocation.hone;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assumptions.assumeThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.hone.model.Failure;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CompareTest {
    private Path before;
    private Path after;

    /** The old side's gemm takes 1000 ns, give or take 1%. */
    @BeforeEach
    void tuneOnce(@TempDir Path directory) {
        before = new StoredRun(directory.resolve("old@1"))
                .finalist(4, 2000)
                .won(1, 1000, 0.01)
                .finished();
        after = directory.resolve("new.db");
    }

    private List<String> verdicts(int exitCode) throws IOException {
        return hone("compare", before, after, "--json").exits(exitCode).json().findValuesAsText("verdict");
    }

    @ParameterizedTest
    @CsvSource({
        "1120, 0.01, 10, same, 0",
        "1125, 0.01, 10, slower, 1",
        "1125, 0.02, 10, same, 0",
        "1080, 0.01, 5, slower, 1",
        "1500, 0.01, 50, same, 0",
        "900, 0.01, 10, same, 0",
        "880, 0.01, 10, faster, 0"
    })
    void aChangeCountsPastTheThresholdAndBothIntervals(
            double nanos, double reach, int threshold, String verdict, int exitCode) throws IOException {
        new StoredRun(after).won(2, nanos, reach).finished();
        JsonNode change = hone("compare", before, after, "--threshold", threshold, "--json")
                .exits(exitCode)
                .json()
                .at("/changes/0");
        assertThat(change.get("verdict").asText()).isEqualTo(verdict);
        assertThat(change.get("ratio").asDouble()).isEqualTo(nanos / 1000);
    }

    @ParameterizedTest
    @CsvSource({"1000, 1400, same, 0", "1000, 1700, slower (+70.0% at T=2), 1", "1200, 1200, slower, 1"})
    void aRangeIsSlowerOnAverageOrByMuchAtOneSize(double mean, double second, String verdict, int exitCode)
            throws IOException {
        Path old = new StoredRun(after.resolveSibling("range.db"))
                .at("f", "T=1-3")
                .served(1, 1000, 500, 1000, 2000)
                .finished();
        new StoredRun(after).at("f", "T=1-3").served(2, mean, 400, second).finished();
        assertThat(hone("compare", old, after).exits(exitCode).out()).contains("T=1-3", verdict + "\n");
        assertThat(hone("compare", old, after, "--json")
                        .json()
                        .at("/changes/0/sizes")
                        .findValuesAsText("ratio"))
                .containsExactly("0.8", Double.toString(second / 1000));
    }

    @ParameterizedTest
    @CsvSource({"1300, 0", "1400, 1"})
    void driftDuringARunIsNoise(double nanos, int exitCode) {
        StoredRun run = new StoredRun(after);
        for (int tile = 10; tile < 20; tile++) {
            run.tried(tile, 3000, tile < 15 ? 3000 : 3900);
        }
        run.won(2, nanos, 0.01).finished();
        hone("compare", before, after).exits(exitCode);
    }

    @ParameterizedTest
    @CsvSource({"2000, 1300, slower, 1", "2600, 1300, same, 0", "6000, 1600, slower, 1"})
    void soIsAShiftInCodeThatBothRunsTimedButOnlySoFar(double shared, double nanos, String verdict, int exitCode)
            throws IOException {
        new StoredRun(after).finalist(4, shared).won(2, nanos, 0.01).finished();
        assertThat(verdicts(exitCode)).containsExactly(verdict);
    }

    @ParameterizedTest
    @CsvSource({
        "2, 1400, 0.3, 2000, 10, inconclusive, 3",
        "2, 1000, 0.3, 2000, 10, inconclusive, 3",
        "2, 1400, 0.01, 4000, 10, inconclusive, 3",
        "2, 600, 0.01, 500, 10, inconclusive, 3",
        "2, 300, 0.01, 500, 10, faster, 0",
        "2, 1000, 0.2, 2000, 10, same, 0",
        "2, 1400, 0.01, 4000, 60, same, 0",
        "1, 1400, 0.3, 2000, 10, same, 0"
    })
    void noiseThatCouldHideALargeRegressionDoesNotPass(
            int tile, double nanos, double reach, double shared, int threshold, String verdict, int exitCode) {
        new StoredRun(after).finalist(4, shared).won(tile, nanos, reach).finished();
        String out = hone("compare", before, after, "--threshold", threshold)
                .exits(exitCode)
                .out();
        assertThat(out).contains(" " + verdict);
        assertThat(out.contains("No regression")).isEqualTo(exitCode == 0);
    }

    private static Invocation tune(Path source, Path out, String target) {
        return hone(
                        "autotune",
                        source,
                        "--out",
                        out,
                        "--target",
                        target,
                        "--threads=1",
                        "--trials=1",
                        "--profile=quick",
                        "--no-roofline")
                .exits(0);
    }

    @Test
    void aWinnerThatARunForAnotherDeviceFindsOutOfDateIsLost(@TempDir Path directory) throws IOException {
        assumeThat(System.getProperty("os.arch")).isEqualTo("amd64");
        Path out = directory.resolve("out");
        Path source = directory.resolve("k.tensor");
        Files.writeString(source, "func f(x: f32[4096]) -> f32[4096] { return x * 2 }");
        tune(source, out, "cpu");
        tune(source, out, "cpu:x86-64-v2");
        before = Files.copy(out.resolve("results.db"), directory.resolve("old.db"));
        after = out.resolve("results.db");
        Files.writeString(source, "func f(x: f32[4096]) -> f32[4096] { return x * 3 }");
        assertThat(tune(source, out, "cpu").err()).contains("cpu-x86-64-v2 is removed");

        String lost = "cpu-x86-64-v2 .* lost";
        assertThat(hone("compare", before, after).exits(1).out()).containsPattern(lost);
        assertThat(hone("compare", "--db", after).exits(1).out())
                .containsPattern(lost)
                .contains("from %s@1 to %1$s@3".formatted(after));
        assertThat(hone("results", "--db", after, "--json").json().findValuesAsText("shapes"))
                .containsExactly("1", "1", "1");
        hone("results", "merge", before, "--db", after).exits(0);
        hone("compare", before, after, "--device", "cpu-x86-64-v2").exits(1);
    }

    @Test
    void unchangedCodePassesUnlessTheMachineHasChanged() {
        new StoredRun(after).won(1, 1400, 0).finished();
        assertThat(hone("compare", before, after).exits(0).out())
                .containsPattern("gemm +M=8,N=64 +cpu-test +1.00 us +1.40 us +\\+40.0% .* same \\(unchanged code\\)");
        new StoredRun(after).won(1, 3000, 0).finished();
        assertThat(hone("compare", before, after).exits(1).err()).contains("the same code took 3.00 times as long");
    }

    @Test
    void aRunThatMeasuredNothingHasTheWinnersThatItTookOver() throws IOException {
        new StoredRun(before).reused().finished();
        JsonNode change =
                hone("compare", "--db", before, "--json").exits(0).json().at("/changes/0");
        assertThat(change.at("/new/run").asInt()).isEqualTo(2);
        assertThat(change.at("/new/timed_in_run").asInt()).isOne();

        new StoredRun(before).won(2, 2000, 0).finished();
        assertThat(hone("compare", "--db", before).exits(1).out())
                .endsWith("1 regression from %s@2 to %1$s@3.\n".formatted(before));
        hone("compare", 1, 2, "--db", before).exits(0);
        hone("compare", before + "@3", before + "@1").exits(0);
        hone("compare", 1, "--db", before).exits(1);
    }

    @Test
    void aWinnerThatIsOutOfDateOrWrongIsLost() throws IOException {
        new StoredRun(after).rejected(2, Failure.Kind.WRONG, "no").finished();
        assertThat(verdicts(1)).containsExactly("lost");
        new StoredRun(after).won(3, 1000, 0).finished();
        assertThat(verdicts(0)).containsExactly("same");
        new StoredRun(after).finished();
        assertThat(verdicts(1)).containsExactly("lost");
        new StoredRun(after)
                .won(5, 1000, 0)
                .rejected(5, Failure.Kind.WRONG, "in the library")
                .stopped();
        assertThat(hone("compare", before, after, "--allow-missing").exits(1).err())
                .contains("run 4 of", "was stopped");
    }

    @Test
    void aShapeThatHasGoneFailsUnlessThatIsAllowed() throws IOException {
        new StoredRun(after).at("gemm", "M=16,N=64").won(1, 5, 0).finished();
        assertThat(verdicts(1)).containsExactly("missing", "new");
        hone("compare", before, after, "--allow-missing").exits(0);
    }

    @ParameterizedTest
    @CsvSource({"another CPU, 2", "a CPU, 1"})
    void unlikeDevicesAreComparedOnlyOnRequest(String description, int threads) throws IOException {
        new StoredRun(after, description, threads).won(1, 5000, 0).finished();
        assertThat(verdicts(3)).containsExactly("unlike");
        hone("compare", before, after, "--any-device").exits(1);

        // The merge gives the old side's device another name, by which it is still found.
        hone("results", "merge", before, "--db", after).exits(0);
        assertThat(verdicts(0)).containsExactly("same", "new");
    }

    @Test
    void aComparisonOfNothingDoesNotPass() {
        assertThat(hone("compare", before, before, "--kernel", "gem").exits(2).err())
                .contains("has no winner");
        assertThat(hone("compare", "--db", before).exits(2).err()).contains("does not have two runs");
        assertThat(hone("compare", 1, 7, "--db", before).exits(2).err()).contains("has no run 7");
        assertThat(hone("compare", before, before, "--threshold", "NaN")
                        .exits(2)
                        .err())
                .contains("--threshold");
    }
}
