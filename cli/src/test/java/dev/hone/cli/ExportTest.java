package dev.hone.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.io.Resources;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Tunes once, and then uses what was exported. */
class ExportTest {
    @TempDir
    static Path directory;

    private static Invocation tuning;
    private static JsonNode manifest;
    private static Path out;
    private static Path folder;

    @BeforeAll
    static void tune() throws IOException {
        Files.writeString(directory.resolve("kernels.tensor"), """
                func gemm(M: constexpr, N: constexpr, K: constexpr, a: f32[M, K], b: f32[K, N]) -> f32[M, N] {
                    return matmul(a, b)
                }
                func pick(float: f32, N: constexpr, UNUSED: constexpr, result0: bf16[N], offset: f64, at: i8) -> (f64, bool[N]) {
                    return cast(cast(result0[at], dtype=f32) * float, dtype=f64) + offset, result0 > 0
                }
                """);
        Files.writeString(directory.resolve("hone.toml"), """
                [kernels.gemm]
                shapes = [{ K = 83, M = 67, N = 101 }, { M = 2, N = 1, K = 2 }]
                [kernels.pick]
                shapes = [{ N = 3 }]
                tune = { UNUSED = [1, 2] }
                args = { at = 2, offset = "2 * N" }
                """);
        out = directory.resolve("r\u00e9sultats du jour");
        // One trial leaves the default, which for the larger shape packs into scratch memory and uses both threads.
        tuning = Invocation.hone(
                        "autotune", directory, "--out", out, "--trials", 1, "--threads", 2, "--profile", "quick")
                .exits(0);
        manifest = new ObjectMapper().readTree(out.resolve("manifest.json").toFile());
        folder = out.resolve(manifest.at("/winners/0/device").asText());
    }

    @Test
    void aCProgramCallsTheLibrary() throws Exception {
        Path source = Files.write(
                directory.resolve("caller.c"),
                Resources.toByteArray(Resources.getResource(ExportTest.class, "caller.c")));
        Path program = directory.resolve("caller");
        Invocation.program(
                        "gcc",
                        "-std=c99",
                        "-O1",
                        "-Wall",
                        "-Wextra",
                        "-Werror",
                        "-pedantic",
                        "-fopenmp",
                        source,
                        "-I" + folder,
                        "-L" + folder,
                        "-lkernels",
                        "-Wl,-rpath," + folder,
                        "-o",
                        program)
                .exits(0);
        assertThat(folder.resolve("mlir/gemm-67x101x83.mlir")).content().contains("GOMP_parallel");
        assertThat(Invocation.program(program).exits(0).out()).isEqualTo("done\n");
        assertThat(Invocation.program("env", "OMP_THREAD_LIMIT=1", program)
                        .exits(0)
                        .out())
                .isEqualTo("done\n");
    }

    @Test
    void theHeaderKeepsSourceOrderAndDropsTunedAndComputedValues() {
        assertThat(folder.resolve("kernels.h"))
                .content()
                .contains(
                        "int hone_gemm(int64_t M, int64_t N, int64_t K, const float *a, const float *b, float *result);",
                        "int hone_pick(float float_, int64_t N, const uint16_t *result0, int8_t at, double *result0_, uint8_t *result1);");
    }

    @Test
    void theManifestDescribesEachWinner() {
        assertThat(manifest.get("format").asInt()).isOne();
        assertThat(manifest.get("winners"))
                .extracting(winner -> winner.get("kernel").asText() + winner.get("shape"))
                .containsExactly("gemm{\"M\":2,\"N\":1,\"K\":2}", "gemm{\"M\":67,\"N\":101,\"K\":83}", "pick{\"N\":3}");
        assertThat(manifest.at("/winners/2/config/UNUSED").intValue()).isOne();
        assertThat(manifest.get("winners")).allSatisfy(winner -> {
            assertThat(winner.get("median_ns").doubleValue())
                    .isPositive()
                    .isLessThanOrEqualTo(winner.get("p99_ns").doubleValue());
            assertThat(out.resolve(winner.get("mlir").asText())).content().contains("llvm.func @kernel(");
            assertThat(out.resolve(winner.get("library").asText()))
                    .hasDigest("SHA-256", winner.get("library_sha256").asText());
        });
    }

    @Test
    void theTableGoesToStandardOutputAndProgressToStandardError() {
        assertThat(tuning.out())
                .containsPattern("^kernel +shape +median +\\+/- +p99 +rate +tried +rejected +ties +configuration\n")
                .containsPattern(
                        "gemm +M=67,N=101,K=83 +[\\d.]+ .s +[\\d.]+% +[\\d.]+ .s +[\\d.]+ GFLOP/s +1 +0 +0 +default\n")
                .containsPattern("pick +N=3 .* GB/s +1 +0 +0 +UNUSED=1\n")
                .contains(folder.resolve("libkernels.so").toString());
        assertThat(tuning.err().lines()).doesNotHaveDuplicates().anyMatch(line -> line.contains("100%"));
    }
}
