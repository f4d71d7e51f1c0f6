package dev.hone.frontend.tensor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.graph.Step;
import dev.hone.frontend.source.CompileException;
import dev.hone.frontend.source.Diagnostic;
import dev.hone.model.Extent.Symbol;
import dev.hone.model.Scalar;
import dev.hone.model.TensorType;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RangedShapesTest {
    private static final Symbol T = new Symbol("T", 1, 256, 32, 1);
    private static final Symbol B = new Symbol("B", 2, 12, 4, 2);

    private static String source(String body) {
        return """
                func twice(N: constexpr, v: f32[N]) -> f32[2 * N] { return concat(v, v, axis=0) }
                func tail(N: constexpr, v: f32[N]) -> f32[N - 1] { return slice(v, 0, 1, N - 1) }
                func f(T: constexpr, B: constexpr, v: f32[T], x: f32[B, T, 8], image: f32[1, T, T + 1, B], n: i8, h: f16) {
                    %s
                }
                """.formatted(body);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "print(twice(twice(v)))",
                "print(tail(pad(v, 0, 1, 2)))",
                "print(reshape(x, [B / 2, 4 * T, 4]))",
                "var shape = [T, 8 * B]; print(reshape(x, shape) + cast(iota(shape, 0), f32))",
                "print(softmax(matmul(x, transpose(x, [0, 2, 1])) * rsqrt(T), axis=2))",
                "print(matmul(x, full([8, T + 1], 1.0 / T)))",
                "print(broadcast(v, 1, min(T, 100) + max(T, 7) + abs(T - 9) + T % 5))",
                "print(broadcast(v, 0, (T + 7) & -8)); print(broadcast(v, 0, (T + 7) >> 3 << 1))",
                "print(iota([T * (T + 1) / 2], 0))",
                "print(slice(x, 1, T / 2, T - (T >> 1))); print(slice(v, 0, max(0, T - 4), min(T, 4)))",
                "print(slice(v, 0, 0, (T + 1) >> 1, step=2) + slice(v, 0, 0, (T + T % 2) / 2))",
                "print(flip(cumsum(x, 1), 1)); print(argmax(x, 0)); print(mean(x)); print(mean(cast(x, bf16), 1))",
                "print(pad(v, 0, T - 1, 256 - T)); print(pad(v, 0, T - 1, B, value=v[0])); print(pad(v, 0, T, 1, value=T))",
                "print(gather(x, iota([T, B], 0), axis=1)); print(gather(v, [0, T - 1])); print([v, v])",
                "x[B - 1, T - 1] = 0; for i in 1..T { v[i] = v[i - 1] }; print(x); print(v)",
                "print(conv2d(image, full([3, 3, B, 5], 1), stride=2, padding=1))",
                "print(conv2d(image, full([3, 1, 1, 2 * B], 1), padding=1, groups=B))",
                "print(conv2d(image, full([1, 1, 2, B], 1), groups=B / 2))",
                "print(max_pool2d(image, 3, 2, 1)); print(avg_pool2d(image, [1, 2]))",
                "if T <= 256 & 511 { print(v) } else { print(v + x) }",
                "if (B % 2 == 0) | (T > 4) { print(v) } else { print(v + x) }",
            })
    void hasTheTypesOfEachSize(String body) {
        Graph ranged = Graphs.graph(source(body), Map.of(), T, B);
        assertThat(ranged.sizes()).containsExactly(T, B);
        TensorFile file = Graphs.parse(source(body));
        for (long t : new long[] {1, 2, 3, 8, 9, 101, 255, 256}) {
            Map<String, Long> sizes = Map.of("T", t, "B", 2 + 2 * (t % 6));
            Graph exact = file.specialize("f", Map.of("T", new Scalar.Int(t), "B", new Scalar.Int(sizes.get("B"))));
            assertThat(printed(ranged))
                    .map(type -> type.at(symbol -> sizes.get(symbol.name())))
                    .isNotEmpty()
                    .isEqualTo(printed(exact));
        }
    }

    private static List<TensorType> printed(Graph graph) {
        return graph.body()
                .allSteps()
                .filter(Step.Print.class::isInstance)
                .map(step -> step.operands().getFirst().type())
                .toList();
    }

    @ParameterizedTest
    @CsvSource(delimiterString = " ~ ", quoteCharacter = '"', textBlock = """
            print(iota([T - 1], 0)) ~ T - 1 ~ at least 1, but this is T - 1; fails at T = 1; range of T `min = 2`
            print(iota([200 - T], 0)) ~ 200 - T ~ fails at T = 200; `max = 199`
            print(iota([T - B], 0)) ~ T - B ~ fails at; T = 1; B = 2; range of T `min = 13`
            print(iota([T / 4], 0)) ~ T / 4 ~ 1 / 4 leaves a remainder, so it cannot be a dimension; `min = 4, multiple_of = 4`
            print(iota([B / 4], 0)) ~ B / 4 ~ fails at B = 2; `min = 4, multiple_of = 4`
            print(v * (T / 2)) ~ T / 2 ~ where a float is wanted; multiple_of = 2
            print(iota([8 / (T - 3)], 0)) ~ 8 / (T - 3) ~ is a division by zero; fails at T = 3
            print(v * (T << 56)) ~ T << 56 ~ overflows i64; fails at T = 128; `max = 127`
            print(tail(v)) ~ N - 1 ~ at least 1; in `tail` with N = T, called at
            print(n + T) ~ T ~ 128 does not fit in i8; `max = 127`
            print(h * (T * 256.0)) ~ T * 256.0 ~ 65536.0 does not fit in f16; `max = 255`
            print(n << T) ~ T ~ cannot shift i8 by 8 bits; `max = 7`
            print(v[3]) ~ 3 ~ index 3 is out of range for axis 0 of f32[T]; `min = 4`
            print(v[T]) ~ T ~ index 1 is out of range; fails at T = 1
            print(v[T - 2]) ~ T - 2 ~ index -1 is out of range; `min = 2`
            print(gather(x[0, 0], [0, T])) ~ [0, T] ~ index 8 is out of range; `max = 7`
            print(slice(x, 2, 0, T)) ~ slice(x, 2, 0, T) ~ a slice of size T does not fit; fails at T = 9; `max = 8`
            print(slice(x, 2, T, 2)) ~ T ~ of size 2 from 7 is out of range; `max = 6`
            print(slice(v, 0, 0, 3, step=2)) ~ slice(v, 0, 0, 3, step=2) ~ spans 5 elements; `min = 5`
            print(v + iota([min(T, 64)], 0)) ~ v + iota([min(T, 64)], 0) ~ needs equal shapes; fails at T = 65; `max = 64`
            var w: f32[256] = v ~ v ~ but this is f32[T]; fails at T = 1
            print(reshape(v, [(T + 1) >> 1, 2])) ~ reshape(v, [(T + 1) >> 1, 2]) ~ they have T and 2 * ((T + 1) / 2) elements; multiple_of = 2
            print(matmul(x, x)) ~ matmul(x, x) ~ the inner dimensions 8 and T differ; fails at T = 1
            print(concat(x[0], x[0, 0] * full([8], 1), 0)) ~ concat(x[0], x[0, 0] * full([8], 1), 0) ~ cannot join
            print(iota([T, T, T, T, T, 16], 0)) ~ iota([T, T, T, T, T, 16], 0) ~ too large; `max = 222`
            print(pad(v, 0, 0, 100 - T)) ~ 100 - T ~ `after` must be at least 0; `max = 100`
            print(max_pool2d(image, 3)) ~ max_pool2d(image, 3) ~ the image's is only T with its padding; `min = 3`
            print(conv2d(image, full([1, 1, 1, 4], 1), groups=4)) ~ conv2d(image, full([1, 1, 1, 4], 1), groups=4) ~ do not divide; multiple_of = 4
            print(sum(x, T % 2)) ~ T % 2 ~ an axis must be the same in every call, but depends on the range of T
            print(slice(v, 0, 0, 1, step=B)) ~ B ~ `step` must be the same in every call
            print(avg_pool2d(image, T)) ~ T ~ `size` must be the same in every call
            print(max_pool2d(image, 1, stride=[1, B])) ~ B ~ `stride` must be the same in every call
            print(conv2d(image, full([T, 1, B, 1], 1))) ~ full([T, 1, B, 1], 1) ~ the size of a kernel must be the same
            print(conv2d(image, full([1, 1, B / 2, 2], 1), groups=2)) ~ full([1, 1, B / 2, 2], 1) ~ channels in a group must be the same
            print(iota([T | 1], 0)) ~ T | 1 ~ a dimension cannot be computed from a ranged size in this way
            print(iota([T * 1.0], 0)) ~ T * 1.0 ~ must be an integer, but this is f64
            v = [1.0, 2.0] ~ [1.0, 2.0] ~ fails at T = 1
            if T > 1 { print(tail(v)) } ~ N - 1 ~ the condition at test.tensor:4:8 changes within the range
            """)
    void refuses(String body, String place, String phrases) {
        TensorFile file = Graphs.parse(source(body));
        Diagnostic error = catchThrowableOfType(
                        CompileException.class, () -> file.specialize("f", Map.of(), List.of(T, B)))
                .diagnostics()
                .getFirst();
        assertThat(error.render()).contains(phrases.split("; ", -1)).contains("T from 1 to 256, B from 2 to 12");
        assertThat(error.span().text()).isEqualTo(place);
    }

    @Test
    void branchesAtRunTimeOnlyWhereTheRangeLeavesAConditionOpen() {
        String source = "func f(T: constexpr, x: i64) -> i64 { if T > 64 { return x }; return T + 1 }";
        assertThat(Outline.of(Graphs.graph(source, Map.of(), T)))
                .isEqualTo("r0 = if greater(<T>, 64:i64) {x} else {<T + 1>}; r0");
        assertThat(Outline.of(Graphs.graph(source, Map.of(), new Symbol("T", 65, 1L << 40, 65, 1))))
                .isEqualTo("x");
    }

    @Test
    void bindsARuntimeScalarToARange() {
        Graph graph = Graphs.graph("func f(T: i32, x: i32) -> i32 { return x + T }", Map.of(), T);
        assertThat(graph.parameters()).map(Graph.Parameter::name).containsExactly("x");
        assertThat(Outline.of(graph)).isEqualTo("add(x, i32(<T>))");
    }

    @Test
    void refusesAShapeWhoseTermsWouldOverflow() {
        Symbol huge = new Symbol("T", 1, 1L << 31, 1, 1);
        TensorFile file = Graphs.parse("func f(T: constexpr) { print(iota([T % 4 + 1, T % 4 + 1], 0)) }");
        assertThat(catchThrowableOfType(CompileException.class, () -> file.specialize("f", Map.of(), List.of(huge)))
                        .diagnostics())
                .singleElement()
                .satisfies(error -> assertThat(error.render()).contains("terms past 2^56", "a lower `max`"));
    }

    @Test
    void refusesWhatItCannotProveOfALargeRange() {
        Symbol large = new Symbol("T", 1, 1 << 20, 1, 1);
        TensorFile file = Graphs.parse("func f(T: constexpr) { print(iota([abs(T - 654321)], 0)) }");
        assertThat(catchThrowableOfType(CompileException.class, () -> file.specialize("f", Map.of(), List.of(large)))
                        .diagnostics())
                .singleElement()
                .satisfies(error -> assertThat(error.render()).contains("at least 1", "cannot prove"));
    }
}
