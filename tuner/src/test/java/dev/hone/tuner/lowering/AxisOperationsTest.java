package dev.hone.tuner.lowering;

import static dev.hone.model.ElementType.BF16;
import static dev.hone.model.ElementType.BOOL;
import static dev.hone.model.ElementType.F32;
import static dev.hone.model.ElementType.F64;
import static dev.hone.model.ElementType.I32;
import static dev.hone.model.ElementType.I64;
import static dev.hone.model.ElementType.U8;
import static java.lang.Double.NEGATIVE_INFINITY;
import static java.lang.Double.NaN;
import static java.lang.Double.POSITIVE_INFINITY;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.codegen.reference.References;
import dev.hone.codegen.schedule.cpu.CpuScheduler;
import dev.hone.codegen.schedule.gpu.GpuScheduler;
import dev.hone.frontend.graph.Graph;
import dev.hone.model.Code;
import dev.hone.model.Gpu;
import dev.hone.model.Tensor;
import dev.hone.model.TensorType;
import dev.hone.tuner.Workshop;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.LongToDoubleFunction;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The reference and both kinds of schedule give what is worked out here, one line at a time. */
class AxisOperationsTest {
    private static final double[] SPECIAL = {NaN, -NaN, NEGATIVE_INFINITY, -3, -0., 0., 3, POSITIVE_INFINITY};

    private final Random random = new Random(1);

    /** @param tolerance relative */
    private record Case(String builtin, int axis, Tensor x, double tolerance) {
        TensorType result() {
            List<Long> shape = x.type().shape();
            return builtin.startsWith("arg")
                    ? TensorType.of(
                            I64,
                            IntStream.range(0, shape.size())
                                    .filter(each -> each != axis)
                                    .mapToObj(shape::get)
                                    .toList())
                    : x.type();
        }

        double[] expected() {
            UnaryOperator<double[]> function = switch (builtin) {
                case "argmax" -> line -> firstBest(line, Comparator.naturalOrder());
                case "argmin" -> line -> firstBest(line, Comparator.reverseOrder());
                case "cumsum" -> AxisOperationsTest::cumsum;
                default -> AxisOperationsTest::softmax;
            };
            int length = (int) x.type().size(axis);
            int inner = (int) x.type().stride(axis);
            double[] values = Workshop.values(x);
            double[] results = new double[(int) result().count()];
            for (int line = 0; line < values.length / length; line++) {
                int before = line / inner;
                int after = line % inner;
                double[] own = function.apply(IntStream.range(0, length)
                        .mapToDouble(at -> values[(before * length + at) * inner + after])
                        .toArray());
                for (int at = 0; at < own.length; at++) {
                    results[(before * own.length + at) * inner + after] = own[at];
                }
            }
            return results;
        }

        @Override
        public String toString() {
            return "%s(%s, %d)".formatted(builtin, x.type(), axis);
        }
    }

    private static double[] firstBest(double[] line, Comparator<Double> order) {
        // Adding zero makes the two zeros equal.
        double best =
                Arrays.stream(line).mapToObj(value -> value + 0.0).max(order).orElseThrow();
        return new double[] {
            IntStream.concat(
                            IntStream.range(0, line.length).filter(at -> Double.isNaN(line[at])),
                            IntStream.range(0, line.length).filter(at -> line[at] == best))
                    .findFirst()
                    .orElseThrow()
        };
    }

    private static double[] cumsum(double[] line) {
        Arrays.parallelPrefix(line, Double::sum);
        return line;
    }

    private static double[] softmax(double[] line) {
        return Arrays.stream(line)
                .map(own -> Double.isFinite(own) || Arrays.stream(line).anyMatch(Double::isFinite) ? own : NaN)
                .map(own -> own == NEGATIVE_INFINITY
                        ? 0
                        : 1
                                / Arrays.stream(line)
                                        .map(other -> Math.exp(other - own))
                                        .sum())
                .toArray();
    }

    @Test
    void anArgmaxFindsTheFirstNaNOrTheFirstOfEquals() {
        int rows = 4 * SPECIAL.length * SPECIAL.length;
        double[][] lines = new double[rows][83];
        for (int row = 0; row < rows; row++) {
            Arrays.fill(lines[row], SPECIAL[row % SPECIAL.length]);
            for (int count = 0; count < 2; count++) {
                lines[row][random.nextInt(83)] = SPECIAL[row / SPECIAL.length % SPECIAL.length];
            }
        }
        LongToDoubleFunction byRows = at -> lines[(int) (at / 83)][(int) (at % 83)];
        LongToDoubleFunction byColumns = at -> lines[(int) (at % rows)][(int) (at / rows)];
        assertAllGive(
                exact("argmax", 1, TensorType.of(F32, rows, 83), byRows),
                exact("argmin", 1, TensorType.of(BF16, rows, 83), byRows),
                exact("argmax", 0, TensorType.of(F64, 83, rows), byColumns),
                exact("argmin", 0, TensorType.of(F32, 83, rows), byColumns),
                exact(
                        "argmax",
                        0,
                        TensorType.of(F32, 128_003),
                        at -> at == 70_001 || at == 128_002 ? 2 : random.nextDouble()),
                exact("argmin", 1, TensorType.of(U8, 3, 70, 5), _ -> random.nextInt(120, 140)),
                exact("argmax", 1, TensorType.of(BOOL, 9, 21), _ -> random.nextInt(20) == 0 ? 1 : 0),
                exact("argmax", 1, TensorType.of(I64, 4, 1), _ -> random.nextInt()));
    }

