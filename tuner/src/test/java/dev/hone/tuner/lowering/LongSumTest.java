package dev.hone.tuner.lowering;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.hone.codegen.controlflow.EmittedKernel;
import dev.hone.codegen.reference.References;
import dev.hone.codegen.schedule.cpu.CpuScheduler;
import dev.hone.codegen.schedule.gpu.GpuScheduler;
import dev.hone.frontend.graph.Graph;
import dev.hone.model.Code;
import dev.hone.model.ElementType;
import dev.hone.model.Gpu;
import dev.hone.model.Tensor;
import dev.hone.model.TensorType;
import dev.hone.tuner.Workshop;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** A sum of millions of terms keeps its digits, however few accumulators the schedule has. */
class LongSumTest {
    /** Along the leading, middle and last axes, along all, and in a band. */
    private static final String REDUCTIONS = """
            func f(x: f32[2, 100003, 3]) -> (f32[3], f32[2, 3], f32[2], f32, f32[2, 100003, 3]) {
                return mean(reshape(x, [200006, 3]), axis=0), sum(x * x, axis=1),
                    mean(reshape(x, [2, 300009]), axis=1), sum(x),
                    x / broadcast(sum(x, axis=1), 1, 100003)
            }""";

    /** The convolution's patch is one line, whose length is prime. */
    private static final String PRODUCTS = """
            func f(x: f32[2, 100003, 3]) -> (f32[2, 3, 3], f32[1, 3], f32[2, 2], f32[2, 1, 1, 3]) {
                var rows = reshape(x, [2, 300009])
                var image = reshape(slice(rows, 1, 0, 100003), [2, 1, 1, 100003])
                return matmul(transpose(x, [0, 2, 1]), x),
                    sqrt(matmul(slice(reshape(x, [1, 600018]), 1, 0, 200006), reshape(x, [200006, 3]))),
                    matmul(rows, transpose(rows)),
                    conv2d(image, reshape(x[1], [1, 1, 100003, 3]))
            }""";

    private static final Map<String, List<Tensor>> EXACT = new HashMap<>();

    @ParameterizedTest
    @CsvSource({"1, 4000037, 1", "1, 4000037, 3", "7, 500009, 2", "40001, 99, 2"})
    void keepsItsDigits(int rows, int columns, int threads) {
        // The slice keeps the rows from merging into one.
        Graph graph = Workshop.graph("func f(x: f32[%d, %d]) -> f32 { return sum(slice(x, 1, 1, %d)) }"
                .formatted(rows, columns + 1, columns));
        Tensor x = Workshop.tensor(TensorType.of(ElementType.F32, rows, columns + 1), _ -> 0.1);
        Code code = new CpuScheduler(graph, Workshop.CPU, threads)
                .emit(Map.of("cpu.vector_bits", "128", "reduce.unroll", "1"))
                .code();
        assertThat(Workshop.values(Workshop.run(graph, code, x).outputs().getFirst())[0])
                .isCloseTo(0.1 * rows * columns, withinPercentage(0.002));
    }

    static Stream<Arguments> cpuSchedules() {
        return Stream.of(
                arguments(REDUCTIONS, 1, CpuScheduler.UNSCHEDULED),
                arguments(REDUCTIONS, 1, Map.of()),
                arguments(REDUCTIONS, 3, Map.of("reduce.block", "999999", "fuse.rows", "false")),
                arguments(REDUCTIONS, 2, Map.of("reduce.block", "3", "reduce.split", "false")),
                arguments(PRODUCTS, 1, CpuScheduler.UNSCHEDULED),
                arguments(PRODUCTS, 1, Map.of("cpu.vector_bits", "128")),
                arguments(PRODUCTS, 1, products("depth", "4", "dots", "false")),
                arguments(PRODUCTS, 3, products("depth", "7", "split", "depth")),
                arguments(PRODUCTS, 2, products("depth", "999999", "dots", "false")));
    }

    @ParameterizedTest
    @MethodSource
    void cpuSchedules(String source, int threads, Map<String, String> configuration) {
        CpuScheduler schedule = new CpuScheduler(Workshop.graph(source), Workshop.CPU, threads);
        assertDigits(source, schedule.emit(configuration).code());
    }

    static Stream<Arguments> gpuSchedules() {
        return Stream.of(
                arguments(REDUCTIONS, Map.of()),
                arguments(PRODUCTS, GpuScheduler.UNSCHEDULED),
                arguments(PRODUCTS, products("lanes", "1", "stream_split", "1")),
                arguments(PRODUCTS, products("stream", "false", "split", "1", "depth", "4")));
    }

