package dev.hone.tuner.matmul;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.codegen.schedule.gpu.GpuScheduler;
import dev.hone.model.Code;
import dev.hone.model.Contents;
import dev.hone.model.Gpu;
import dev.hone.model.GpuDevice;
import dev.hone.model.Oracle;
import dev.hone.model.Outcome;
import dev.hone.model.Problem;
import dev.hone.model.Report;
import dev.hone.tuner.Workshop;
import dev.hone.tuner.lowering.GpuWorkshop;
import dev.hone.tuner.program.TensorProgram;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A GPU's tolerance admits what its emulated matrix cores give, where a CPU's would not, and still finds bugs. */
class MatrixToleranceTest {
    private static final String PRODUCT = "matmul(cast(a, dtype=f32), cast(b, dtype=f32))";

    /** Subnormal values are common in the ranges that gfx90a is given. */
    @ParameterizedTest
    @CsvSource(textBlock = """
            SM_80,  f16,  16384,  0,     1
            SM_90,  bf16, 65536,  0,     1
            GFX90A, f16,  64,     -0.01, 0.01
            """)
    void theAllowanceIsNeededAndHidesNoBug(Gpu gpu, String type, int depth, double low, double high) {
        String source = function(type, depth, "f32[16, 16]", PRODUCT);
        Contents range = new Contents.Range(low, high);
        Code right = emulated(source, gpu);
        // In one-signed sums this deep, one term is within any f32 tolerance, and it is the exact check that finds it.
        Code oneTermShort = onCpu(source.replace(PRODUCT, firstTerms(depth - 1)));
        Code manyTermsShort = onCpu(source.replace(PRODUCT, firstTerms(depth - depth / 64)));

        List<String> allowed = verdicts(problem(source, Optional.of(gpu), range), right, oneTermShort, manyTermsShort);

        assertThat(verdicts(problem(source, Optional.empty(), range), right).getFirst())
                .contains("random inputs");
        assertThat(allowed.get(0)).isEqualTo("passed");
        assertThat(allowed.get(1)).startsWith("WRONG");
        assertThat(allowed.get(2)).contains("random inputs");
    }

    @ParameterizedTest
    @CsvSource({"SM_80, f16, 4096", "GFX90A, f16, 256", "GFX90A, bf16, 64"})
    void onDefaultInputsEverySetPassesAndADroppedTermOrANarrowSumShowsOnTheFirst(Gpu gpu, String type, int depth) {
        String source = function(type, depth, "f32[16, 16]", PRODUCT);
        Problem problem = problem(source, Optional.of(gpu), new Contents.Seeded());

        Report.Finals finals = (Report.Finals) Workshop.finals(problem, List.of(emulated(source, gpu)));

        assertThat(finals.trials()).map(trial -> verdict(trial.outcome())).containsExactly("passed");
        assertThat(verdicts(
                        problem,
                        onCpu(source.replace(PRODUCT, firstTerms(depth - 1))),
                        onCpu(source.replace(PRODUCT, "cast(cast(%s, dtype=f16), dtype=f32)".formatted(PRODUCT)))))
                .allSatisfy(verdict -> assertThat(verdict).contains("random inputs"));
    }

    /** Noise would cancel in this sum, and the cores' errors do not. */
    @ParameterizedTest
    @CsvSource({"SM_80, 16384, 1", "GFX90A, 64, 0.01"})
    void theAllowanceOutlastsALaterSum(Gpu gpu, int depth, double high) {
        String source = function("f16", depth, "f32", "sum(%s)".formatted(PRODUCT));
        Contents range = new Contents.Range(0, high);
        Code code = emulated(source, gpu);

        assertThat(verdicts(problem(source, Optional.of(gpu), range), code)).containsExactly("passed");
        assertThat(verdicts(problem(source, Optional.empty(), range), code).getFirst())
                .contains("random inputs");
    }

    @Test
    void onlyProductsOf16BitValuesHaveAnAllowance() {
        for (String source : List.of(
                function("f32", 64, "f32[16, 16]", PRODUCT),
                function("f16", 64, "f32[16, 16]", PRODUCT.replace("f32))", "f32) * 3)")),
                function("f16", 64, "f64[16, 16]", PRODUCT.replace("f32", "f64")),
                function("f16", 64, "f16", "sum(a)"))) {
            assertThat(oracles(source)).as(source).hasSize(1);
        }
        assertThat(oracles(function("bf16", 64, "bf16[16, 16]", "matmul(a, b)")))
                .hasSize(3);
        assertThat(oracles(function(
                        "f16", 64, "f32[16, 16]", "matmul(cast(a, dtype=f32), transpose(cast(a, dtype=f32)))")))
                .hasSize(3);
    }

    private static List<Oracle> oracles(String source) {
        return Stream.of(Gpu.SM_90, Gpu.GFX90A, Gpu.GFX942)
                .map(gpu -> new TensorProgram(Workshop.graph(source)).ownOracle(GpuDevice.anyOf(gpu)))
                .distinct()
                .toList();
    }

    private static String function(String type, int depth, String result, String body) {
        return "func f(a: %1$s[16, %2$d], b: %1$s[%2$d, 16]) -> %3$s { return %4$s }"
                .formatted(type, depth, result, body);
    }

    private static String firstTerms(int count) {
        return PRODUCT.replace("(a,", "(slice(a, 1, 0, %d),".formatted(count))
                .replace("(b,", "(slice(b, 0, 0, %d),".formatted(count));
    }

    private static Code emulated(String source, Gpu gpu) {
        GpuScheduler schedule = new GpuScheduler(Workshop.graph(source), gpu);
        return GpuWorkshop.emulated(schedule.lower(GpuMatmulTest.configuration("split=1 depth=32")), gpu)
                .plain(1)
                .code();
    }

    private static Code onCpu(String source) {
        return Workshop.scheduled(Workshop.graph(source));
    }

    private static Problem problem(String source, Optional<Gpu> gpu, Contents contents) {
        return Workshop.problem(Workshop.graph(source), gpu, contents);
    }

    /** One at a time, since a job reports its trials in any order. */
    private static List<String> verdicts(Problem problem, Code... candidates) {
        return Stream.of(candidates)
                .map(code -> verdict(Workshop.trials(problem, List.of(code)).getFirst()))
                .toList();
    }

    private static String verdict(Outcome outcome) {
        return outcome instanceof Outcome.Rejected rejected
                ? rejected.failure().kind() + ": " + rejected.failure().message()
                : "passed";
    }
}
