package dev.hone.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.io.Resources;
import dev.hone.model.ElementType;
import dev.hone.model.Tensor;
import dev.hone.model.TensorType;
import dev.hone.tuner.npy.Npy;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The commands, on Ave kernels. */
class AveCommandsTest {
    private static final String KERNELS = """
            import avelang
            import avelang.language as al

            SCALE = 2

            @avelang.jit
            def row_sum(x_ptr: al.Pointer(al.f32), rows: al.i32, cols: al.u32, sums_ptr: al.Pointer(al.f32), bias: al.f32, BLOCK: al.constexpr):
                x = al.make_tensor(x_ptr, al.f32, al.make_layout((rows, cols), (cols, 1)))
                sums = al.make_tensor(sums_ptr, al.f32, al.make_layout((rows,), (1,)))
                partial = al.make_shared((BLOCK,), al.f32)
                tid = al.thread_id(0)
                total = al.convert(0.0, al.f32)
                for column in al.range(tid, cols, BLOCK):
                    total += x[al.block_id(0), column]
                partial[tid] = total
                half = BLOCK // 2
                while half > 0:
                    al.syncthreads()
                    if tid < half:
                        partial[tid] += partial[tid + half]
                    half = half // 2
                if tid == 0:
                    sums[al.block_id(0)] += partial[0] + bias

            @avelang.jit
            def shift(y_ptr: al.Pointer(al.i32), x_ptr: al.Pointer(al.i32), n: al.i32, by: al.i32):
                y = al.make_tensor(y_ptr, al.i32, al.make_layout((n,), (1,)))
                x = al.make_tensor(x_ptr, al.i32, al.make_layout((n,), (1,)))
                y[al.thread_id(0)] += SCALE * x[al.thread_id(0) + by]

            @avelang.jit
            def greet(mark: al.f32):
                al.printf("thread %d: %.1f\\n", al.thread_id(0), mark)
            """;

    private static final String ENTRIES = """
            [kernels.row_sum]
            shapes = [{ rows = 3, cols = [20, 64] }]
            tune = { BLOCK = [12, 16] }
            grid = ["rows"]
            block = ["BLOCK"]
            buffers.sums_ptr.fill = 0
            reference = "row_sum_reference"

            [kernels.shift]
            shapes = [{ n = [4, 3] }]
            args = { by = 0 }
            grid = [1]
            block = ["n"]
            """;

    @TempDir
    Path directory;

    private Path source;

    @BeforeEach
    void writeKernels() throws IOException {
        source = Files.writeString(directory.resolve("kernels.py"), KERNELS);
        Files.writeString(directory.resolve("references.tensor"), """
                func row_sum_reference(rows: constexpr, cols: constexpr, x: f32[rows, cols], bias: f32) -> f32[rows] {
                    return sum(x, axis=1) + bias
                }
                """);
    }

    private void configure(String entries) throws IOException {
        Files.writeString(directory.resolve("hone.toml"), entries);
    }

    @Test
    void autotuneRejectsTheWrongBlockAndExportsWhatCCanCall() throws Exception {
        configure(ENTRIES.replace("[4, 3]", "4"));
        Path out = directory.resolve("out");
        Invocation tuning = Invocation.hone(
                        "autotune",
                        directory,
                        "--out",
                        out,
                        "--trials",
                        2,
                        "--profile",
                        "quick",
                        "--no-roofline",
                        "--json")
                .exits(0);
        assertThat(tuning.err())
                .contains("1 candidate gave a wrong result, with BLOCK=12:")
                .doesNotContain("callers may pass any");
        JsonNode summary = tuning.json();
        assertThat(summary.get("winners"))
                .extracting(winner -> "%s %s %s"
                        .formatted(
                                winner.at("/config/BLOCK").asText(),
                                winner.at("/failures/0/cause").asText(),
                                winner.get("check").asText())
                        .strip())
                .containsExactly("16 wrong reference", "16 wrong reference", "consistency only");

        String[] reproduction = summary.at("/winners/0/failures/0/command")
                .asText()
                .substring("hone ".length())
                .split(" ");
        assertThat(Invocation.hone((Object[]) reproduction).exits(1).out())
                .contains("gave a wrong result", "sums_ptr[0] is");

        Path folder = out.resolve(summary.at("/winners/0/device").asText());
        assertThat(folder.resolve("kernels.h"))
                .content()
                .contains(
                        "int hone_row_sum(const float *x_ptr, int32_t rows, uint32_t cols, float *sums_ptr, float bias);",
                        "sums_ptr must be filled with 0 before each call",
                        "int hone_shift(int32_t *y_ptr, const int32_t *x_ptr, int32_t n, int32_t by);",
                        "consistency only");
        Path caller = Files.write(
                directory.resolve("caller.c"),
                Resources.toByteArray(Resources.getResource(AveCommandsTest.class, "ave_caller.c")));
        Path program = directory.resolve("caller");
        Invocation.program(
                        "gcc",
                        "-std=c99",
                        "-Wall",
                        "-Wextra",
                        "-Werror",
                        caller,
                        "-I" + folder,
                        "-L" + folder,
                        "-lkernels",
                        "-Wl,-rpath," + folder,
                        "-o",
                        program)
                .exits(0);
        assertThat(Invocation.program(program).exits(0).out()).isEqualTo("done\n");
    }

