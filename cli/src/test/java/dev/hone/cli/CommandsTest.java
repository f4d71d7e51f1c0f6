package dev.hone.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.base.Splitter;
import dev.hone.model.ElementType;
import dev.hone.model.Tensor;
import dev.hone.model.TensorType;
import dev.hone.node.toolchain.Toolchain;
import dev.hone.tuner.npy.Npy;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CommandsTest {
    private static final String SOURCE = """
            func affine(R: constexpr, C: constexpr, scale: f32, x: bf16[R, C]) -> (bf16[R, C], i64) {
                return x * cast(scale, dtype=bf16) + 1, R * C
            }
            """;

    @TempDir
    Path directory;

    private Path write(String name, String text) throws IOException {
        return Files.writeString(directory.resolve(name), text);
    }

    private Invocation autotune(Object... options) {
        return Invocation.hone(Stream.concat(
                        Stream.of(
                                "autotune",
                                directory,
                                "--out",
                                directory.resolve("out"),
                                "--profile",
                                "quick",
                                "--no-roofline"),
                        Stream.of(options))
                .toArray());
    }

    @Test
    void runPrintsUntilTheProgramFails() throws IOException {
        Path file = write("main.tensor", """
                func relu(x: f32[2, 2]) -> f32[2, 2] { return max(x, 0.5) }
                func main() {
                    var input = [[2.0, -1.0], [0.0, 7.0]]
                    print(relu(input))
                    for i in 0..5 { print([true, false][i]) }
                }
                """);
        Invocation run = Invocation.hone("run", file).exits(1);
        assertThat(run.out()).isEqualTo("[[2.0, 0.5],\n [0.5, 7.0]]\ntrue\nfalse\n");
        assertThat(run.err()).contains("main.tensor:5:27: error: index out of range");
    }

    @Test
    void runReadsAndWritesNumpyFiles() throws IOException {
        write("affine.tensor", SOURCE);
        Tensor x = new Tensor(TensorType.of(ElementType.F32, 1, 2), new byte[8]);
        x.elements().set(0, 1.5);
        x.elements().set(1, -4);
        Npy.write(directory.resolve("x.npy"), x);
        Path saved = directory.resolve("new/folder");
        Invocation.hone(
                        "run",
                        directory,
                        "--in",
                        "x=" + directory.resolve("x.npy"),
                        "--set",
                        "scale=3",
                        "--save",
                        saved)
                .exits(0);
        Tensor result = Npy.read(saved.resolve("result0.npy"));
        assertThat(result.type()).isEqualTo(x.type());
        assertThat(TensorText.of(result)).isEqualTo("[[5.5, -11.0]]");
        assertThat(TensorText.of(Npy.read(saved.resolve("result1.npy")))).isEqualTo("2");
    }

    @ParameterizedTest
    @CsvSource({
        "stages, for i0 in 0..",
        "linalg, linalg.generic",
        "mlir, vector<8xf32>",
        "llvm, <8 x float>",
        "asm, ymm"
    })
    @EnabledOnOs(architectures = "amd64")
    void emitPrintsEachStage(String stage, String text) throws IOException {
        write("affine.tensor", SOURCE);
        assertThat(Invocation.hone("emit", directory, "--shape", "R=4,C=64", "--target", "cpu:znver3", "--stage", stage)
                        .exits(0)
                        .out())
                .contains(text);
    }

    @Test
    void checkNeedsNoToolchainAndReportsEveryError() throws IOException {
        Map<String, String> bare = Map.of("PATH", directory.toString());
        assertThat(Invocation.hone(bare, "check", "../kernels").exits(0).out()).isEqualTo("no errors\n");
        write("bad.tensor", "func f(a: f32[2], b: f32[3]) -> f32[2] {\n    var c = a + b\n    return exq(a)\n}\n");
        Invocation check = Invocation.hone(bare, "check", directory, "--json").exits(1);
        assertThat(check.err()).contains("f32[2]", "f32[3]", "`exp`");
        assertThat(check.json().findValuesAsText("line")).containsExactly("2", "3");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            2 | autotune DIR --trails 3                          | --trials
            2 | autotune DIR --budget soon                       | --budget
            2 | autotune DIR --shape R=2,C=2 --threads 0         | --threads must be between
            2 | autotune DIR --shape R=2,C=2 --target cpu:zen99  | LLVM knows no CPU named 'zen99'
            2 | autotune DIR --kernel afine                      | affine
            2 | run DIR --shape R=9,C=99 --set map.unrol=2       | did you mean `map.unroll`?
            1 | autotune DIR                                     | there is nothing to tune
            1 | autotune DIR --shape R=1000000,C=1000000         | GiB of memory
            1 | run DIR --shape R=1000000,C=1000000              | GiB of memory
            3 | autotune DIR --shape R=2,C=2 --out DIR/affine.tensor | is a file, where a directory is needed
            3 | autotune DIR --shape R=2,C=2 --out DIR --db DIR/affine.tensor | not a database
            """)
    void badInputGetsItsExitCodeAndLosesNothing(int code, String line, String message) throws IOException {
        Path source = write("affine.tensor", SOURCE);
        Object[] arguments = Splitter.on(' ')
                .splitToStream(line)
                .map(word -> word.replace("DIR", directory.toString()))
                .toArray();
        assertThat(Invocation.hone(arguments).exits(code).err()).contains("error: ", message);
        assertThat(source).hasContent(SOURCE);
    }

    @ParameterizedTest
    @CsvSource({
        "2, --trails, Unknown option",
        "2, --kernel=afine, no kernel or function is named",
        "1, --seed=1, there is nothing to tune"
    })
    void aFatalErrorIsJsonToo(int code, String option, String message) throws IOException {
        write("affine.tensor", SOURCE);

        assertThat(autotune(option, "--json")
                        .exits(code)
                        .json()
                        .at("/errors/0/message")
                        .asText())
                .contains(message);
    }

    @Test
    void pruneDropsWhatIsNoLongerListed() throws IOException {
        write("affine.tensor", SOURCE);
        assertThat(autotune("--trials", 1, "--shape", "R=1,C=2", "--shape", "R=1,C=3")
                        .exits(0)
                        .err())
                .doesNotContain("warning");
        write("hone.toml", "[kernels.affine]\nshapes = [{ R = 1, C = 3 }]");
        Path manifest = directory.resolve("out/manifest.json");

        autotune("--trials", 1).exits(0);
        assertThat(new ObjectMapper().readTree(manifest.toFile()).findValuesAsText("C"))
                .containsExactly("2", "3");
        assertThat(autotune("--trials", 1, "--prune").exits(0).err()).contains("pruned affine R=1,C=2");
        assertThat(new ObjectMapper().readTree(manifest.toFile()).findValuesAsText("C"))
                .containsExactly("3");
    }

    @Test
    void doctorRunsAKernelOrSaysWhatIsMissing() throws IOException {
        assertThat(Invocation.hone("doctor", "--json")
                        .exits(0)
                        .json()
                        .get("status")
                        .asText())
                .startsWith("ready");
        assertThat(Invocation.hone(Map.of("HONE_LLVM", directory.toString()), "doctor")
                        .exits(3)
                        .err())
                .contains("there is no mlir-opt", "apt-get install mlir-22-tools");
    }

    @Test
    void aGpuThatIsNotThereIsAnErrorAndNothingFallsBackToTheCpu() throws IOException {
        write("affine.tensor", SOURCE);
        Map<String, String> hidden = new HashMap<>(System.getenv());
        hidden.put("CUDA_VISIBLE_DEVICES", "-1");
        Path out = directory.resolve("out");
        assertThat(Invocation.hone(
                                hidden, "autotune", directory, "--shape", "R=2,C=2", "--target", "cuda", "--out", out)
                        .exits(3)
                        .err())
                .contains("this host has no GPU for --target cuda", "hone bundle");
        assertThat(out).doesNotExist();
    }

    @Test
    void honeLlvmNamesAnotherToolchain() throws IOException {
        Toolchain usual = Toolchain.find(System.getenv());
        Path bin = Files.createDirectory(directory.resolve("bin"));
        for (String program : Toolchain.PROGRAMS) {
            Files.createSymbolicLink(bin.resolve(program), usual.path(program));
        }
        assertThat(Invocation.hone(Map.of("HONE_LLVM", directory.toString()), "doctor")
                        .exits(0)
                        .out())
                .contains(bin.resolve("llc").toString());
    }

    @Test
    void brokenKernelsDoNotStopTheOthers() throws IOException {
        write("syntax.tensor", "func broken(x: f32[4]) -> f32[4] { return x + }");
        write("others.tensor", """
                func mistyped(x: f32[4]) -> f32[5] { return x }
                func failing(x: i32[4]) -> i32[4] { return x / (x - x) }
                func sound(x: f32[4]) -> f32 { return sum(x) }
                """);
        Invocation tuning = autotune("--json").exits(1);
        assertThat(tuning.err())
                .contains("syntax.tensor:1:", "others.tensor:1:", "failing has no winner", "integer division by zero");
        assertThat(tuning.json().get("winners").findValuesAsText("kernel")).containsExactly("sound");
        assertThat(Path.of(tuning.json().get("library").asText())).isNotEmptyFile();
    }

    @Test
    void withNoWinnerEachCauseComesWithACommandThatReproducesIt() throws IOException {
        write("k.tensor", """
                func shift(BY: constexpr, x: f32[8]) -> f32[8] { return x + full([BY], 1.0, f32)[1] }
                func same(x: f32[8]) -> f32[8] { return x }
                """);
        write("hone.toml", "[kernels.shift]\ntune = { BY = [2, 1] }\nreference = 'same'");
        Invocation tuning = autotune("--json").exits(1);
        assertThat(tuning.err()).contains("shift has no winner: every candidate was rejected");
        assertThat(directory.resolve("out/manifest.json")).doesNotExist();
        JsonNode failures = tuning.json().at("/unsolved/0/failures");
        assertThat(failures.findValuesAsText("cause")).containsExactly("compile", "wrong");
        for (JsonNode failure : failures) {
            Invocation again = Invocation.hone(Splitter.on(' ')
                            .splitToStream(failure.get("command").asText())
                            .skip(1)
                            .toArray())
                    .exits(1);
            assertThat(again.out() + again.err())
                    .contains(failure.get("message").asText().strip());
        }
    }

    @Test
    void aBudgetThatIsSpentAlreadyStillGivesACheckedLibrary() throws IOException {
        write("affine.tensor", SOURCE);
        JsonNode winner = autotune("--shape", "R=8,C=100", "--budget", "1ms", "--json")
                .exits(0)
                .json()
                .at("/winners/0");
        assertThat(winner.get("tried").intValue()).isOne();
    }

    @Test
    void aRangeIsTunedListedAndRun() throws IOException {
        write("affine.tensor", SOURCE);
        write("hone.toml", "[kernels.affine]\nshapes = [{ R = { min = 2, max = 4, typical = 3 }, C = 5 }]");
        Path database = directory.resolve("out/results.db");

        assertThat(autotune("--trials", 1).exits(0).out()).contains("affine R=2-4,C=5: 1 variant, checked at 3 sizes");
        JsonNode winner = autotune("--trials", 1, "--json").exits(0).json().at("/winners/0");
        assertThat(winner.at("/shape/R/max").asInt()).isEqualTo(4);
        assertThat(winner.at("/measured_now").asInt(-1)).isZero();
        assertThat(winner.at("/variants/0/times"))
                .map(time -> time.at("/shape/R").asInt())
                .containsExactly(2, 3, 4);
        assertThat(Invocation.hone("results", "winners", "--db", database)
                        .exits(0)
                        .out())
                .contains("R=2-4,C=5")
                .doesNotContain("@");
        assertThat(Invocation.hone("results", "trials", "--db", database, "--shape", "R=2-4")
                        .exits(0)
                        .out())
                .contains("R=2-4@3,C=5")
                .doesNotContain("variants");

        Invocation run = Invocation.hone("run", directory, "--shape", "R=2-4", "--set", "R=4")
                .exits(0);
        assertThat(run.err()).contains("this is the code for R=2-4,C=5, called with R=4");
        assertThat(run.out()).contains("bf16[4, 5]").endsWith("20\n");
        assertThat(Invocation.hone("run", directory, "--verify").exits(0).out()).contains("passed every check");
    }
}
