package dev.hone.tuner.lowering;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.hone.codegen.controlflow.EmittedKernel;
import dev.hone.codegen.schedule.gpu.GpuScheduler;
import dev.hone.frontend.graph.Graph;
import dev.hone.model.ElementType;
import dev.hone.model.Gpu;
import dev.hone.model.Tensor;
import dev.hone.model.TensorType;
import dev.hone.tuner.Workshop;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.DoubleBinaryOperator;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The functions that GPU schedules spell out themselves, their long sums and their checks at run time. */
class GpuNumericsTest {
    private static final int COUNT = 1 << 14;
    private static final double[] SPECIAL = DoubleStream.of(
                    Double.NaN,
                    Double.POSITIVE_INFINITY,
                    0,
                    1,
                    2,
                    3,
                    0.5,
                    2.5,
                    0x1p24 - 1,
                    0x1p53 - 1,
                    0x1p53,
                    Math.PI,
                    Math.nextUp(1.0),
                    Float.MIN_VALUE,
                    Float.MAX_VALUE,
                    Double.MIN_VALUE,
                    Double.MAX_VALUE,
                    // No f64 is nearer to a multiple of pi / 2.
                    Math.scalb(6_381_956_970_095_103.0, 797))
            .flatMap(value -> DoubleStream.of(value, -value))
            .toArray();

    @ParameterizedTest
    @ValueSource(strings = {"F32", "F64"})
    void sinesCosinesAndPowersStayWithinFourUlp(ElementType type) {
        TensorType vector = TensorType.of(type, COUNT);
        Random random = new Random(1);
        int pairs = SPECIAL.length * SPECIAL.length;
        Tensor x = Workshop.tensor(
                vector, index -> index < pairs ? SPECIAL[(int) index % SPECIAL.length] : input(type, random));
        double[] xs = Workshop.values(x);
        // These exponents spread the powers over the whole range of the type. Past 2^31, StrictMath itself loses
        // digits.
        double range = type == ElementType.F32 ? 110 : 760;
        Tensor y = Workshop.tensor(
                vector,
                index -> index < pairs
                        ? SPECIAL[(int) index / SPECIAL.length]
                        : index % 3 == 0
                                ? random.nextInt(-9, 9)
                                : Math.clamp(
                                        random.nextDouble(-range, range) / Math.log(Math.abs(xs[(int) index])),
                                        -0x1p30,
                                        0x1p30));
        double[] ys = Workshop.values(y);
        Graph graph = Workshop.graph(
                "func f(x: T, y: T) -> (T, T, T) { return sin(x), cos(x), pow(x, y) }".replace("T", vector.toString()));
        List<Tensor> results = Workshop.run(
                        graph, plain(graph, GpuScheduler.UNSCHEDULED).code(), x, y)
                .outputs();
        List<DoubleBinaryOperator> functions =
                List.of((a, _) -> StrictMath.sin(a), (a, _) -> StrictMath.cos(a), GpuNumericsTest::pow);
        for (int function = 0; function < functions.size(); function++) {
            double[] actual = Workshop.values(results.get(function));
            DoubleBinaryOperator exact = functions.get(function);
            assertThat(IntStream.range(0, COUNT)
                            .filter(index ->
                                    VectorMathTest.ulps(type, actual[index], exact.applyAsDouble(xs[index], ys[index]))
                                                    > 4
                                            || (actual[index] == 0
                                                    && 1 / actual[index]
                                                            != Math.copySign(
                                                                    Double.POSITIVE_INFINITY,
                                                                    exact.applyAsDouble(xs[index], ys[index]))))
                            .limit(10)
                            .mapToObj(index -> "%s, %s gives %s".formatted(xs[index], ys[index], actual[index])))
                    .as("result %d", function)
                    .isEmpty();
        }
    }

    @Test
    void longSumsKeepTheirDigits() {
        Graph graph = Workshop.graph("func f(x: f32[1000003, 3]) -> (f32, f32[3]) { return sum(x), sum(x, axis=0) }");
        Tensor x = Workshop.tensor(TensorType.of(ElementType.F32, 1_000_003, 3), _ -> 0.1);
        for (Map<String, String> configuration : List.of(Map.<String, String>of(), GpuScheduler.UNSCHEDULED)) {
            List<Tensor> sums =
                    Workshop.run(graph, plain(graph, configuration).code(), x).outputs();
            assertThat(Workshop.values(sums.getFirst())[0]).isCloseTo(300_000.9, withinPercentage(0.002));
            assertThat(Workshop.values(sums.getLast())[2]).isCloseTo(100_000.3, withinPercentage(0.002));
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            0  | integer division by zero
            1  | the slice is out of range for axis 0, which has size 100
            -2 | index out of range for axis 0, which has size 100
            """)
    void theFirstCheckThatFailsEndsTheCall(long n, String message) {
        Graph graph = Workshop.graph("""
                func f(n: i64) -> i64[100] {
                    var t = iota([100], 0) / n
                    t[n] = 7
                    return concat(slice(t, 0, n + 50, 50), slice(t, 0, 0, 50), 0)
                }""");
        EmittedKernel emitted = plain(graph, GpuScheduler.UNSCHEDULED);
        int status = Workshop.run(
                        graph, emitted.code(), Workshop.tensor(TensorType.of(ElementType.I64), _ -> (double) n))
                .status();
        assertThat(emitted.checks().get(status - 1).message()).isEqualTo(message);
    }

    private static EmittedKernel plain(Graph graph, Map<String, String> configuration) {
        return GpuWorkshop.plain(new GpuScheduler(graph, Gpu.SM_90).lower(configuration));
    }

    /** Java differs from C where the base is 1 or -1. */
    private static double pow(double x, double y) {
        return x == 1 || (x == -1 && Double.isInfinite(y)) ? 1 : StrictMath.pow(x, y);
    }

    private static double input(ElementType type, Random random) {
        return switch (random.nextInt(4)) {
            case 0 ->
                type == ElementType.F32
                        ? Float.intBitsToFloat(random.nextInt())
                        : Double.longBitsToDouble(random.nextLong());
            case 1 -> random.nextInt(1 << 22) * Math.PI / 2;
            case 2 -> 1 + Math.scalb(random.nextDouble(-1, 1), -random.nextInt(30));
            default -> random.nextDouble(-7, 7);
        };
    }
}
