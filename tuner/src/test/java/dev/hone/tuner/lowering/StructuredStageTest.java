package dev.hone.tuner.lowering;

import static dev.hone.model.ElementType.BOOL;
import static dev.hone.model.ElementType.F32;
import static dev.hone.model.ElementType.I64;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.hone.codegen.fusion.Fusion;
import dev.hone.codegen.ir.Formula;
import dev.hone.codegen.ir.Index;
import dev.hone.codegen.ir.Load;
import dev.hone.codegen.ir.LoopNest;
import dev.hone.codegen.ir.Reducer;
import dev.hone.codegen.ir.Stage;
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
import dev.hone.model.ElementType;
import dev.hone.model.Gpu;
import dev.hone.model.Scalar;
import dev.hone.model.Tensor;
import dev.hone.model.TensorType;
import dev.hone.testing.Seeds;
import dev.hone.tuner.Workshop;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Random;
import java.util.SequencedMap;
import java.util.function.LongToDoubleFunction;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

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

    @ParameterizedTest
    @CsvSource({"5, 37, 1", "70, 9, 0", "300, 1000, 1", "3, 1, 1"})
    void aReducerCarriesAMaximumAndItsFirstPosition(long rows, long columns, int axis) {
        long count = axis == 0 ? columns : rows;
        Graph graph = Workshop.graph("func f(x: f32[%d, %d]) -> i64[%d] { return max(cast(x, dtype=i64), axis=%d) }"
                .formatted(rows, columns, count, axis));
        Fusion cut = Fusion.of(graph);
        List<Long> shape = List.of(rows, columns);
        Formula fields = new Formula(List.of(
                Load.at(graph.parameters().getFirst().value(), Index.rowMajor(shape)),
                new Formula.Coordinate(Index.counters(shape).get(axis))));
        SequencedMap<Value, Stage> stages = new LinkedHashMap<>(cut.stages());
        stages.replaceAll((_, _) ->
                LoopNest.reduction(shape, List.of(axis), fields, argmax()).collapsed());
        Fusion fusion = new Fusion(cut.graph(), stages, cut.definitions());

        Random random = new Random(rows);
        Tensor x = Workshop.tensor(TensorType.of(F32, rows, columns), _ -> -1 - random.nextInt(12));
        LongToDoubleFunction expected = result -> {
            LongToDoubleFunction term =
                    at -> x.elements().get(axis == 0 ? at * columns + result : result * columns + at);
            return (double) LongStream.range(0, shape.get(axis))
                    .reduce((best, at) -> term.applyAsDouble(at) > term.applyAsDouble(best) ? at : best)
                    .orElseThrow();
        };
        assertGives(
                graph,
                new CpuScheduler(graph, fusion, Workshop.CPU, 2).emit(Map.of()).code(),
                List.of(expected),
                x);
        Gpu gpu = axis == 0 ? Gpu.GFX942 : Gpu.SM_90;
        Code onGpu = GpuWorkshop.checked(new GpuScheduler(fusion, gpu, gpu.sharedBytes()).lower(Map.of()))
                .code();
        assertGives(graph, onGpu, List.of(expected), x);
    }

    private static Reducer.Tuple argmax() {
        return new Reducer.Tuple(
                List.of(
                        new Formula.Literal(F32, new Scalar.Real(Double.NEGATIVE_INFINITY)),
                        new Formula.Literal(I64, new Scalar.Int(Long.MAX_VALUE))),
                List.of(better(F32, 0), better(I64, 1)),
                new Formula(List.of(new Formula.Argument(1, I64))));
    }

    /** One field of the tuple with the greater value, or with the earlier position if the values are equal. */
    private static Formula better(ElementType type, int field) {
        return new Formula(List.of(
                new Formula.Argument(0, F32),
                new Formula.Argument(1, I64),
                new Formula.Argument(2, F32),
                new Formula.Argument(3, I64),
                new Formula.Apply(BOOL, ScalarOp.EQUAL, List.of(0, 2)),
                new Formula.Apply(BOOL, ScalarOp.LESS, List.of(1, 3)),
                new Formula.Apply(BOOL, ScalarOp.GREATER, List.of(0, 2)),
                new Formula.Apply(BOOL, ScalarOp.SELECT, List.of(4, 5, 6)),
                new Formula.Apply(type, ScalarOp.SELECT, List.of(7, field, field + 2))));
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
