package dev.hone.frontend.tensor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.source.CompileException;
import dev.hone.model.Scalar;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TensorFileTest {
    private static final String SCALE = """
            func f(N: constexpr, x: f32[2, N], gain: f32, SHIFT: constexpr, y: f32[N]) -> (f32[2, N], f32[N]) {
                return x * gain, y + SHIFT
            }
            """;

    @ParameterizedTest
    @ValueSource(
            strings = {
                "func f(x: f32) -> f32 { var y = x + x; return y; }",
                "\uFEFFfunc f(x: f32) -> f32 {\r\n\tvar y = x + x // sum\r\n\treturn y\r\n}\r\n",
                "func f(\n  x: f32[],\n)\n  -> (f32)\n{\n  return x +\n\n    x\n}",
                "func f(x:\u00A0f32) -> f32 {\n\u00A0\u00A0return x\u202F+ x }",
                "func f(x: f32) -> f32 { var y = x /* ends\n the line */ return (\n y /* does not */ + x\n) }",
                "func f(x: f32) -> f32 {\n if false {\n return x\n }\n else\n {\n return x + x\n }\n}",
                "func f(x: f32) -> f32 { return g(\n x,\n) } func g(\u03B1: f32) -> f32 { return \u03B1 + \u03B1 }"
            })
    void layoutDoesNotChangeTheMeaning(String text) {
        assertThat(Graphs.outline(text)).isEqualTo("add(x, x)");
    }

    @Test
    void anEmptyFileHasNoFunctionsAndNoErrors() {
        TensorFile file = Graphs.parse("// nothing yet\n");
        assertThat(file.functions()).isEmpty();
        assertThat(file.diagnostics()).isEmpty();
    }

    @Test
    void headersListParametersInSourceOrder() {
        FunctionHeader header = Graphs.parse(SCALE).functions().getFirst();
        assertThat(header.resultCount()).isEqualTo(2);
        assertThat(header.parameters())
                .map(parameter -> parameter.name() + " " + parameter.kind()
                        + parameter.element().map(type -> " " + type).orElse(""))
                .containsExactly("N CONSTEXPR", "x TENSOR f32", "gain SCALAR f32", "SHIFT CONSTEXPR", "y TENSOR f32");
    }

    @Test
    void aBoundScalarBecomesAConstant() {
        Map<String, Scalar> bindings =
                Map.of("N", new Scalar.Int(3), "SHIFT", new Scalar.Real(0.5), "gain", new Scalar.Int(2));
        Graph graph = Graphs.graph(SCALE, bindings);
        assertThat(graph.parameters())
                .map(parameter -> parameter.name() + ": " + parameter.value().type())
                .containsExactly("x: f32[2, 3]", "y: f32[3]");
        assertThat(Outline.of(graph)).isEqualTo("multiply(x, splat(2.0:f32)), add(y, splat(0.5:f32))");
        assertThat(Graphs.graph(SCALE, bindings)).isEqualTo(graph);
    }

    @Test
    void bindingsMustSuitTheirParameters() {
        TensorFile file = Graphs.parse(SCALE);
        Scalar one = new Scalar.Int(1);
        assertThatThrownBy(() -> file.specialize("f", Map.of("N", one)))
                .hasMessageContaining("`SHIFT` of `f` has no value");
        assertThatThrownBy(() -> file.specialize("f", Map.of("N", new Scalar.Real(2.5), "SHIFT", one)))
                .hasMessageContaining("a dimension must be an integer, but this is 2.5");
        assertThatThrownBy(() -> file.specialize("f", Map.of("N", one, "SHIFT", one, "x", one)))
                .hasMessageContaining("`x` is f32[2, 1], so it cannot be set to 1");
        assertThatThrownBy(() -> file.specialize("f", Map.of("N", new Scalar.Int(Long.MAX_VALUE), "SHIFT", one)))
                .hasMessageContaining("too large");
    }

    @ParameterizedTest
    @ValueSource(strings = {"g(x, K=2)", "g(4, x, 2)", "g(K=2, v=x)", "g(x, N=2 * 2, K=1 + 1)"})
    void constexprsComeByShapeByNameOrByPosition(String call) {
        assertThat(Graphs.outline("""
                func g(N: constexpr, v: f32[N], K: constexpr) -> f32 { return v[N - K] / N }
                func f(x: f32[4]) -> f32 { return %s }
                """.formatted(call))).isEqualTo("divide(extract(x, 2:i64), 4.0:f32)");
    }

    @Test
    void anErrorSaysWhichCallsAndValuesWereInForce() {
        TensorFile file = Graphs.parse("""
                func third(L: constexpr, v: f32[L]) -> f32 { return v[2] }
                func f(N: constexpr, x: f32[N]) -> f32 { return third(x) }
                """);
        assertThat(file.diagnostics()).isEmpty();
        assertThatThrownBy(() -> file.specialize("f", Map.of("N", new Scalar.Int(2))))
                .isInstanceOfSatisfying(
                        CompileException.class, e -> assertThat(e.render()).isEqualTo("""
                        test.tensor:1:55: error: index 2 is out of range for axis 0 of f32[2]
                         1 | func third(L: constexpr, v: f32[L]) -> f32 { return v[2] }
                           |                                                       ^
                           = note: indices count up from 0
                           = note: in `third` with L = 2, called at test.tensor:2:49
                           = note: in `f` with N = 2"""));
    }

    @Test
    void anErrorSpoilsOnlyItsFunctionAndTheCallers() {
        TensorFile file = Graphs.parse("""
                func broken(x: f32) -> f32 { return x + }
                func mistyped(x: f32) -> i32 { return x }
                func caller(x: f32) -> f32 { return broken(x) }
                func sound(x: f32) -> f32 { return -x }
                """);
        assertThat(file.functions()).map(FunctionHeader::name).containsExactly("broken", "mistyped", "caller", "sound");
        assertThat(file.diagnostics()).hasSize(2);
        assertThat(Outline.of(file.specialize("sound", Map.of()))).isEqualTo("negate(x)");
        assertThatThrownBy(() -> file.specialize("caller", Map.of()))
                .isInstanceOfSatisfying(
                        CompileException.class,
                        e -> assertThat(e.diagnostics())
                                .containsExactly(file.diagnostics().getFirst()));
        assertThatThrownBy(() -> file.specialize("suond", Map.of())).hasMessageEndingWith("did you mean `sound`?");
    }

    @Test
    void infersConstexprsFromShapes() {
        TensorFile file = Graphs.parse(SCALE);
        assertThat(file.inferConstexprs("f", Map.of("x", List.of(2L, 7L)))).isEqualTo(Map.of("N", new Scalar.Int(7)));
        assertThatThrownBy(() -> file.inferConstexprs("f", Map.of("x", List.of(7L))))
                .hasMessageEndingWith("`x` is f32[2, N], but its argument has the shape [7]");
        assertThatThrownBy(() -> file.inferConstexprs("f", Map.of("x", List.of(2L, 7L), "y", List.of(8L))))
                .isInstanceOfSatisfying(
                        CompileException.class, e -> assertThat(e.render()).contains("[8]", "N = 7"));
    }
}
