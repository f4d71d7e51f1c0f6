package dev.hone.tuner.lowering;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.google.common.base.Splitter;
import dev.hone.codegen.controlflow.EmittedKernel;
import dev.hone.codegen.numerics.Precision;
import dev.hone.codegen.reference.References;
import dev.hone.codegen.schedule.cpu.CpuScheduler;
import dev.hone.frontend.graph.Graph;
import dev.hone.model.ElementType;
import dev.hone.model.Problem;
import dev.hone.model.Reference;
import dev.hone.model.Tensor;
import dev.hone.model.TensorType;
import dev.hone.runner.Reply;
import dev.hone.tuner.Workshop;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The reference against values that come from arithmetic on paper and from Java. Schedules must give them too. */
class ReferenceLoweringTest {
    private static final String X = "var x: f32[2, 3] = [[1, -2, 3], [4, 5, -6]]\n";

    /** The body may use {@code x}. */
    @ParameterizedTest(name = "{1}")
    @CsvSource(delimiter = '|', textBlock = """
            f32[2, 3]    | return (x * x - 1) / 2 + -x                             | -1 3.5 1 3.5 7 23.5
            f32[2, 3]    | return relu(x) + abs(x) * 10                            | 11 20 33 44 55 60
            f32[2, 3]    | return where(x > 2, x, min(x, 0))                       | 0 -2 3 4 5 -6
            bool[4]      | return [x[0, 0] <= 1, x[0, 0] < 1, x[1, 1] >= 6, x[1, 0] != 4] | 1 0 0 0
            f32[3]       | return sum(x, axis=0)                                   | 5 3 -3
            f32[2]       | return mean(x * 3, axis=1)                              | 2 3
            f32[3]       | return [sum(x), max(x), min(x)]                         | 5 5 -6
            f32[5]       | return concat(max(x, axis=1), min(x, axis=0), axis=0)   | 3 5 1 -2 -6
            bool[5]      | return concat(all(x > 0, axis=0), any(x == 3, axis=1), axis=0) | 1 0 0 1 0
            f32[2, 2]    | return matmul(x, transpose(x))                          | 14 -24 -24 77
            f32[2, 1, 1] | return matmul(reshape(x, [2, 1, 3]), reshape(x, [2, 3, 1])) | 14 77
            f32[3, 2, 2] | return transpose(broadcast(x, axis=1, size=2), perm=[2, 0, 1]) | 1 1 4 4 -2 -2 5 5 3 3 -6 -6
            f32[3, 2, 2] | return transpose(broadcast(x, axis=-2, size=2), perm=[-1, 0, -2]) | 1 1 4 4 -2 -2 5 5 3 3 -6 -6
            f32[2, 4]    | return concat(slice(x, axis=1, start=2, size=1), x, axis=1) | 3 1 -2 3 -6 4 5 -6
            f32[2, 2]    | return slice(x, axis=1, start=cast(x[0, 0], dtype=i64), size=2) | -2 3 5 -6
            i64[2, 3]    | return iota([2, 3], axis=0) * 10 + iota([2, 3], axis=1) | 0 1 2 10 11 12
            f32[3]       | return full([3], x[1, 1]) + x[0]                        | 6 3 8
            f32[2, 3]    | var y = x; y[0] = y[1]; y[1, 1] = 0; return y + x       | 5 3 -3 8 5 -12
            i32[2, 3]    | return cast(x, dtype=i32) * 7 / 2                       | 3 -7 10 14 17 -21
            i8[2, 3]     | return cast(x, dtype=i8) * 50                           | 50 -100 -106 -56 -6 -44
            u8[2, 3]     | return max(cast(cast(x, dtype=i8), dtype=u8), 4) / 2    | 2 127 2 2 2 125
            i8[2, 3]     | return cast(x * 40.9, dtype=i8)                         | 40 -81 122 127 127 -128
            u16[2]       | return cast([x[0, 1], (x[0, 0] - 1) / 0], dtype=u16)    | 0 0
            i8           | return mean(cast(abs(x), dtype=i8) * 20 + 1)            | 71
            i32          | var n = cast(x[0, 0], dtype=i32); return (n + 2147483647) / -n | -2147483648
            i32[1, 1]    | var b = cast(x[1] * 20, dtype=i8); return matmul([b], transpose([b])) | 30800
            f32[3]       | return cast(cast(x[0] + 256, dtype=bf16), dtype=f32)    | 256 254 260
            f16[3]       | return cast(x[1] * 15000 + 1, dtype=f16)                | 60000 Infinity -Infinity
            bf16         | return sum(full([1024], cast(x[0, 0], dtype=bf16)))     | 1024
            f32[3]       | var n = sqrt(x[0]); return [max(n), relu(n[1]), min(n[1], 0)] | NaN NaN NaN
            f32[2]       | return [log(x[0, 0] - 1), exp(x[0, 0] * -inf)]          | -Infinity 0
            i64          | var a = 0; var b = 1; for i in 0..10 { a, b = b, a + b }; return a | 55
            f32          | var s = x[0, 0]; for i in 3..cast(s, dtype=i64) { s = s + 1 }; return s | 1
            f32[3]       | var s = x[0]; for i in 0..3 { for j in i..3 { s[i] = s[i] + x[1, j] } }; return s | 4 -3 -3
            f32[2]       | var s = x[0, 0] * [0, 1]; for i in 0..2 { for j in i..2 { s = s + slice(x[i], 0, j, 2) * cast(2 * i + j + 1, dtype=f32) } }; return s | 17 -19
            i64          | for i in 0..3 { if x[1, i] > 4 { return i } }; return -1 | 1
            i64          | for i in 0..3 { if x[1, i] > 5 { return i } }; return -1 | -1
            f32[3]       | if sum(x) < 0 { return x[0] } else if sum(x) < 9 { return x[1] }; return -x[0] | 4 5 -6
            """)
    void givesValuesWorkedOutOnPaper(String type, String body, String expected) {
        double[] values = Splitter.on(' ')
                .splitToStream(expected)
                .mapToDouble(Double::parseDouble)
                .toArray();
        for (double[] actual : everyLowering("func f() -> " + type + " {\n" + X + body + "\n}")) {
            assertThat(Arrays.stream(actual).map(value -> value + 0.0).boxed())
                    .containsExactlyElementsOf(Arrays.stream(values).boxed().toList());
        }
    }

