package dev.hone.tuner.lowering;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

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
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.ToDoubleFunction;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** Paddings, flips, convolutions and pools against their definitions, in the reference and on both back ends. */
class WindowsTest {
    private final Random random = new Random(1);
    private final List<Tensor> inputs = new ArrayList<>();
    private final List<String> expressions = new ArrayList<>();
    private final List<Tensor> expected = new ArrayList<>();

    @Test
    void views() {
        Tensor x = input(ElementType.F32, 3, 37);
        input(ElementType.F32);
        Tensor bytes = input(ElementType.I8, 5, 3);
        double value = inputs.get(1).elements().get(0);
        expect("flip(p0, 1)", x.type(), i -> at(x, 0, i[0], 36 - i[1]));
        expect("flip(flip(p0, 0), 1)", x.type(), i -> at(x, 0, 2 - i[0], 36 - i[1]));
        expect("slice(p0, 1, 2, 12, step=3)", f32(3, 12), i -> at(x, 0, i[0], 2 + 3 * i[1]));
        expect("slice(flip(p0, 1), 1, 1, 6, 7)", f32(3, 6), i -> at(x, 0, i[0], 35 - 7 * i[1]));
        expect(
                "slice(p0, 1, abs(cast(p1, dtype=i64)), 4, step=9)",
                f32(3, 4),
                i -> at(x, 0, i[0], (long) Math.abs(value) + 9 * i[1]));
        expect("pad(pad(p0, 0, 1, 0), 1, 2, 70)", f32(4, 109), i -> at(x, 0, i[0] - 1, i[1] - 2));
        expect(
                "pad(pad(p0, 0, 1, 0, 7), 1, 0, 1, value=-inf)",
                f32(4, 38),
                i -> i[1] == 37 ? Double.NEGATIVE_INFINITY : at(x, 7, i[0] - 1, i[1]));
        expect("flip(pad(p0, 1, 1, 3, value=p1), 1)", f32(3, 41), i -> at(x, value, i[0], 39 - i[1]));
        expect(
                "pad(slice(pad(p0, 1, 2, 0), 1, 3, 5), 1, 2, 2)",
                f32(3, 9),
                i -> i[1] < 2 || i[1] > 6 ? 0 : at(x, 0, i[0], i[1] - 1));
        expect("pad(p2, 0, 2, 1, -128)", TensorType.of(ElementType.I8, 8, 3), i -> at(bytes, -128, i[0] - 2, i[1]));
        expect(
                "pad(p2 > 0, 1, 0, 1, true)",
                TensorType.of(ElementType.BOOL, 5, 4),
                i -> at(bytes, 1, i[0], i[1]) > 0 ? 1 : 0);
        assertEveryLowering();
    }

    @Test
    void convolutions() {
        Tensor line = input(ElementType.F32, 2, 19, 6);
        Tensor image = input(ElementType.F32, 2, 7, 6, 20);
        Tensor box = input(ElementType.I8, 1, 4, 5, 6, 4);
        convolve(line, List.of(3L, 6L, 5L), List.of(2L), List.of(3L), List.of(2L), 1);
        convolve(line, List.of(4L, 1L, 18L), List.of(1L), List.of(0L), List.of(3L), 6);
        convolve(image, List.of(3L, 2L, 5L, 12L), List.of(2L, 1L), List.of(1L, 2L), List.of(1L, 3L), 4);
        convolve(image, List.of(1L, 1L, 10L, 6L), List.of(1L, 1L), List.of(0L, 0L), List.of(1L, 1L), 2);
        convolve(image, List.of(3L, 3L, 1L, 20L), List.of(1L, 2L), List.of(1L, 1L), List.of(2L, 1L), 20);
        convolve(box, List.of(2L, 3L, 2L, 2L, 6L), List.of(1L, 2L, 3L), List.of(1L, 0L, 2L), List.of(2L, 1L, 1L), 2);
        convolve(box, List.of(2L, 3L, 4L, 1L, 4L), List.of(1L, 1L, 1L), List.of(0L, 1L, 1L), List.of(1L, 1L, 1L), 4);
        assertEveryLowering();
    }

    /** The maximum is of negative numbers, so that a padding of zeros would show. */
    @Test
    void pools() {
        Tensor x = input(ElementType.F32, 2, 7, 8, 20);
        Tensor plane = input(ElementType.I8, 1, 5, 40, 1);
        expect(
                "max_pool2d(p0 - 9, 3, 2, 1)",
                f32(2, 4, 4, 20),
                i -> window(x, i, 3, 3, 2, 1).max().orElseThrow() - 9);
        expect(
                "max_pool2d(p0, 2)",
                f32(2, 3, 4, 20),
                i -> window(x, i, 2, 2, 2, 0).max().orElseThrow());
        expect(
                "avg_pool2d(p0, [4, 2], 1, 2)",
                f32(2, 8, 11, 20),
                i -> window(x, i, 4, 2, 1, 2).sum() / 8);
        expect(
                "avg_pool2d(p0 * 56, [7, 8])",
                f32(2, 1, 1, 20),
                i -> window(x, i, 7, 8, 1, 0).sum());
        TensorType bytes = TensorType.of(ElementType.I8, 1, 5, 40, 1);
        expect(
                "max_pool2d(p1 - 9, 3, 1, 1)",
                bytes,
                i -> window(plane, i, 3, 3, 1, 1).max().orElseThrow() - 9);
        expect("avg_pool2d(p1 * 25, 3, 1, 1)", bytes, i ->
                (double) (long) (window(plane, i, 3, 3, 1, 1).sum() * 25 / 9));
        assertEveryLowering();
    }