    @Test
    void runTakesAndSavesBuffersByName() throws IOException {
        configure(ENTRIES);
        Tensor values = Npy.allocate(TensorType.of(ElementType.I32, 3), "values");
        LongStream.range(0, 3).forEach(index -> values.elements().setBits(index, index + 1));
        Path file = directory.resolve("values.npy");
        Npy.write(file, values);
        Invocation.hone(
                        "run",
                        directory,
                        "--kernel",
                        "shift",
                        "--in",
                        "x_ptr=" + file,
                        "--in",
                        "y_ptr=" + file,
                        "--set",
                        "SCALE=10",
                        "--save",
                        directory.resolve("saved"))
                .exits(0);
        assertThat(directory.resolve("saved").toFile().list()).containsExactly("y_ptr.npy");
        assertThat(TensorText.of(Npy.read(directory.resolve("saved/y_ptr.npy"))))
                .isEqualTo("[11, 22, 33]");
    }

    @Test
    void anEmptyBufferIsBlamedOnItsSize() throws IOException {
        configure(ENTRIES.replace("[20, 64]", "0"));
        assertThat(Invocation.hone(Map.of(), "check", directory).exits(1).err())
                .contains("its layout is empty with cols=0");
    }

    @Test
    void runPrints() throws IOException {
        configure("[kernels.greet]\ngrid = [1]\nblock = [2]");
        assertThat(Invocation.hone("run", source, "--set", "mark=0.5").exits(0).out())
                .isEqualTo("thread 0: 0.5\nthread 1: 0.5\n");
    }

    @Test
    void checkedModeFindsAStrayReadAndExplainsACrash() throws IOException {
        configure(ENTRIES);
        assertThat(Invocation.hone("run", directory, "--kernel", "shift", "--set", "by=-1", "--checked")
                        .exits(1)
                        .err())
                .contains(
                        "kernels.py:29:",
                        "error: out of bounds: thread 0 of block (0, 0, 0) reads element -1 of `x_ptr`");
        assertThat(Invocation.hone("run", directory, "--kernel", "shift", "--set", "by=1")
                        .exits(1)
                        .err())
                .contains("thread 3 of block (0, 0, 0) reads element 4 of `x_ptr`", "the kernel crashed");
    }

    @Test
    void emitShowsTheChosenValues() throws IOException {
        configure(ENTRIES);
        assertThat(Invocation.hone("emit", directory, "--kernel", "shift", "--set", "SCALE=12345")
                        .exits(0)
                        .out())
                .contains("@kernel(", "12345");
        assertThat(Invocation.hone("emit", directory, "--kernel", "row_sum", "--stage", "linalg")
                        .exits(0)
                        .out())
                .contains("linalg.");
        assertThat(Invocation.hone("emit", directory, "--kernel", "shift", "--stage", "linalg")
                        .exits(2)
                        .err())
                .contains("has no reference");
        assertThat(Invocation.hone("emit", directory, "--kernel", "shift", "--stage", "stages")
                        .exits(2)
                        .err())
                .contains("only a tensor function has stages");
        assertThat(Invocation.hone("emit", directory, "--kernel", "greet")
                        .exits(1)
                        .err())
                .contains("`greet` needs an entry", "hone init");
    }