    @Test
    void agreesWithJavaOnTheElementaryFunctions() {
        Tensor x = Workshop.tensor(TensorType.of(ElementType.F64), _ -> 0.5);
        double[] expected = {
            Math.exp(0.5),
            Math.log(0.5),
            Math.sqrt(0.5),
            Math.sqrt(2),
            Math.tanh(0.5),
            1 / (1 + Math.exp(-0.5)),
            0.5204998778130465,
            Math.sin(0.5),
            Math.cos(0.5),
            Math.pow(0.5, 2.5)
        };
        for (double[] actual : everyLowering("""
                func f(x: f64) -> f64[10] {
                    return [exp(x), log(x), sqrt(x), rsqrt(x), tanh(x), sigmoid(x), erf(x), sin(x), cos(x), pow(x, 2.5)]
                }""", x)) {
            assertThat(actual).containsExactly(expected, within(1e-15));
        }
    }

    @Test
    void agreesWithJavaOnAttention() {
        Tensor q = Workshop.tensor(TensorType.of(ElementType.F32, 19, 23), Math::sin);
        Tensor k = Workshop.tensor(TensorType.of(ElementType.F32, 37, 23), Math::cos);
        double[] queries = Workshop.values(q);
        double[] keys = Workshop.values(k);
        double[] expected = new double[19 * 23];
        for (int row = 0; row < 19; row++) {
            double[] weights = new double[37];
            for (int key = 0; key < 37; key++) {
                double score = 0;
                for (int d = 0; d < 23; d++) {
                    score += queries[row * 23 + d] * keys[key * 23 + d];
                }
                weights[key] = Math.exp(score / 4);
            }
            double total = Arrays.stream(weights).sum();
            for (int index = 0; index < keys.length; index++) {
                expected[row * 23 + index % 23] += weights[index / 23] / total * keys[index];
            }
        }
        for (double[] actual : everyLowering("""
                func f(q: f32[19, 23], k: f32[37, 23]) -> f32[19, 23] {
                    var weights = exp(matmul(q, transpose(k)) / 4)
                    return matmul(weights / broadcast(sum(weights, axis=1), axis=1, size=37), k)
                }""", q, k)) {
            assertThat(actual).containsExactly(expected, within(2e-6));
        }
    }