    /** The elements that a pool sees at one place. */
    private static DoubleStream window(Tensor x, long[] place, long height, long width, long stride, long padding) {
        return LongStream.range(0, height * width)
                .mapToDouble(tap -> at(
                        x,
                        Double.NaN,
                        place[0],
                        place[1] * stride + tap / width - padding,
                        place[2] * stride + tap % width - padding,
                        place[3]))
                .filter(element -> !Double.isNaN(element));
    }

    private void convolve(
            Tensor x, List<Long> kernel, List<Long> stride, List<Long> padding, List<Long> dilation, long groups) {
        int rank = stride.size();
        long outputs = kernel.getLast();
        Tensor w = input(
                x.type().element(), kernel.stream().mapToLong(size -> size).toArray());
        List<Long> shape = new ArrayList<>(List.of(x.type().size(0)));
        for (int axis = 0; axis < rank; axis++) {
            long reach = dilation.get(axis) * (kernel.get(axis) - 1);
            shape.add((x.type().size(axis + 1) + 2 * padding.get(axis) - reach - 1) / stride.get(axis) + 1);
        }
        shape.add(outputs);
        ToDoubleFunction<long[]> sum =
                out -> LongStream.iterate(out[rank + 1], tap -> tap < w.type().count(), tap -> tap + outputs)
                        .mapToDouble(tap -> {
                            long[] weight = coordinates(w.type(), tap);
                            long[] read = out.clone();
                            for (int axis = 0; axis < rank; axis++) {
                                read[axis + 1] = out[axis + 1] * stride.get(axis)
                                        + weight[axis] * dilation.get(axis)
                                        - padding.get(axis);
                            }
                            read[rank + 1] = out[rank + 1] / (outputs / groups) * kernel.get(rank) + weight[rank];
                            return at(x, 0, read) * w.elements().get(tap);
                        })
                        .sum();
        expect(
                "max(conv%dd(p%d, p%d, %s, %s, %s, %d), -9)"
                        .formatted(rank, inputs.indexOf(x), inputs.size() - 1, stride, padding, dilation, groups),
                TensorType.of(x.type().element().isFloat() ? ElementType.F32 : ElementType.I32, shape),
                out -> Math.max(sum.applyAsDouble(out), -9));
    }

    private void assertEveryLowering() {
        Graph graph = Workshop.graph("func f(%s) -> (%s) { return %s }"
                .formatted(
                        IntStream.range(0, inputs.size())
                                .mapToObj(index ->
                                        "p" + index + ": " + inputs.get(index).type())
                                .collect(joining(", ")),
                        expected.stream()
                                .map(result -> result.type().toString())
                                .collect(joining(", ")),
                        String.join(", ", expressions)));
        for (Code code : List.of(
                References.plain(graph).code(),
                new CpuScheduler(graph, Workshop.CPU, 2).emit(Map.of()).code(),
                GpuWorkshop.checked(new GpuScheduler(graph, Gpu.SM_90).lower(Map.of()))
                        .code())) {
            var ran = Workshop.run(graph, code, inputs.toArray(Tensor[]::new));
            assertThat(ran.status()).isZero();
            for (int result = 0; result < expected.size(); result++) {
                assertThat(Workshop.values(ran.outputs().get(result)))
                        .as(expressions.get(result))
                        .containsExactly(Workshop.values(expected.get(result)), within(0.0));
            }
        }
    }

    /** Of small integers, whose sums are exact. */
    private Tensor input(ElementType element, long... shape) {
        inputs.add(Workshop.tensor(TensorType.of(element, shape), _ -> random.nextInt(-5, 6)));
        return inputs.getLast();
    }

    private void expect(String expression, TensorType type, ToDoubleFunction<long[]> element) {
        expressions.add(expression);
        expected.add(Workshop.tensor(type, position -> element.applyAsDouble(coordinates(type, position))));
    }

    private static TensorType f32(long... shape) {
        return TensorType.of(ElementType.F32, shape);
    }

    private static long[] coordinates(TensorType type, long position) {
        long[] coordinates = new long[type.rank()];
        Arrays.setAll(coordinates, axis -> position / type.stride(axis) % type.size(axis));
        return coordinates;
    }

    private static double at(Tensor x, double outside, long... coordinates) {
        long position = 0;
        for (int axis = 0; axis < coordinates.length; axis++) {
            if (coordinates[axis] < 0 || coordinates[axis] >= x.type().size(axis)) {
                return outside;
            }
            position += coordinates[axis] * x.type().stride(axis);
        }
        return x.elements().get(position);
    }
}
