package dev.hone.cli;

import static dev.hone.cli.Invocation.hone;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ReplayTest {
    private static final String TABLE = "tile,order,time_ms\n8,rows,8\n8,columns,\n16,rows,4.0\n16,columns,1\n";

    @TempDir
    Path directory;

    private Path write(String text) throws IOException {
        return Files.writeString(Files.createTempFile(directory, "space", ".csv"), text);
    }

    private static JsonNode inOrder(Path file, int trials) throws IOException {
        return hone("replay", file, "--strategy", "exhaustive", "--trials", trials, "--seeds", 2, "--json")
                .exits(0)
                .json();
    }

    @ParameterizedTest
    @CsvSource({"1, 0.125, null", "2, 0.125, null", "3, 0.25, null", "9, 1, 4"})
    void aFailureCostsATrial(int trials, double fraction, String toNearBest) throws IOException {
        JsonNode result = inOrder(write(TABLE), trials);
        assertThat(result.get("fraction_of_best").asDouble()).isEqualTo(fraction);
        assertThat(result.get("median_trials_to_5_percent")).hasToString(toNearBest);
        assertThat(result.get("failures").asInt()).isEqualTo(1);
    }

    @Test
    void readsTablesAsProgramsSaveThem() throws IOException {
        Path compressed = directory.resolve("space.csv.gz");
        try (OutputStream out = new GZIPOutputStream(Files.newOutputStream(compressed))) {
            out.write(TABLE.getBytes(UTF_8));
        }
        JsonNode expected = inOrder(write(TABLE), 3);
        for (Path file : List.of(
                compressed,
                Files.writeString(directory.resolve("wide.csv"), "\uFEFF" + TABLE.replace(',', '\t'), UTF_16LE),
                write("\uFEFF" + TABLE.replace("\n", "\r\n")),
                write(TABLE.replaceAll("[^,\n]+", "\"$0\"").replace(',', ';')),
                write("\n" + TABLE.replace(",", " , ") + ",,\n\n"),
                write(TABLE.replaceAll("(.*),(.*),(.*)", "$3,$1,$2,")))) {
            assertThat(inOrder(file, 3)).as(file.toString()).isEqualTo(expected);
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '^', textBlock = """
            a,time                    | needs a header, and then a row
            a,speed/1,2               | :1: the first row must name the parameters and one column of times
            a,a,time/1,2,3            | :1: the first row must name the columns, and it has `a` twice
            ,time/32,2/64,1           | :1: no column is a parameter; one with no name is taken for an index
            ,a,time/0,1,2/1,1,3       | :3: this configuration is on line 2 too
            a,time,compile_time/1,2,7/1,3,8 | :3: this configuration is on line 2 too; left out as indices or measurements
            a,time/1,2 ms             | :2: `2 ms` is not a time
            {"winners": []}           | is JSON, but neither a cache file of Kernel Tuner nor a T4 results file
            [{"a": 1, "time": 2}]     | is JSON, but neither a cache file of Kernel Tuner nor a T4 results file
            {"results": [/{"a" 1}]}   | :2: this is not valid JSON
            {"tune_params_keys": ["a"], "cache": {"1": {"A": 1, "time": 2}}} | lacks one of `tune_params_keys`
            {"results": [{"a": 1}]}   | result 1 has no `configuration`
            a,time/1,2//2             | :4: this row has 1 cells, and the header has 2
            a,time/1,2/,3             | :3: `a` has no value
            a,time/1,2/2,3/1,4        | :4: this configuration is on line 2 too
            a;time/1;1,500            | :2: `1,500` is not a time
            a,time/1,0                | :2: `0` is not a time
            a,time/1,/2,              | has no time in the column `time`
            a,time/"1,2               | is not valid CSV
            """)
    void namesWhatIsWrongWithAFile(String lines, String message) throws IOException {
        assertThat(hone("replay", write(lines.replace('/', '\n'))).exits(1).err())
                .contains(message);
    }

    @Test
    void saysWhichColumnsItLeavesOutAndLetsThemBeChosen() throws IOException {
        Path file = write(",block,time,registers\n0,32,2,40\n1,64,1,40\n");
        Invocation found = hone("replay", file).exits(0);
        assertThat(found.out()).contains("2 configurations of block, with");
        assertThat(found.err()).contains("left out as indices or measurements: `registers`. To choose");
        Invocation chosen =
                hone("replay", file, "--parameters", "block,registers").exits(0);
        assertThat(chosen.out()).contains("2 configurations of block, registers, with");
        assertThat(chosen.err()).isEmpty();
        assertThat(hone("replay", file, "--parameters", "tile").exits(2).err()).contains("--parameters names `tile`");
    }

    @Test
    void refusesBadArguments() throws IOException {
        assertThat(hone("replay", write(TABLE), "--seeds", 0).exits(2).err()).contains("--seeds must be at least 1");
        assertThat(hone("replay", directory).exits(2).err()).contains("is a directory");
        assertThat(hone("replay", Files.writeString(directory.resolve("x.gz"), TABLE))
                        .exits(1)
                        .err())
                .contains("not a whole gzip file");
    }

    @Test
    void aRelatedSpaceLeadsTheWay() throws IOException {
        StringBuilder table = new StringBuilder("a,b,time\n");
        for (int row = 0; row < 900; row++) {
            table.append("%d,%d,%d\n".formatted(row / 30, row % 30, row / 30 == 21 && row % 30 == 13 ? 1 : 2));
        }
        Path needle = write(table.toString());
        Path related = write("b,a,time\n13,21,50\n0,0,70\n");
        assertThat(hone("replay", needle, "--trials", 2).exits(0).out()).contains("fraction of the best: 0.500");
        assertThat(hone("replay", needle, "--trials", 2, "--from", related)
                        .exits(0)
                        .out())
                .contains("fraction of the best: 1.000");
    }

    @Test
    void readsDecimalCommas() throws IOException {
        assertThat(hone("replay", write("a;time\n1;2,5\n2;1,250\n"), "--trials", 1)
                        .exits(0)
                        .out())
                .contains("fraction of the best: 0.500");
    }
}
