package dev.hone.tuner.lowering;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.hone.codegen.schedule.cpu.CpuScheduler;
import dev.hone.model.Code;
import dev.hone.model.CpuDevice;
import dev.hone.node.toolchain.Compiler;
import dev.hone.node.toolchain.Cpus;
import dev.hone.node.toolchain.ToolFailure;
import dev.hone.tuner.Workshop;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The default schedules use each CPU's own vectors, whether or not this machine can run them. */
class AssemblyTest {
    private static final String LINEAR = """
            func f(x: T[96, 256], w: T[256, 192], bias: T[192]) -> T[96, 192] {
                return tanh(matmul(x, w) + broadcast(bias, axis=0, size=96))
            }""";

    @TempDir
    Path directory;

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            neoverse-n1    | f32  | fmla\\s+v\\d+\\.4s     | 20
            neoverse-n1    | f64  | fmla\\s+v\\d+\\.2d     | 20
            neoverse-n1    | bf16 | fmla\\s+v\\d+\\.4s     | 20
            haswell        | f32  | vfmadd231ps.*ymm       | 12
            haswell        | f16  | vfmadd231ps.*ymm       | 12
            skylake-avx512 | f32  | vfmadd231ps.*zmm       | 24
            skylake-avx512 | f64  | vfmadd231pd.*zmm       | 24
            """)
    void aTileFillsTheRegistersAndStaysInThem(String model, String type, String multiplyAdd, int sums)
            throws ToolFailure {
        String assembly = assembly(LINEAR.replace("T", type), model, Map.of("matmul.unroll", "1"));
        Pattern instruction = Pattern.compile(multiplyAdd);
        List<String> loops = Pattern.compile("(?s)(\\.LBB\\d+_\\d+):((?!\\.LBB\\d+_\\d+).)*+\\1\\b")
                .matcher(assembly)
                .results()
                .map(MatchResult::group)
                .toList();
        assertThat(loops).as(assembly).anySatisfy(loop -> {
            assertThat(instruction.matcher(loop).results()).hasSizeGreaterThanOrEqualTo(sums);
            assertThat(loop).doesNotContain("Spill", "Reload");
        });
        assertThat(assembly).doesNotContain("tanh");
    }

    @ParameterizedTest
    @CsvSource({
        "neoverse-n1, (trn|zip|uzp)[12]",
        "haswell, vperm2f128|vinsertf128",
        "skylake-avx512, vshuff64x2|vpermt2"
    })
    void aTransposeTurnsSquaresInRegisters(String model, String shuffle) throws ToolFailure {
        assertThat(assembly("func f(x: f32[64, 128]) -> f32[128, 64] { return transpose(x) }", model, Map.of()))
                .containsPattern(shuffle)
                .doesNotContain("gather");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            haswell | i8   | i32  | a                     | vpmaddwd  | true
            haswell | i32  | i32  | a                     | vpmaddwd  | false
            haswell | bf16 | bf16 | a                     | vdpbf16ps | false
            znver4  | bf16 | bf16 | a                     | vdpbf16ps | true
            znver4  | bf16 | bf16 | a * 3                 | vdpbf16ps | false
            znver4  | bf16 | bf16 | cast(a * 3, dtype=bf16) | vdpbf16ps | true
            znver4  | f16  | f16  | a                     | vdpbf16ps | false
            """)
    void onlyElementsThatFitSixteenBitsAreMultipliedInPairs(
            String model, String type, String result, String left, String instruction, boolean used)
            throws ToolFailure {
        assumeTrue(
                Workshop.CPU.extensions().contains(model.equals("znver4") ? "avx512_bf16" : "sse2"),
                "only the extensions that this machine has are used");
        String source = "func f(a: %s[64, 64], b: %s[64, 64]) -> %s[64, 64] { return matmul(%s, b) }"
                .formatted(type, type, result, left);
        assertThat(assembly(source, model, Map.of()).contains(instruction)).isEqualTo(used);
    }

    @Test
    void aCostlyFormulaIsNotRepeatedForEachRowOfASquare() throws ToolFailure {
        String source = "func f(x: f32[200, 200]) -> f32[200, 200] { return tanh(erf(sin(cos(%s)))) }";
        long plain = assembly(source.formatted("x"), "skylake-avx512", Map.of())
                .lines()
                .count();
        assertThat(assembly(source.formatted("transpose(x)"), "skylake-avx512", Map.of())
                        .lines()
                        .count())
                .isLessThan(4 * plain);
    }

    @Test
    void aLargeResultIsStreamedAndItsSourcePrefetched() throws ToolFailure {
        assertThat(assembly(
                        "func f(x: f32[50000000]) -> f32[50000000] { return x + 1 }",
                        "haswell",
                        Map.of("cpu.prefetch", "512")))
                .contains("vmovntps", "prefetcht0");
    }

    @Test
    void aModelThatThisMachineCannotRunIsRefused() {
        assumeTrue(Workshop.CPU.has(CpuDevice.Feature.SSE2), "the models here are for an x86 machine");
        CpuDevice old = new CpuDevice(
                "old",
                "",
                "haswell",
                List.of("sse2", "ssse3", "sse4_1", "sse4_2", "avx", "f16c", "bmi1", "bmi2"),
                256,
                16,
                1,
                1);
        assertThatThrownBy(() -> Cpus.requireRunnable(Workshop.TOOLCHAIN, old))
                .hasMessage("this machine cannot run code for haswell, which uses avx2, fma");
        assertThatThrownBy(() ->
                        Cpus.requireRunnable(Workshop.TOOLCHAIN, Cpus.forTarget(Workshop.TOOLCHAIN, "cpu:neoverse-n1")))
                .hasMessageContaining("another architecture");
        Cpus.requireRunnable(Workshop.TOOLCHAIN, Cpus.forTarget(Workshop.TOOLCHAIN, "cpu:x86-64"));
    }

    private String assembly(String source, String model, Map<String, String> configuration) throws ToolFailure {
        CpuDevice device = Cpus.forTarget(Workshop.TOOLCHAIN, "cpu:" + model);
        Code code = new CpuScheduler(Workshop.graph(source), device, 1)
                .emit(configuration)
                .code();
        return new Compiler(Workshop.TOOLCHAIN, directory).assembly(code.mlir(), model);
    }
}
