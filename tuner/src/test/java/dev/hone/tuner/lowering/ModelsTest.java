package dev.hone.tuner.lowering;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.google.common.collect.Maps;
import dev.hone.codegen.fusion.Fusion;
import dev.hone.codegen.schedule.gpu.GpuScheduler;
import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.graph.Step;
import dev.hone.frontend.graph.Value;
import dev.hone.frontend.source.Source;
import dev.hone.frontend.tensor.TensorFile;
import dev.hone.model.Code;
import dev.hone.model.Gpu;
import dev.hone.model.Scalar;
import dev.hone.model.Tensor;
import dev.hone.model.TensorType;
import dev.hone.tuner.Workshop;
import dev.hone.tuner.project.Project;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The models of {@code kernels/models} at small sizes, on a CPU and on a GPU, against loops that take a token or a pixel at a time. */
class ModelsTest {
    private static final Path DIRECTORY = Path.of("../kernels/models");

    /** A model with seeded inputs. Floats lie in [-0.5, 0.5), bytes have any value, and other integers are below 7. */
    private static final class Model {
        private final Graph graph;
        private final Map<String, Tensor> inputs = new LinkedHashMap<>();

        Model(String name, Map<String, Integer> sizes) {
            graph = TensorFile.parse(Source.read(DIRECTORY.resolve(name + ".tensor")))
                    .specialize(name, Maps.transformValues(sizes, size -> new Scalar.Int(size)));
            Random random = new Random(1);
            for (Graph.Parameter parameter : graph.parameters()) {
                TensorType type = parameter.value().type();
                double scale = parameter.name().startsWith("s_") ? 0.2 : 1;
                inputs.put(parameter.name(), Workshop.tensor(type, _ -> switch (type.element()) {
                    case F32 -> scale * random.nextDouble(-0.5, 0.5);
                    case U8 -> random.nextInt(256);
                    default -> random.nextInt(2, 7);
                }));
            }
        }

        /** An element of an input. */
        double at(String name, int... indices) {
            Tensor tensor = inputs.get(name);
            return tensor.elements()
                    .get(IntStream.range(0, indices.length)
                            .mapToLong(axis -> indices[axis] * tensor.type().stride(axis))
                            .sum());
        }

        void assertGives(double[]... expected) {
            for (Code code : List.of(
                    Workshop.scheduled(graph),
                    GpuWorkshop.plain(new GpuScheduler(graph, Gpu.SM_90).lower(Map.of()))
                            .code())) {
                List<Tensor> outputs = Workshop.run(graph, code, inputs.values().toArray(Tensor[]::new))
                        .outputs();
                assertThat(outputs).hasSameSizeAs(expected);
                for (int index = 0; index < expected.length; index++) {
                    assertThat(Workshop.values(outputs.get(index))).containsExactly(expected[index], within(2e-5));
                }
            }
        }

        /** That every step is scheduled, and that none but a result is as large as one layer's weights or cache. */
        void assertStoresLessThan(long elements) {
            Fusion fusion = Fusion.of(graph);
            assertThat(fusion.stages().keySet())
                    .map(Value::type)
                    .filteredOn(type -> type.count() >= elements)
                    .isSubsetOf(graph.body().results().stream().map(Value::type).toList());
            assertThat(fusion.graph().body().allSteps().filter(Step.Define.class::isInstance))
                    .allMatch(step -> fusion.stages().keySet().containsAll(step.results()));
        }
    }

    @Test
    void theirEntriesAreSound() {
        Project project = Project.load(DIRECTORY);
        assertThat(project.check(_ -> {})).isEmpty();
        assertThat(project.kernels()).hasSize(3);
    }

