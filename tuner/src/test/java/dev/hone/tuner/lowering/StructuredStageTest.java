package dev.hone.tuner.lowering;

import static dev.hone.model.ElementType.F32;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.hone.codegen.fusion.Fusion;
import dev.hone.codegen.reference.References;
import dev.hone.codegen.schedule.ScheduleSpace;
import dev.hone.codegen.schedule.cpu.CpuScheduler;
import dev.hone.codegen.schedule.gpu.GpuScheduler;
import dev.hone.frontend.graph.Block;
import dev.hone.frontend.graph.Graph;
import dev.hone.frontend.graph.Operation;
import dev.hone.frontend.graph.Step;
import dev.hone.frontend.graph.Subscript;
import dev.hone.frontend.graph.Value;
import dev.hone.frontend.scalar.ScalarOp;
import dev.hone.frontend.source.Span;
import dev.hone.model.Code;
import dev.hone.model.Gpu;
import dev.hone.model.Scalar;
import dev.hone.model.Tensor;
import dev.hone.model.TensorType;
import dev.hone.testing.Seeds;
import dev.hone.tuner.Workshop;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Random;
import java.util.function.LongToDoubleFunction;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Stages that no builtin makes, built by hand, against values that are worked out here. */
class StructuredStageTest {
    /** One padded, strided, dilated and perhaps flipped window is returned, pooled, flattened and multiplied. */
    @Test
    @Tag(Seeds.TAG)
    void anyWindowNeedsOnlyItsSubscripts() {
        Seeds.forEach(6, (_, random) -> assertWindow(random));
    }

    private static void assertWindow(Random random) {
        long width = random.nextLong(1, 40);
        long channels = List.of(1L, 3L, 4L, 8L, 20L).get(random.nextInt(5));
        long places = random.nextLong(1, 40);
        long taps = random.nextLong(1, 5);
        long stride = random.nextLong(1, 4) * (random.nextInt(4) == 0 ? -1 : 1);
        long dilation = random.nextLong(1, 3) * (random.nextInt(4) == 0 ? -1 : 1);
        long offset = (stride < 0 ? width : 0) + random.nextLong(-3, 2);
        double outside = random.nextBoolean() ? 0 : -7;
        long columns = random.nextLong(1, 40);

        List<Step> steps = new ArrayList<>();
        Value x = new Value(100, TensorType.of(F32, width, channels));
        Value w = new Value(101, TensorType.of(F32, taps * channels, columns));
        Operation view = new Operation.View(
                x,
                List.of(new Subscript(offset, Map.of(0, stride, 1, dilation)), Subscript.of(2)),
                Optional.of(new Scalar.Real(outside)));
        Value window = define(steps, view, places, taps, channels);
        Value rows = define(steps, new Operation.Reshape(window), places, taps * channels);
        List<Value> results = List.of(
                define(steps, view, places, taps, channels),
                define(steps, new Operation.Reduce(ScalarOp.MAX, window, OptionalInt.of(1)), places, channels),
                define(steps, new Operation.Reduce(ScalarOp.ADD, rows, OptionalInt.of(1)), places),
                define(steps, new Operation.Matmul(rows, w), places, columns));
        Graph graph =
                new Graph(List.of(new Graph.Parameter("x", x), new Graph.Parameter("w", w)), new Block(steps, results));

        Tensor image = Workshop.tensor(x.type(), _ -> random.nextInt(-9, 10));
        Tensor weights = Workshop.tensor(w.type(), _ -> random.nextInt(-3, 4));
        long depth = taps * channels;
        LongToDoubleFunction seen = at -> {
            long column = offset + at / depth * stride + at % depth / channels * dilation;
            return column < 0 || column >= width ? outside : image.elements().get(column * channels + at % channels);
        };
        List<LongToDoubleFunction> expected = List.of(
                seen,
                at -> LongStream.range(0, taps)
                        .mapToDouble(tap -> seen.applyAsDouble(at / channels * depth + tap * channels + at % channels))
                        .max()
                        .orElseThrow(),
                at -> LongStream.range(at * depth, (at + 1) * depth)
                        .mapToDouble(seen)
                        .sum(),
                at -> LongStream.range(0, depth)
                        .mapToDouble(k -> seen.applyAsDouble(at / columns * depth + k)
                                * weights.elements().get(k * columns + at % columns))
                        .sum());

        CpuScheduler cpu = new CpuScheduler(graph, SchedulePropertyTest.device(128 << random.nextInt(3), 4096), 2);
        GpuScheduler gpu = new GpuScheduler(graph, List.of(Gpu.values()).get(random.nextInt(Gpu.values().length)));
        assertThat(Fusion.of(graph).stages().keySet())
                .as("the window is never stored")
                .hasSameElementsAs(results);
        for (Code code : List.of(
                References.plain(graph).code(),
                cpu.emit(configuration(cpu, random)).code(),
                GpuWorkshop.checked(gpu.lower(configuration(gpu, random))).code())) {
            assertGives(graph, code, expected, image, weights);
        }
    }

    private static void assertGives(Graph graph, Code code, List<LongToDoubleFunction> expected, Tensor... inputs) {
        var ran = Workshop.run(graph, code, inputs);
        assertThat(ran.status()).isZero();
        for (int result = 0; result < expected.size(); result++) {
            Tensor output = ran.outputs().get(result);
            assertThat(Workshop.values(output))
                    .as("result %d", result)
                    .containsExactly(
                            LongStream.range(0, output.type().count())
                                    .mapToDouble(expected.get(result))
                                    .toArray(),
                            within(0.0));
        }
    }

    private static Value define(List<Step> steps, Operation operation, long... shape) {
        Value result = new Value(steps.size(), TensorType.of(F32, shape));
        steps.add(new Step.Define(result, operation, Span.NOWHERE));
        return result;
    }

    private static Map<String, String> configuration(ScheduleSpace space, Random random) {
        Map<String, String> configuration = new HashMap<>();
        space.knobs()
                .forEach(knob -> configuration.put(
                        knob.name(),
                        knob.values().get(random.nextInt(knob.values().size()))));
        return configuration;
    }
}
