package dev.hone.frontend.tensor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.source.CompileException;
import dev.hone.frontend.source.Diagnostic;
import dev.hone.frontend.source.ErrorList;
import dev.hone.frontend.source.Source;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(60)
class LimitsTest {
    @Test
    void longFlatProgramsWork() {
        assertThat(specialize(function("return x" + " + x".repeat(5000))).body().steps())
                .hasSize(5000);
        assertThat(specialize(function("x = -x\n".repeat(5000) + "return x"))
                        .body()
                        .steps())
                .hasSize(5000);
        assertThat(specialize(function("if p { x = -x }\n".repeat(2000) + "return x"))
                        .body()
                        .steps())
                .hasSize(2000);
        assertThat(specialize(function("return sum([" + "0.5, ".repeat(100_000) + "])"))
                        .body()
                        .steps())
                .hasSize(2);
    }

    @Test
    void nestingWithinTheLimitsWorks() {
        assertThat(specialize(function("return " + "abs(x + x * ".repeat(120) + "x" + ")".repeat(120)))
                        .body()
                        .steps())
                .hasSize(360);
        assertThat(Graphs.depth(specialize(function("if p { return x }\n".repeat(200) + "return x"))
                        .body()))
                .isEqualTo(200);
        assertThat(Graphs.depth(specialize(function("if p { return x } else ".repeat(120) + "{ return x }"))
                        .body()))
                .isEqualTo(120);
        assertThat(specialize(chain(64, "return -%s(x)")).body().steps()).hasSize(64);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            return (            | (              | x      | )
            return [            | [              | x      | ]
            return -            | -              | x      | ''
            return abs(         | abs(           | x      | )
            return x[           | x[             | 0      | ]
            if p {              | if p {         | x = x  | }
            for i in 0..2 {     | for i in 0..2 {| x = x  | }
            if p {} else        | ' if p {} else'| {}     | ''
            """)
    void deepSourceIsRefusedOnce(String first, String open, String core, String close) {
        assertRefused(function(first + open.repeat(20_000) + core + close.repeat(20_001)), "more than 128 levels");
    }

    @Test
    void manyEarlyReturnsAreRefused() {
        assertRefused(function("if p { return x }\n".repeat(5000) + "return x"), "more than 200 levels");
        assertRefused(function("for i in 0..2 { return x }\n".repeat(5000) + "return x"), "more than 200 levels");
    }

    @Test
    void longChainsOfCallsAreRefusedOnce() {
        assertRefused(chain(5000, "return %s(x)"), "more than 64 deep");
    }

    @Test
    void theDeepestNestingInTheDeepestCallsFitsTheStack() {
        String text = chain(64, "return " + "abs(x + x * ".repeat(126) + "%s(x)" + ")".repeat(126));
        assertThat(specialize(text).body().steps()).hasSize(64 * 126 * 3);
    }

    @Test
    void controlFlowAddsUpAcrossCalls() {
        assertRefused(chain(3, "if x > 0 { return x }\n".repeat(80) + "return %s(x)"), "more than 200 levels");
    }

    @ParameterizedTest
    @ValueSource(strings = {"return %1$s(x) + %1$s(x)", "return %1$s(%1$s(x))"})
    void exponentialInliningIsRefusedOnce(String body) {
        assertRefused(chain(50, body), "about 100000 operations");
    }

    @Test
    void onlyTheFirstErrorsAreKept() {
        List<Diagnostic> errors =
                Graphs.parse(function("x += 1\n".repeat(5000))).diagnostics();
        assertThat(errors).hasSize(ErrorList.MAX_SHOWN);
        assertThat(errors.getLast().notes()).contains("note: 4900 more not shown");
    }

    private static String function(String body) {
        return "func f(x: f32, p: bool) -> f32 {\n" + body + "\n}\n";
    }

    /** {@code f} and the functions below it, each of which calls the next through {@code body}. */
    private static String chain(int calls, String body) {
        return IntStream.rangeClosed(0, calls)
                .mapToObj(level -> "func %s(x: f32) -> f32 { %s }\n"
                        .formatted(
                                level == 0 ? "f" : "g" + level,
                                level == calls ? "return x" : body.formatted("g" + (level + 1))))
                .collect(Collectors.joining());
    }

    private static void assertRefused(String text, String message) {
        TensorFile file = Graphs.parse(text);
        assertThat(file.diagnostics())
                .map(Diagnostic::message)
                .singleElement()
                .asString()
                .contains(message);
        assertThatThrownBy(() -> file.specialize("f", Map.of()))
                .isInstanceOf(CompileException.class)
                .hasMessageContaining(message);
    }

    private static Graph specialize(String text) {
        return Graphs.parse(text).specialize("f", Map.of());
    }

    @Test
    void callersOfAnOversizedFunctionShareItsError() {
        StringBuilder source = new StringBuilder("func f0(x: f32) -> f32 { return x * x }\n");
        for (int level = 1; level <= 20; level++) {
            source.append(
                    "func f%d(x: f32) -> f32 { return f%d(x) + f%d(x + 1) }\n".formatted(level, level - 1, level - 1));
        }
        TensorFile file = TensorFile.parse(new Source("test.tensor", source.toString()));
        assertThat(file.diagnostics()).hasSize(1);
        assertThatThrownBy(() -> file.specialize("f20", Map.of()))
                .isInstanceOfSatisfying(
                        CompileException.class,
                        error -> assertThat(error.diagnostics()).isEqualTo(file.diagnostics()));
    }
}