    @Test
    void aCumsumAddsAllThatComesBefore() {
        LongToDoubleFunction small = _ -> random.nextInt(-9, 10);
        assertAllGive(
                exact("cumsum", 1, TensorType.of(F32, 37, 203), small),
                exact("cumsum", 1, TensorType.of(F64, 3, 21, 70), small),
                exact("cumsum", 0, TensorType.of(I32, 2500, 3), small),
                exact("cumsum", 1, TensorType.of(BF16, 9, 8), small),
                exact("cumsum", 1, TensorType.of(I64, 4, 1), small),
                exact(
                        "cumsum",
                        1,
                        TensorType.of(F32, 2, 20_000),
                        at -> at % 9000 == 8999 ? POSITIVE_INFINITY : at == 39_000 ? NaN : 1));
    }

    /** A plain f32 sum of these is off by a part in a thousand. */
    @Test
    void aLongCumsumStaysAccurate() {
        assertAllGive(
                new Case("cumsum", 0, Workshop.tensor(TensorType.of(F32, 1_000_000), _ -> 0.1), 2e-5),
                new Case("cumsum", 0, Workshop.tensor(TensorType.of(F32, 100_000, 9), _ -> 0.1), 2e-5));
    }

    @Test
    void aSoftmaxTakesLargeValuesAndMasks() {
        LongToDoubleFunction masked =
                at -> at < 19 || random.nextInt(3) == 0 ? NEGATIVE_INFINITY : random.nextDouble(1000, 1008);
        assertAllGive(
                new Case("softmax", 1, Workshop.tensor(TensorType.of(F32, 6, 19), masked), 2e-6),
                new Case("softmax", 1, Workshop.tensor(TensorType.of(F64, 2, 7, 5), masked), 1e-14),
                new Case(
                        "softmax",
                        0,
                        Workshop.tensor(TensorType.of(BF16, 33), _ -> -random.nextInt(200, 208)),
                        0x1p-8));
    }

    private static Case exact(String builtin, int axis, TensorType type, LongToDoubleFunction elements) {
        return new Case(builtin, axis, Workshop.tensor(type, elements), 0);
    }

    /** All are results of one function. */
    private static void assertAllGive(Case... cases) {
        Graph graph = Workshop.graph("func f(%s) -> (%s) { return %s }"
                .formatted(
                        IntStream.range(0, cases.length)
                                .mapToObj(n -> "x" + n + ": " + cases[n].x.type())
                                .collect(joining(", ")),
                        Arrays.stream(cases)
                                .map(each -> each.result().toString())
                                .collect(joining(", ")),
                        IntStream.range(0, cases.length)
                                .mapToObj(n -> "%s(x%d, %d)".formatted(cases[n].builtin, n, cases[n].axis))
                                .collect(joining(", "))));
        Map<String, Code> lowerings = Map.of(
                "the reference", References.plain(graph).code(),
                "a CPU", new CpuScheduler(graph, Workshop.CPU, 2).emit(Map.of()).code(),
                "a GPU",
                        GpuWorkshop.plain(new GpuScheduler(graph, Gpu.SM_90).lower(Map.of()))
                                .code());
        lowerings.forEach((name, code) -> {
            var ran =
                    Workshop.run(graph, code, Arrays.stream(cases).map(Case::x).toArray(Tensor[]::new));
            assertThat(ran.status()).isZero();
            for (int n = 0; n < cases.length; n++) {
                double[] actual = Workshop.values(ran.outputs().get(n));
                double[] expected = cases[n].expected();
                double tolerance = cases[n].tolerance;
                assertThat(IntStream.range(0, expected.length)
                                .filter(at -> Double.compare(actual[at], expected[at]) != 0
                                        && !(Math.abs(actual[at] / expected[at] - 1) < tolerance))
                                .limit(3)
                                .mapToObj(at -> "element %d is %s, not %s".formatted(at, actual[at], expected[at])))
                        .as("%s by %s", cases[n], name)
                        .isEmpty();
            }
        });
    }
}