    @ParameterizedTest
    @MethodSource
    void gpuSchedules(String source, Map<String, String> configuration) {
        GpuScheduler schedule = new GpuScheduler(Workshop.graph(source), Gpu.SM_80);
        assertDigits(source, GpuWorkshop.plain(schedule.lower(configuration)).code());
    }

    @Test
    void theMeanOfTwentyMillionOnesIsOne() {
        Graph graph = Workshop.graph("""
                func f(one: bf16) -> (bf16[2], f32[2], f32[1, 2]) {
                    var x = broadcast(broadcast(one, 0, 2), 0, 20000000)
                    var wide = cast(x, dtype=f32)
                    return mean(x, axis=0), mean(wide, axis=0), matmul(transpose(slice(wide, 1, 0, 1)), wide) / 20000000
                }""");
        Code code = new CpuScheduler(graph, Workshop.CPU, 1).emit(Map.of()).code();
        assertThat(Workshop.run(graph, code, Workshop.tensor(TensorType.of(ElementType.BF16), _ -> 1))
                        .outputs())
                .allSatisfy(means -> assertThat(Workshop.values(means)).containsExactly(1, 1));
    }

    @Test
    void infinityAndNanOutlastTheirRun() {
        Graph graph = Workshop.graph("""
                func f(x: f32[70000, 4], rows: f32[4, 70000]) -> (f32[4], f32[4], f32[1, 4]) {
                    return sum(x, axis=0), sum(rows, axis=1), matmul(slice(rows, 0, 3, 1), x)
                }""");
        double[] expected = {Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY, Double.NaN, 70_000};
        Tensor x = Workshop.tensor(TensorType.of(ElementType.F32, 70_000, 4), at -> at < 3 ? expected[(int) at] : 1);
        Tensor rows = Workshop.tensor(
                TensorType.of(ElementType.F32, 4, 70_000), at -> x.elements().get(at % 70_000 * 4 + at / 70_000));
        Map<String, String> knobs = products("depth", "4", "lanes", "1", "stream_split", "1", "dots", "false");
        knobs.put("reduce.unroll", "1");
        for (EmittedKernel emitted : List.of(
                new CpuScheduler(graph, Workshop.CPU, 1).emit(knobs),
                GpuWorkshop.plain(new GpuScheduler(graph, Gpu.SM_80).lower(knobs)))) {
            assertThat(Workshop.run(graph, emitted.code(), x, rows).outputs())
                    .allSatisfy(sums ->
                            assertThat(Arrays.toString(Workshop.values(sums))).isEqualTo(Arrays.toString(expected)));
        }
    }

    /** The same names and values for each kind of product. */
    private static Map<String, String> products(String... knobs) {
        Map<String, String> configuration = new HashMap<>();
        for (String group : List.of("matmul.", "matmul2.", "matmul3.")) {
            for (int index = 0; index < knobs.length; index += 2) {
                configuration.put(group + knobs[index], knobs[index + 1]);
            }
        }
        return configuration;
    }

    /** The terms of each result are nearly all equal, so that their roundings add up. */
    private static List<Tensor> results(Graph graph, Code code, ElementType type) {
        Tensor x = Workshop.tensor(
                TensorType.of(type, 2, 100_003, 3), at -> (float) (0.1 * (double) (1 + at % 3 + at / 250_000)));
        return Workshop.run(graph, code, x).outputs();
    }

    private static void assertDigits(String source, Code code) {
        List<Tensor> exact = EXACT.computeIfAbsent(source, _ -> {
            Graph wide = Workshop.graph(source.replace("f32", "f64"));
            return results(wide, References.plain(wide).code(), ElementType.F64);
        });
        List<Tensor> actual = results(Workshop.graph(source), code, ElementType.F32);
        for (int result = 0; result < exact.size(); result++) {
            double[] wanted = Workshop.values(exact.get(result));
            double[] got = Workshop.values(actual.get(result));
            double[] errors = IntStream.range(0, got.length)
                    .mapToDouble(at -> Math.abs(got[at] / wanted[at] - 1))
                    .toArray();
            assertThat(Arrays.stream(errors).max().orElseThrow())
                    .as("result %d", result)
                    .isLessThan(1e-5);
        }
    }
}
