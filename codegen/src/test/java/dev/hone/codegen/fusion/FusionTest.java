package dev.hone.codegen.fusion;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import dev.hone.codegen.ir.Formula;
import dev.hone.codegen.ir.StageKey;
import dev.hone.frontend.graph.Step;
import dev.hone.frontend.source.Source;
import dev.hone.frontend.tensor.TensorFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Source in, stages out. Each case of {@code stages.txt} is a title, a function {@code f}, an arrow and its stages. */
class FusionTest {
    static Stream<Arguments> cases() throws IOException {
        return Stream.of(Files.readString(Path.of("src/test/resources/stages.txt"))
                        .split("(?m)^# "))
                .skip(1)
                .map(each -> each.split("\n", 2))
                .map(each -> Arguments.of(each[0], each[1].split("==>", 2)[0], each[1].split("==>", 2)[1]));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("cases")
    void givesItsStages(String title, String source, String expected) {
        assertThat(FusionPrinter.print(RowTileFusion.fuse(EpilogueFusion.fuse(cut(source)), 2))
                        .strip())
                .isEqualTo(expected.strip());
    }

    @Test
    void theManualShowsWhatIsPrinted() throws IOException {
        List<String> blocks = Splitter.on("```").splitToList(Files.readString(Path.of("../docs/stages.md")));
        Fusion unfused = cut(blocks.get(1).replace("classify", "f"));
        assertThat(blocks.get(5)).isEqualTo("\n" + FusionPrinter.print(unfused));
        assertThat(blocks.get(7))
                .isEqualTo("\n" + FusionPrinter.print(RowTileFusion.fuse(EpilogueFusion.fuse(unfused), 2)));
    }

    @Test
    void equalLayersHaveEqualKeysWhereverTheyStand() {
        List<StageKey> keys = keys("""
                func f(x: f32[8, 8], a: f32[8, 8], b: f32[8, 8]) -> f32[8, 8] { return matmul(matmul(x, a), b) }""");
        assertThat(keys).hasSize(2).containsOnly(keys("""
                func f(n: i64, w: f32[8, 8], y: f32[8, 8]) -> f32[8, 8] { return matmul(y, w) }""").getFirst());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            f32 | a + b * 2                                  | f64 | a + b * 2
            f32 | a + b * 2                                  | f32 | a + b * 3
            f32 | a + b * 2                                  | f32 | a + a * 2
            f32 | a + b                                      | f32 | a + transpose(b)
            f32 | a * 0.0                                    | f32 | a * -0.0
            f32 | cast(cast(a, dtype=f16), dtype=f32)        | f32 | cast(cast(a, dtype=bf16), dtype=f32)
            f32 | matmul(a, b)                               | f32 | matmul(a, a)
            f32 | broadcast(max(a, axis=0), 0, 8)            | f32 | broadcast(min(a, axis=0), 0, 8)
            f32 | broadcast(sum(a, axis=0), 0, 8)            | f32 | broadcast(sum(a, axis=1), 0, 8)
            """)
    void stagesThatDifferHaveDifferentKeys(String type, String body, String otherType, String otherBody) {
        String function = "func f(a: %1$s[8, 8], b: %1$s[8, 8]) -> %1$s[8, 8] { return %2$s }";
        assertThat(keys(function.formatted(type, body))).isNotEqualTo(keys(function.formatted(otherType, otherBody)));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        for i in 0..64 { y = y * x }                                     | 0 | 1
        for i in 0..65 { y = y * x }                                     | 1 | 4
        for i in 5..0 { y = y * x }                                      | 0 | 1
        for i in 0..n { for j in 0..3 { y = y * x } }                    | 1 | 3
        for i in 0..7 { for j in 0..7 { y = y + x * w[i, j, 0] } }       | 0 | 1
        for i in 0..20 { for j in 0..20 { y = y * x } }                  | 1 | 4
        for i in 0..64 { for j in 0..64 { for k in 0..64 { y = x } } }   | 2 | 5
        for i in 0..9 { y = matmul(y, w[i]) }                            | 0 | 9
        for i in 0..12 { y = matmul(y, w[i]) }                           | 1 | 4
        for i in 0..2 { y[i] = x[0] }                                    | 1 | 4
        for i in 0..2 { y = y * x; print(y) }                            | 1 | 4
        for i in 0..2 { if n > i { y = y * x } }                         | 1 | 5
        """)
    void onlyShortLoopsWhoseIterationsFuseAreUnrolled(String loop, int loops, int stages) {
        Fusion fusion = cut("func f(x: f32[8, 8], w: f32[12, 8, 8], n: i64) -> f32[8, 8] { var y = x; %s; return y }"
                .formatted(loop));
        assertThat(fusion.graph().body().allSteps().filter(Step.Loop.class::isInstance))
                .hasSize(loops);
        assertThat(fusion.stages()).hasSize(stages);
    }

    /** Folded whole, each round would compute the one before it anew for each of its reads. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        gather(y, a) + gather(y, b)            | 1
        gather(y, a, 1) + y                    | 1
        gather(y * 2, a) + gather(-y, b, 1)    | 3
        gather(y, a) + flip(y, 0) + y          | 2
        flip(y, 1) + flip(y, 0)                | 1
        transpose(y) + flip(y, 0) + y          | 2
        """)
    void roundsOfPermutationsTakeWorkInProportionToTheirNumber(String round, int operations) {
        int rounds = 24;
        Fusion fusion = cut("""
                func f(y: f32[8, 8], a: i32[8], b: i32[8]) -> f32[8, 8] { for i in 0..%d { y = %s }; return y }""".formatted(rounds, round));
        assertThat(fusion.stages().values().stream()
                        .flatMap(stage -> stage.formulas().stream())
                        .flatMap(formula -> formula.terms().stream())
                        .filter(Formula.Apply.class::isInstance)
                        .count())
                .isBetween((long) rounds * operations, 3L * rounds * operations);
    }

    private static List<StageKey> keys(String source) {
        return cut(source).stages().values().stream().map(StageKey::of).toList();
    }

    private static Fusion cut(String source) {
        return Fusion.of(TensorFile.parse(new Source("test.tensor", source)).specialize("f", Map.of()));
    }
}
