package dev.hone.frontend.tensor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hone.frontend.source.CompileException;
import dev.hone.frontend.source.Diagnostic;
import dev.hone.model.Scalar;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code //} after an integer is an error if it was meant to divide, and a comment otherwise. */
class DivisorCommentTest {
    private static final Map<String, Scalar> VALUES =
            Map.of("D", new Scalar.Int(64), "H", new Scalar.Int(4), "SCALE", new Scalar.Real(0.5));

    private static TensorFile parse(String lines) {
        return Graphs.parse("""
                func twice(a: i64) -> i64 { return 2 * a }
                func f(D: constexpr, H: constexpr, SCALE: constexpr, x: f32[D], ids: i32[D], n: i64) {
                %s
                }""".formatted(lines).replace("\n", "\r\n"));
    }

    private static void assertRefused(TensorFile file) {
        assertThat(file.diagnostics())
                .map(Diagnostic::render)
                .singleElement()
                .asString()
                .contains("error: `//` starts a comment, and does not divide", "write `/`", "`/* ... */`");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "var size = D // H",
                "var size = D//H",
                "var size = D // (2 * H)",
                "var size = D // 2 + 1",
                "var size = D // -H",
                "var size = (D + H - 1) // H * 2",
                "var size = -D // 0x10",
                "var size = 4096 // 2",
                "var size = D // H // the size of a head",
                "var size = D // H /* of a head */",
                "var size = D // H  # of a head",
                "var size = D /* of all heads */ // H",
                "var size = D // min(H, 8)",
                "var size = D // max(a=H, b=1);",
                "var size = D // twice(H)",
                "var size = D // H; var other = 1",
                "var size = twice(n) // 2",
                "var size = n // H % 4",
                "var size = n % D // 4",
                "var size = n & D // 4",
                "var size = n // 2 ** H",
                "var size = n + 1 // 2",
                "var size = ids[0] // ids[1]",
                "var size = n // cast(x[0], dtype=i64)",
                "var rows = ids // H",
                "var rows = cast(x, dtype=i32) // 2",
                "var y = x + D // 2",
                "var low = n < D // 2",
                "var heads = 4\nvar size = D // heads",
                "for i in 0..D {\nn = i // H\n}",
                "var y = slice(x, 0, 0,\nD // H\n)",
                "var size = (\nD\n// H\n)",
                "var y = reshape(x, [D // H, H])",
                "var y = reshape(x, [\nD // H,\nH\n])",
                "var y = slice(x, axis=0, start=0, size=D // 2)",
                "var y = x[n // 2]",
                "var y: f32[D // 2] = slice(x, 0, 0, D / 2)",
                "var size = D // (2 *\nH)",
                "var size = D // 2 +\nH",
                "for i in 0..D // 2 {\nn = i\n}",
                "for i in D // 2..D { n = i }",
                "if n < D // 2 {\nn = 0\n} else {\nn = 1\n}"
            })
    void refusesADivision(String lines) {
        TensorFile file = parse(lines);
        assertRefused(file);
        assertThatThrownBy(() -> file.specialize("f", VALUES)).isInstanceOf(CompileException.class);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "func f(D: constexpr, x: f32[D // 2]) -> f32 {\nreturn sum(x)\n}",
                "func f(D: constexpr, x: f32[D]) -> f32[D // 2] {\nreturn slice(x, 0, 0, D / 2)\n}",
                "func f(D: constexpr, H: constexpr, x: f32[\nD // H\n]) {}",
                "func f(D: constexpr, H: constexpr) -> i64 {\nreturn D // (2 * H)\n}\nfunc main() { print(f(D=64, H=4)) }"
            })
    void refusesOneInASignatureOrAResult(String text) {
        assertRefused(Graphs.parse(text));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "var size = D // H is the rest",
                "var size = D // width",
                "var size = D // size",
                "var size = D // 4 heads",
                "var size = D // 32-bit",
                "var size = D // 2D",
                "var size = D // H, the number of heads",
                "var size = D // H, rounded",
                "var size = D // H; see above",
                "var size = D // H (heads)",
                "var size = D // (at least H)",
                "var size = D // ceil(H)",
                "var size = D // log2(H)",
                "var size = 1024 // 2^10",
                "var size = D // H, 2^10",
                "var size = D // H | D",
                "var size = D // max",
                "var size = D // D = 16 * H",
                "var size = D // H: heads",
                "var size = D // H.",
                "var size = D // ---",
                "var size = D /// H",
                "var size = D //",
                "var size = D // x",
                "var size = D /* D // H */",
                "var size = D; // H",
                "var size = D\n// H",
                "var size = n - 1 // 0..D",
                "var size = n - n // 0",
                "var grid = iota([D, H], 0) // [D, H]",
                "var grid = iota([D, H], 0) // (D, H)",
                "var grid = iota([D, H], 0) // i64[D, H]",
                "var grid = iota([D, H], 0) // D x H",
                "var grid = iota([\nD, // H\nH, // 4\n], 0)",
                "var y = x // D",
                "var y = exp(x) // D",
                "var y = x * 2 // H",
                "var y = x / D // H",
                "var y = x + 1 // D",
                "var y = 0.5 // 2",
                "var y = 1.0 / D // H",
                "var y = SCALE // 2",
                "var y = x * SCALE // H",
                "var low = x < x // D",
                "print(n) // 2"
            })
    void keepsAComment(String lines) {
        TensorFile file = parse(lines);
        assertThat(file.diagnostics()).isEmpty();
        assertThat(file.specialize("f", VALUES).parameters()).hasSize(3);
    }

    @ParameterizedTest
    @ValueSource(strings = {"var a, b = D // H, H", "var y = slice(\nx, 0, size=D // H, start=0\n)"})
    void explainsWhyValuesAreMissing(String lines) {
        assertThat(parse(lines).diagnostics())
                .map(Diagnostic::message)
                .hasSize(2)
                .endsWith("`//` starts a comment, and does not divide");
    }

    @Test
    void aConstexprThatMayBeAFloatIsJudgedByItsValue() {
        TensorFile file = parse("var half = H // 2");
        assertThat(file.diagnostics()).isEmpty();
        assertThatThrownBy(() -> file.specialize("f", VALUES))
                .isInstanceOfSatisfying(
                        CompileException.class,
                        e -> assertThat(e.diagnostics())
                                .map(Diagnostic::message)
                                .containsExactly("`//` starts a comment, and does not divide"));
    }

    @Test
    void anotherSyntaxErrorIsNotBlamedOnAComment() {
        assertThat(parse("var size = n // first,\nvar y = x x").diagnostics())
                .map(Diagnostic::message)
                .containsExactly("expected the end of the statement, found `x`");
    }
}
