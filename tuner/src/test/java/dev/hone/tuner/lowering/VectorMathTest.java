package dev.hone.tuner.lowering;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.codegen.reference.References;
import dev.hone.codegen.schedule.cpu.CpuScheduler;
import dev.hone.frontend.graph.Graph;
import dev.hone.model.Code;
import dev.hone.model.ElementType;
import dev.hone.model.Tensor;
import dev.hone.model.TensorType;
import dev.hone.tuner.Workshop;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The polynomials that schedules use, against the C library's f64 functions. */
class VectorMathTest {
    private static final int SWEEP = 1 << 18;
    private static final double[] SPECIAL = {
        Double.NaN,
        Double.POSITIVE_INFINITY,
        Double.NEGATIVE_INFINITY,
        0.,
        -0.,
        1,
        -1,
        Float.MIN_VALUE,
        Float.MAX_VALUE,
        -Float.MAX_VALUE,
        Double.MIN_VALUE,
        Double.MAX_VALUE,
        -Double.MAX_VALUE
    };

    @ParameterizedTest
    @CsvSource({
        "exp, F32",
        "log, F32",
        "tanh, F32",
        "erf, F32",
        "sigmoid, F32",
        "log1p, F32",
        "expm1, F32",
        "sin, F32",
        "cos, F32",
        "exp, F64",
        "log, F64",
        "tanh, F64",
        "erf, F64",
        "log1p, F64",
        "expm1, F64",
        "sigmoid, F64"
    })
    void staysWithinFourUlpOverTheWholeRange(String function, ElementType type) {
        int count = 3 * SWEEP + SPECIAL.length;
        Tensor x = Workshop.tensor(TensorType.of(type, count), index -> input(type, index));
        String signature = "func f(x: %s[%d]) -> %%s[%d] ".formatted(type, count, count);
        // The usual form of the sigmoid overflows where its result is merely tiny.
        String formula = function.equals("sigmoid") ? "exp(min(y, 0)) / (1 + exp(-abs(y)))" : function + "(y)";
        Graph oracle =
                Workshop.graph(signature.formatted("f64") + "{ var y = cast(x, dtype=f64); return " + formula + " }");
        double[] exact =
                Workshop.values(Workshop.run(oracle, References.plain(oracle).code(), x)
                        .outputs()
                        .getFirst());

        Graph graph = Workshop.graph(signature.formatted(type) + "{ return " + function + "(x) }");
        // Vectors of 512 bits have code of their own.
        for (Map<String, String> configuration : List.of(Map.<String, String>of(), Map.of("cpu.vector_bits", "128"))) {
            Code code =
                    new CpuScheduler(graph, Workshop.CPU, 1).emit(configuration).code();
            double[] actual =
                    Workshop.values(Workshop.run(graph, code, x).outputs().getFirst());
            int worst = IntStream.range(0, count)
                    .boxed()
                    .max(Comparator.comparingDouble(index -> ulps(type, actual[index], exact[index])))
                    .orElseThrow();
            assertThat(ulps(type, actual[worst], exact[worst]))
                    .as("%s(%s) = %s, not %s", function, x.elements().text(worst), actual[worst], exact[worst])
                    .isLessThanOrEqualTo(4);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"y", "2", "3", "4"})
    void powersStayWithinFourUlp(String exponent) {
        double[] values = DoubleStream.concat(
                        Arrays.stream(SPECIAL),
                        DoubleStream.concat(
                                DoubleStream.of(2, 3, 0.5, 2.5, 0x1p24 - 1, 0x1p24, 0.99999, 1.00001)
                                        .flatMap(value -> DoubleStream.of(value, -value)),
                                new Random(1).doubles(300, -7, 7).map(value -> Math.sinh(value) / 4)))
                .map(value -> (float) value)
                .toArray();
        TensorType type = TensorType.of(ElementType.F32, values.length, values.length);
        Tensor x = Workshop.tensor(type, index -> values[(int) index / values.length]);
        Tensor y = Workshop.tensor(type, index -> values[(int) index % values.length]);
        String source =
                "func f(x: f32[N, N], y: f32[N, N]) -> R[N, N] { return pow(cast(x, dtype=R), cast(E, dtype=R)) }"
                        .replace("N", "" + values.length)
                        .replace("E", exponent);
        Graph oracle = Workshop.graph(source.replace("R", "f64"));
        double[] exact =
                Workshop.values(Workshop.run(oracle, References.plain(oracle).code(), x, y)
                        .outputs()
                        .getFirst());
        Graph graph = Workshop.graph(source.replace("R", "f32"));
        double[] actual = Workshop.values(
                Workshop.run(graph, Workshop.scheduled(graph), x, y).outputs().getFirst());
        assertThat(IntStream.range(0, actual.length)
                        .filter(index -> ulps(ElementType.F32, actual[index], exact[index]) > 4
                                || (actual[index] == 0
                                        && 1 / actual[index] != Math.copySign(Double.POSITIVE_INFINITY, exact[index])))
                        .mapToObj(index -> "pow(%s, %s) = %s"
                                .formatted(
                                        x.elements().text(index), y.elements().text(index), actual[index])))
                .isEmpty();
    }

    /** Bit patterns of every exponent, then evenly where the functions bend, and where exp ends. */
    private static double input(ElementType type, long index) {
        double even = 2.0 * (index % SWEEP) / SWEEP - 1;
        return switch ((int) (index / SWEEP)) {
            case 0 ->
                type == ElementType.F32
                        ? Float.intBitsToFloat((int) (index * 16_411))
                        : Double.longBitsToDouble(index * 0x9E37_79B9_7F4A_7C15L);
            case 1 -> even * 6.283;
            case 2 -> even * (type == ElementType.F32 ? 105.1 : 747.1);
            default -> SPECIAL[(int) (index % SWEEP)];
        };
    }

    static double ulps(ElementType type, double actual, double exact) {
        double rounded = type == ElementType.F32 ? (float) exact : exact;
        if (!Double.isFinite(rounded) || !Double.isFinite(actual)) {
            return Double.compare(actual, rounded) == 0 ? 0 : Double.POSITIVE_INFINITY;
        }
        return Math.abs(actual - exact) / (type == ElementType.F32 ? Math.ulp((float) exact) : Math.ulp(exact));
    }
}
