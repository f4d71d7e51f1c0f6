package dev.hone.tuner.replay;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Files as other tools write them. */
class RecordingTest {
    private static final String OPEN_CACHE = """
            {
            "device_name": "A100",
            "tune_params_keys": [
            "block",
            "tile"
            ],
            "tune_params": {"block": [32, 64, 128], "tile": [[1, 2]]},
            "objective": "time",
            "cache": {
            "32,[1, 2]": {"block": 32, "tile": [1, 2], "time": 1.5, "times": [1.4, 1.6], "GFLOP/s": NaN},
            "64,[1, 2]": {"block": 64, "tile": [1, 2], "time": "RuntimeFailedConfig", "compile_time": 790.7},
            "128,[1, 2]": {"block": 128, "tile": [1, 2], "time": 1.1, "timestamp": "2024-01-01 10:00:00"}""";

    @TempDir
    Path directory;

    private final List<String> warnings = new ArrayList<>();

    private Recording read(String text) throws IOException {
        return Recording.read(Files.writeString(directory.resolve("space"), text), List.of(), warnings::add);
    }

    private static String parameters(Recording recording) {
        return String.join(",", recording.space().defaults().values().keySet());
    }

    private static void assertThreeBlocks(Recording recording, String parameters) {
        assertThat(parameters(recording)).isEqualTo(parameters);
        assertThat(recording.space().size()).isEqualTo(3);
        assertThat(recording.failures()).isEqualTo(1);
        assertThat(recording.best()).isEqualTo(1.1);
        assertThat(recording.time(recording.space().defaults())).hasValue(1.5);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "RuntimeFailedConfig",
                "CompilationFailedConfig",
                "InvalidConfig",
                "NaN",
                "inf",
                "#N/A",
                "-",
                "timeout",
                "CUDA error 700",
                "1e+20"
            })
    void aFailureMayBeAWord(String word) throws IOException {
        assertThreeBlocks(read("block,time\n32,1.5\n64," + word + "\n128,1.1\n"), "block");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '^', textBlock = """
            ,block,time 0,32,1.5 1,64, 2,128,1.1                                | block
            ,block,time 17,32,1.5 3,64, 9,128,1.1                               | block
            ,Unnamed:_0.1,Unnamed:_0,block,time 0,4,4,32,1.5 1,9,2,64,1.1       | block
            index,block,time 17,32,1.5 3,64, 9,128,1.1                          | block
            id,unroll,time 1,1,1.5 2,2,1.3 3,3,1.1 4,4,1.2                      | unroll
            n,block,time 2,32,1.5 0,64, 1,128,1.1                               | block
            block,time,compile_time 32,1.5,801.2 64,1.3,790.7 128,1.1,845.9     | block
            compile_time,block,time 801,32,1.5 790,64,1.3                       | block
            block,time,GFLOP/s 32,1.5,20 64,, 128,1.1,27                        | block
            Bandwidth(GB/s),block,time 20,32,1.5 20,64,1.5                      | block
            block,time,gain 32,1.5,20 64,1.3,23 128,1.1,27                      | block
            gain,block,time 20.25,32,1.5 23.5,64,1.3                            | block
            block,gain,time 32,2,1.5 64,, 128,2,1.1                             | block
            block,time,Notes 32,1.5,ok 64,1.3,                                  | block
            block,time,why 32,1.5, 64,,crashed 128,1.1,                         | block
            block,time,time_std,nvml_energy 32,1.5,0.1,3 64,1.3,0.1,3           | block
            block,time,times 32,1.5,"[1.4,1.6]" 64,1.3,"[1.3,1.3]"              | block
            block,time 32,1.5 block,time 64,1.3                                 | block
            unroll,time 0,1.5 1,1.3 2,1.1 3,1.2                                 | unroll
            ,unroll,time 0,0,1.5 1,1,1.3 2,2,1.1                                | unroll
            time,alpha 1.5,0.1234 1.3,0.2345                                    | alpha
            index,time 0,1.5 1,1.3 2,1.1                                        | index
            power,time,energy 100,1.5,0.15 200,1.3,0.26                         | power
            block,unroll,time 32,1,1.5 64,2,1.3 128,4,1.1                       | block,unroll
            block,time,unroll 32,1.5,1 32,1.3,2 128,1.1,1                       | block,unroll
            a,b,time,mhz 1,1,1.5,1410 1,2,1.2,1395 2,1,1.1,1410 2,2,1.3,1410    | a,b
            block,time,precision 32,1.5,32 64,1.3,32                            | block,precision
            unroll,block,time 1,32,1.5 2,32,1.3 3,64,1.1 4,64,1.2               | unroll,block
            block,index,time 32,i32,1.5 64,i64,1.3                              | block,index
            block,index,time 32,32,1.5 32,64,1.3 64,32,1.1 64,64,1.2            | block,index
            block,registers,time 32,32,1.5 32,64,1.3 64,32,1.1                  | block,registers
            block,alpha,time 32,0.1234,1.5 32,0.2345,1.3 64,0.1234,1.1          | block,alpha
            block,time_tile,power_limit,algo_id,time 1,2,9,0,1.5 2,4,8,0,1.3    | block,time_tile,power_limit,algo_id
            """)
    void findsTheParameters(String lines, String parameters) throws IOException {
        assertThat(parameters(read(lines.replace(' ', '\n').replace(":_", ": "))))
                .isEqualTo(parameters);
    }

    /** No name gives a column away, and the rows are a shuffled sample of a grid. */
    @ParameterizedTest
    @ValueSource(ints = {12, 600})
    void findsThemByTheirValues(int count) throws IOException {
        Random random = new Random(1);
        List<String> rows = new ArrayList<>();
        for (int row = 0; row < 1000; row++) {
            double time = 1 + random.nextDouble();
            rows.add("%d,%d,%s,%d,%d,%s,%d,%d"
                    .formatted(
                            row,
                            row / 100,
                            3 / time,
                            row / 10 % 10,
                            row % 10,
                            time,
                            (int) (count > 100 ? 50 / time : 5000 / time),
                            row % 2));
        }
        Collections.shuffle(rows, random);
        assertThat(parameters(read("p,a,q,b,c,time,r,d\n" + String.join("\n", rows.subList(0, count)))))
                .isEqualTo("a,b,c");
        assertThat(warnings).singleElement().asString().contains("`p`, `q`, `r`, `d`");
    }

    @Test
    void theTimeThatGroupsThousandsIsBlamedAndNotTheDecimalCommas() {
        assertThatThrownBy(() -> read("block;time\n32;1,25\n64;1.234,5\n"))
                .hasMessageContaining(":3: `1.234,5` is not a time");
    }

    @Test
    void readsAKernelTunerCache() throws IOException {
        assertThreeBlocks(read(OPEN_CACHE + "}\n}"), "block,tile");
        Path compressed = directory.resolve("cache.json.gz");
        try (OutputStream out = new GZIPOutputStream(Files.newOutputStream(compressed))) {
            out.write(("\uFEFF" + OPEN_CACHE + "}\n}").getBytes(UTF_8));
        }
        assertThreeBlocks(Recording.read(compressed, List.of(), warnings::add), "block,tile");
        assertThreeBlocks(read("""
                {"cache": {"32": {"block": 32, "time": 1.5}, "64": {"block": 64, "time": 1e+20},
                 "128": {"block": 128, "time": 1.1}}, "tune_params_keys": ["block"]}"""), "block");
        assertThat(warnings).isEmpty();
    }

    @Test
    void readsACacheThatIsCutOffAnywhere() throws IOException {
        String next =
                ",\n\"256,[1, 2]\": {\"block\": 256, \"on\": true, \"time\": 0.5e-1, \"x\": NaN, \"times\": [-0.5]";
        for (int length = 0; length <= next.length(); length++) {
            assertThreeBlocks(read(OPEN_CACHE + next.substring(0, length)), "block,tile");
        }
        assertThat(warnings).hasSize(next.length() + 1).allMatch(warning -> warning.contains("did not finish"));
        assertThatThrownBy(() -> read(OPEN_CACHE.replace("1.5", "1.5 ms")))
                .hasMessageContaining(":10: this is not valid JSON");
    }

    @Test
    void readsT4() throws IOException {
        assertThreeBlocks(read("""
                {"results": [
                  {"configuration": {"block": 32}, "times": {"compilation": 800, "runtimes": [9]}, "invalidity": "correct",
                   "correctness": 1, "measurements": [{"name": "GFLOP/s", "value": 20}, {"name": "time", "value": 1.5}]},
                  {"configuration": {"block": 64}, "times": {"runtimes": [0.1]}, "invalidity": "correctness", "correctness": 0},
                  {"configuration": {"block": 128}, "times": {"runtimes": [1.0, 1.2]}, "invalidity": "correct", "correctness": 1},
                  {"configuration": {"block": 32}, "times": {"runtimes": [1.6]}, "invalidity": "correct", "correctness": 1}
                ], "schema_version": "1.0.0"}"""), "block");
    }
}