    @Test
    void aPlaceholderIsAnErrorOnlyIfNothingReplacesIt() throws IOException {
        Files.delete(directory.resolve("references.tensor"));
        Files.writeString(source, """
    import avelang
    import avelang.language as al
    TILE = 0
    HALF = TILE // 2
    @avelang.jit
    def fill(out: al.Tensor((8,), al.i32)):
        tile = al.make_shared((HALF,), al.i32)
        out[al.thread_id(0)] = 8 // TILE
    """);
        for (String given : List.of(
                "args = { TILE = 4 }",
                "shapes = [{ TILE = 4 }]",
                "tune = { TILE = [2, 4] }",
                "tune = { TILE = [2, 4] }\nconstraints = ['8 % TILE == 0']")) {
            configure("[kernels.fill]\ngrid = [1]\nblock = [8]\n" + given);
            assertThat(Invocation.hone(Map.of(), "check", directory).exits(0).err())
                    .isEmpty();
            assertThat(Invocation.hone(Map.of(), "check", source).exits(0).err())
                    .isEmpty();
        }
        for (String given : List.of("", "args = { TILE = 1 }", "tune = { TILE = [4, 1] }")) {
            configure("[kernels.fill]\ngrid = [1]\nblock = [8]\n" + given);
            assertThat(Invocation.hone(Map.of(), "check", directory).exits(1).err())
                    .contains("kernels.py:7:");
        }
    }

    @Test
    void checkTakesALoneFileAndShowsItsWarnings() throws IOException {
        assertThat(Invocation.hone(Map.of(), "check", source).exits(0).err()).isEmpty();
        Files.writeString(source, KERNELS + "    for i in al.range(4):\n        break\n");
        Invocation sound = Invocation.hone(Map.of(), "check", source).exits(0);
        assertThat(sound.out()).isEqualTo("no errors\n");
        assertThat(sound.err().lines())
                .anyMatch(line -> line.startsWith(source + ":35:9: warning: ") && line.contains("break"));

        Files.writeString(source, KERNELS.replace("total += x", "totl += x"));
        assertThat(Invocation.hone(Map.of(), "check", source).exits(1).err()).contains("kernels.py:14:9: error:");
    }

    @Test
    void checkRefusesAFileInWhichItReadNoKernel() throws IOException {
        Files.writeString(source, "import other\n@other.jit\ndef count(y):\n    pass\n");
        Invocation refused = Invocation.hone(Map.of(), "check", source).exits(1);
        assertThat(refused.out()).isEqualTo("1 error\n");
        assertThat(refused.err().strip()).isEqualTo("error: " + source + " has no tensor function and no jit function");
    }

    @Test
    void initDraftsEntriesThatCheckAndNeverOverwrites() throws IOException {
        Files.writeString(source, KERNELS.substring(0, KERNELS.lastIndexOf("@avelang.jit")));
        Files.writeString(
                directory.resolve("plain.tensor"),
                "func twice(N: constexpr, TILE: constexpr, x: f32[N]) -> f32[N] { return x + x }");
        Invocation.hone(Map.of(), "init", directory).exits(0);
        assertThat(directory.resolve("hone.toml"))
                .content()
                .contains(
                        "[kernels.row_sum]",
                        "shapes = [{ rows = 256, cols = 256 }]",
                        "tune = { BLOCK = [256, 64, 128, 512] }",
                        "block = [\"BLOCK\"]",
                        "\nreference = \"row_sum_reference\"",
                        "[kernels.shift]",
                        "[kernels.twice]",
                        "tune = { TILE = [32, 16, 64] }")
                .doesNotContain("[kernels.row_sum_reference]");
        assertThat(Invocation.hone(Map.of(), "check", directory).exits(0).err()).isEmpty();

        configure("mine, and not even TOML");
        assertThat(Invocation.hone("init", directory).exits(1).err()).contains("exists already");
        assertThat(Invocation.hone("init", directory, "--print").exits(0).out()).contains("[kernels.row_sum]");
        assertThat(directory.resolve("hone.toml")).hasContent("mine, and not even TOML");
    }
}
