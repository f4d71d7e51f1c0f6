package dev.hone.frontend.tensor;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.graph.Value;
import dev.hone.model.ElementType;
import dev.hone.model.Scalar;
import dev.hone.model.TensorType;
import dev.hone.testing.Seeds;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class ControlFlowTest {
    @Test
    void aBranchYieldsOnlyTheOuterVariablesItAssigns() {
        assertThat(outline("var y = a; var z = b; if p { var z = a; z = b; y = z }; return y + z"))
                .isEqualTo("r0 = if p {b} else {a}; add(r0, b)");
    }

    @Test
    void aLoopCarriesOnlyTheOuterVariablesItAssigns() {
        assertThat(outline("b = -b; for i in 1..n { var t = b; t = t * a; a = t }; return a"))
                .isEqualTo("r0 = for v0 in 1:i64..i64(n) with (v1) = (a) {multiply(negate(b), v1)}; r0");
    }

    @Test
    void assigningAPartChangesNoOtherVariable() {
        assertThat(Graphs.outline("""
                func f(m: f32[2, 2]) -> (f32[2, 2], f32[2, 2]) {
                    var copy = m
                    copy[1] = 0
                    return copy, m
                }
                """)).isEqualTo("insert(m, splat(0.0:f32), 1:i64), m");
    }

    @Test
    void severalValuesAreReadBeforeAnyIsAssigned() {
        assertThat(outline("a, b = b, a; return a - b")).isEqualTo("subtract(b, a)");
    }

    @Test
    void anArmThatReturnsNeedsNoFlag() {
        assertThat(outline("if p { return a }; print(b); return b")).isEqualTo("r0 = if p {a} else {print b; b}; r0");
        assertThat(outline("if p { a = -a } else { return b }; return a"))
                .isEqualTo("r0 = if p {negate(a)} else {b}; r0");
        assertThat(outline("if p { return a } else if q { return b } else { return -b }"))
                .isEqualTo("r0 = if p {a} else {r1 = if q {b} else {negate(b)}; r1}; r0");
        assertThat(Graphs.outline("func f(p: bool) { if p { return }; print(p) }"))
                .isEqualTo("if p {} else {print p}");
    }

    @Test
    void aNestedReturnGuardsWhatFollows() {
        assertThat(outline("if p { if q { return a }; b = -b }; print(b); return b"))
                .isEqualTo(
                        "r0, r1, r2 = if p {r3, r4, r5 = if q {b, true, a} else {negate(b), false, 0.0:f32}; r3, r4, r5}"
                                + " else {b, false, 0.0:f32}; r6 = if r1 {r2} else {print r0; r0}; r6");
    }

    @Test
    void aReturnInALoopSkipsTheLaterIterations() {
        assertThat(outline("for i in 0..4 { if p { return a }; print(i) }; return b"))
                .isEqualTo(
                        "r0, r1 = for v0 in 0:i64..4:i64 with (v1, v2) = (false, 0.0:f32) {r2, r3 = if v1 {v1, v2} else"
                                + " {r4, r5 = if p {true, a} else {print v0; false, 0.0:f32}; r4, r5}; r2, r3};"
                                + " r6 = if r0 {r1} else {b}; r6");
    }

    @Test
    void aTensorThatAnEarlyReturnGivesIsNotCarriedTwice() {
        assertThat(Graphs.outline("""
                func f(p: bool, n: i64, t: f32[2], u: f32[2]) -> (f32[2], f32[2]) {
                    for i in 0..n { if p { t = -t; return t, u } }
                    return u, t
                }
                """))
                .isEqualTo("r0, r1 = for v0 in 0:i64..n with (v1, v2) = (t, false) {r2, r3 = if v2 {v1, v2} else"
                        + " {r4, r5 = if p {negate(v1), true} else {v1, false}; r4, r5}; r2, r3};"
                        + " r6, r7 = if r1 {r0, u} else {u, r0}; r6, r7");
    }

    @Test
    void aCalleesReturnDoesNotEndItsCaller() {
        assertThat(Graphs.outline("""
                func order(a: f32, b: f32) -> (f32, f32) {
                    if a < b { return a, b }
                    return b, a
                }
                func f(x: f32, y: f32) -> f32 {
                    var low, high = order(b=y, a=x)
                    return high - low
                }
                """)).isEqualTo("r0, r1 = if less(x, y) {x, y} else {y, x}; subtract(r1, r0)");
    }

    @Test
    void nothingAfterAReturnIsLowered() {
        assertThat(outline("return a; print(b)")).isEqualTo("a");
    }

    @Test
    void aConstantConditionKeepsOneArm() {
        String text = "func f(N: constexpr, x: f32[N]) -> f32 { if N > 4 { return x[4] }; return -x[N - 1] }";
        assertThat(Outline.of(Graphs.graph(text, Map.of("N", new Scalar.Int(5)))))
                .isEqualTo("extract(x, 4:i64)");
        assertThat(Outline.of(Graphs.graph(text, Map.of("N", new Scalar.Int(2)))))
                .isEqualTo("negate(extract(x, 1:i64))");
    }

    @Test
    @Tag(Seeds.TAG)
    void randomControlFlowGivesWellFormedGraphs() {
        Seeds.forEach(300, (_, random) -> {
            Graph graph = Graphs.graph(function(randomBody(random, 4) + "return a + b"));
            assertThat(graph.body().results()).map(Value::type).containsExactly(TensorType.of(ElementType.F32));
        });
    }

    private static String randomBody(Random random, int depth) {
        StringBuilder body = new StringBuilder(random.nextInt(4) == 0 ? "var b = a\n" : "");
        for (int count = random.nextInt(4); count > 0; count--) {
            body.append(
                            switch (random.nextInt(depth == 0 ? 4 : 8)) {
                                case 0 -> "a = a + b";
                                case 1 -> "b = -a";
                                case 2 -> "print(b)";
                                case 3 -> "return b";
                                case 4 -> "for i in 0..n {" + randomBody(random, depth - 1) + "}";
                                case 5 -> "if 1 < 2 {" + randomBody(random, depth - 1) + "}";
                                default ->
                                    "if a < b {" + randomBody(random, depth - 1) + "} else {"
                                            + randomBody(random, depth - 1) + "}";
                            })
                    .append('\n');
        }
        return body.toString();
    }

    private static String outline(String body) {
        return Graphs.outline(function(body));
    }

    private static String function(String body) {
        return "func f(a: f32, b: f32, p: bool, q: bool, n: u8) -> f32 { " + body + " }";
    }
}