    @Test
    void theEncoder() {
        Model model = new Model("encoder", Map.of("L", 2, "T", 5, "D", 24, "H", 3, "F", 40, "V", 7));
        double[][] x = new double[5][];
        Arrays.setAll(
                x,
                t -> layerNorm(
                        model,
                        0,
                        vector(
                                24,
                                d -> model.at("words", (int) model.at("tokens", t), d) + model.at("positions", t, d))));
        for (int layer = 0; layer < 2; layer++) {
            int l = layer;
            double[][] qkv = Arrays.stream(x)
                    .map(token -> linear(model, "qkv", l, token, 72))
                    .toArray(double[][]::new);
            for (int t = 0; t < 5; t++) {
                double[] attended = new double[24];
                for (int head = 0; head < 24; head += 8) {
                    System.arraycopy(
                            attend(part(qkv[t], head, 8), parts(qkv, 24 + head, 8), parts(qkv, 48 + head, 8)),
                            0,
                            attended,
                            head,
                            8);
                }
                double[] mixed = layerNorm(model, 2 * l + 1, add(x[t], linear(model, "out", l, attended, 24)));
                double[] hidden = Arrays.stream(linear(model, "up", l, mixed, 40))
                        .map(ModelsTest::gelu)
                        .toArray();
                x[t] = layerNorm(model, 2 * l + 2, add(mixed, linear(model, "down", l, hidden, 24)));
            }
        }
        model.assertGives(Arrays.stream(x).flatMapToDouble(Arrays::stream).toArray());
        model.assertStoresLessThan(24 * 24);
    }

    @Test
    void theDecodeStep() {
        Model model = new Model("decode", Map.of("L", 2, "D", 64, "H", 4, "KV", 2, "F", 96, "V", 11, "S", 9, "T", 6));
        int position = 5;
        double[] keys = Workshop.values(model.inputs.get("keys"));
        double[] values = Workshop.values(model.inputs.get("values"));
        double[] x = vector(64, d -> model.at("words", (int) model.at("token"), d));
        for (int l = 0; l < 2; l++) {
            double[] qkv = quantized(model, "qkv", l * 128, 128, rmsNorm(model, 2 * l, x));
            for (int head = 0; head < 6 * 16; head += 16) {
                for (int i = 0; i < 8; i++) {
                    double low = qkv[head + i];
                    double high = qkv[head + i + 8];
                    qkv[head + i] = low * model.at("cosines", position, i) - high * model.at("sines", position, i);
                    qkv[head + i + 8] = high * model.at("cosines", position, i) + low * model.at("sines", position, i);
                }
            }
            System.arraycopy(qkv, 64, keys, (l * 9 + position) * 32, 32);
            System.arraycopy(qkv, 96, values, (l * 9 + position) * 32, 32);
            double[] attended = new double[64];
            for (int head = 0; head < 4; head++) {
                double[][] seenKeys = new double[position + 1][];
                double[][] seenValues = new double[position + 1][];
                for (int s = 0; s <= position; s++) {
                    seenKeys[s] = part(keys, (l * 9 + s) * 32 + head / 2 * 16, 16);
                    seenValues[s] = part(values, (l * 9 + s) * 32 + head / 2 * 16, 16);
                }
                System.arraycopy(attend(part(qkv, 16 * head, 16), seenKeys, seenValues), 0, attended, 16 * head, 16);
            }
            x = add(x, quantized(model, "out", l * 64, 64, attended));
            double[] both = quantized(model, "up", l * 192, 192, rmsNorm(model, 2 * l + 1, x));
            x = add(
                    x,
                    quantized(
                            model,
                            "down",
                            l * 64,
                            64,
                            vector(96, f -> both[f] / (1 + Math.exp(-both[f])) * both[96 + f])));
        }
        double[] logits = quantized(model, "head", 0, 11, rmsNorm(model, 4, x));
        int best = IntStream.range(0, 11)
                .reduce((one, other) -> logits[other] > logits[one] ? other : one)
                .orElseThrow();
        model.assertGives(new double[] {best}, logits, keys, values);
        model.assertStoresLessThan(2 * 96 + 1);
    }