    @Test
    void convolvesWithStridesAndPadding() {
        Tensor image =
                Workshop.tensor(TensorType.of(ElementType.F32, 2, 6, 7, 3), index -> (double) (index * 7 % 11 - 5));
        Tensor kernel =
                Workshop.tensor(TensorType.of(ElementType.F32, 3, 2, 3, 5), index -> (double) (index * 5 % 7 - 3));
        double[] expected = new double[2 * 3 * 10 * 5];
        for (int out = 0; out < expected.length; out++) {
            for (int tap = 0; tap < 3 * 2 * 3; tap++) {
                int y = out / 50 % 3 * 2 - 1 + tap / 6;
                int x = out / 5 % 10 - 2 + tap / 3 % 2;
                if (y >= 0 && y < 6 && x >= 0 && x < 7) {
                    expected[out] += image.elements().get(((out / 150 * 6L + y) * 7 + x) * 3 + tap % 3)
                            * kernel.elements().get(tap * 5L + out % 5);
                }
            }
        }
        for (double[] actual : everyLowering("""
                func f(x: f32[2, 6, 7, 3], w: f32[3, 2, 3, 5]) -> f32[2, 3, 10, 5] {
                    return conv2d(x, w, stride=[2, 1], padding=[1, 2])
                }""", image, kernel)) {
            assertThat(actual).containsExactly(expected);
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            return t[n]                                  | 3  | index out of range for axis 0, which has size 3
            return t[n]                                  | -1 | index out of range for axis 0, which has size 3
            t[n] = 0; return t[0]                        | 99999999999 | index out of range for axis 0, which has size 3
            return sum(slice(t, axis=0, start=n, size=2)) | 2 | the slice is out of range for axis 0, which has size 3
            for i in 0..4 { n = n + t[i] }; return n     | 0  | index out of range for axis 0, which has size 3
            var unused = t / n; return 1                 | 0  | integer division by zero
            """)
    void failsTheCallCleanly(String body, long n, String message) {
        Graph graph = Workshop.graph("func f(n: i64) -> i64 { var t = [4, 5, 6]; " + body + " }");
        Tensor input = Workshop.tensor(TensorType.of(ElementType.I64), _ -> (double) n);
        for (EmittedKernel emitted :
                List.of(References.plain(graph), new CpuScheduler(graph, Workshop.CPU, 1).emit(Map.of()))) {
            int status = Workshop.run(graph, emitted.code(), input).status();
            assertThat(emitted.checks().get(status - 1).message()).isEqualTo(message);
        }
    }

    /** The result of the plain reference, of the wide one once it is rounded, and of the default schedule. */
    private static List<double[]> everyLowering(String source, Tensor... inputs) {
        Graph graph = Workshop.graph(source);
        Problem problem = Workshop.problem(graph);
        TensorType type = problem.signature().outputs().getFirst();
        List<Tensor> probed = new ArrayList<>(List.of(inputs));
        probed.add(Workshop.tensor(TensorType.of(ElementType.I64), _ -> 0));
        TensorType held = type.withElement(Precision.WIDE.held(type.element()));
        Reply.Ran wide =
                Workshop.MACHINE.run(((Reference) problem.oracle()).wide(), probed, List.of(held), List.of(), _ -> {});
        return Stream.of(
                        Workshop.run(graph, ((Reference) problem.oracle()).plain(), inputs),
                        wide,
                        Workshop.run(graph, Workshop.scheduled(graph), inputs))
                .map(ran -> {
                    assertThat(ran.status()).isZero();
                    return Workshop.values(
                            Workshop.tensor(type, ran.outputs().getFirst().elements()::get));
                })
                .toList();
    }
}