    @Test
    void theMobileNetBlock() {
        Model model = new Model("mobilenet", Map.of("N", 2, "H", 5, "W", 6, "C", 6, "E", 20));
        // Large enough for relu6 to clamp from above.
        model.inputs.compute(
                "x",
                (_, x) -> Workshop.tensor(x.type(), index -> 16 * x.elements().get(index)));
        double[] expected = new double[2 * 5 * 6 * 6];
        for (int pixel = 0; pixel < 2 * 5 * 6; pixel++) {
            int n = pixel / 30;
            double[] filtered = vector(20, e -> model.at("b_filter", e));
            for (int tap = 0; tap < 9; tap++) {
                int y = pixel / 6 % 5 + tap / 3 - 1;
                int x = pixel % 6 + tap % 3 - 1;
                for (int channel = 0; channel < 20 && y >= 0 && y < 5 && x >= 0 && x < 6; channel++) {
                    int e = channel;
                    double expanded = model.at("b_expand", e)
                            + sum(6, c -> model.at("x", n, y, x, c) * model.at("w_expand", c, e));
                    filtered[e] += Math.clamp(expanded, 0, 6) * model.at("w_filter", tap / 3, tap % 3, 0, e);
                }
            }
            for (int channel = 0; channel < 6; channel++) {
                int c = channel;
                expected[6 * pixel + c] = model.at("x", n, pixel / 6 % 5, pixel % 6, c)
                        + model.at("b_project", c)
                        + sum(20, e -> Math.clamp(filtered[e], 0, 6) * model.at("w_project", e, c));
            }
        }
        model.assertGives(expected);
    }

    private static double[] linear(Model model, String name, int layer, double[] x, int outputs) {
        return vector(
                outputs,
                n -> model.at("b_" + name, layer, n) + sum(x.length, k -> x[k] * model.at("w_" + name, layer, k, n)));
    }

    /** By some rows of all layers' weights together. */
    private static double[] quantized(Model model, String name, int firstRow, int rows, double[] x) {
        return vector(
                rows,
                n -> sum(x.length, k -> {
                    long block = ((long) (firstRow + n) * x.length + k) / 32;
                    int pair = (int) model.inputs.get("w_" + name).elements().get(16 * block + k % 16);
                    return x[k]
                            * ((k % 32 < 16 ? pair % 16 : pair / 16) - 8)
                            * model.inputs.get("s_" + name).elements().get(block);
                }));
    }

    private static double[] layerNorm(Model model, int number, double[] x) {
        double mean = sum(x.length, d -> x[d]) / x.length;
        double deviation = Math.sqrt(sum(x.length, d -> Math.pow(x[d] - mean, 2)) / x.length + 1e-12);
        return vector(
                x.length,
                d -> (x[d] - mean) / deviation * model.at("gains", number, d) + model.at("biases", number, d));
    }

    private static double[] rmsNorm(Model model, int number, double[] x) {
        double size = Math.sqrt(sum(x.length, d -> x[d] * x[d]) / x.length + 1e-5);
        return vector(x.length, d -> x[d] / size * model.at("gains", number, d));
    }

    private static double[] attend(double[] query, double[][] keys, double[][] values) {
        double[] weights = vector(
                keys.length, s -> Math.exp(sum(query.length, e -> query[e] * keys[s][e]) / Math.sqrt(query.length)));
        return vector(
                query.length,
                e -> sum(keys.length, s -> weights[s] * values[s][e])
                        / Arrays.stream(weights).sum());
    }

    /** x times the normal distribution up to x, whose density is integrated by the midpoint rule. */
    private static double gelu(double x) {
        int steps = 2000;
        return x
                * (0.5
                        + x
                                / steps
                                * sum(steps, step -> Math.exp(-Math.pow((step + 0.5) * x / steps, 2) / 2))
                                / Math.sqrt(2 * Math.PI));
    }

    private static double[] part(double[] x, int start, int size) {
        return Arrays.copyOfRange(x, start, start + size);
    }

    private static double[][] parts(double[][] rows, int start, int size) {
        return Arrays.stream(rows).map(row -> part(row, start, size)).toArray(double[][]::new);
    }

    private static double[] add(double[] x, double[] y) {
        return vector(x.length, index -> x[index] + y[index]);
    }

    private static double sum(int count, IntToDoubleFunction term) {
        return Arrays.stream(vector(count, term)).sum();
    }

    private static double[] vector(int count, IntToDoubleFunction element) {
        return IntStream.range(0, count).mapToDouble(element).toArray();
    }
}
