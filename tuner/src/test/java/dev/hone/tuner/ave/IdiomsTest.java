package dev.hone.tuner.ave;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.google.common.io.Resources;
import dev.hone.frontend.simt.Geometry;
import dev.hone.model.ElementType;
import dev.hone.model.Scalar;
import dev.hone.model.Tensor;
import dev.hone.model.TensorType;
import dev.hone.tuner.simt.Launches;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Runs the kernels of {@code model.py}, and compares them with what they are meant to compute. */
class IdiomsTest {
    @ParameterizedTest
    @ValueSource(longs = {64, 256})
    void normalizesRowsThroughPackedViewsAndHelpers(long block) throws IOException {
        int columns = 520;
        Tensor x = tensor(ElementType.BF16, 2 * columns, index -> Math.sin(index) + (index < columns ? 0 : 1));
        Tensor weights = tensor(ElementType.BF16, columns, Math::cos);
        Map<String, Long> sizes = Map.of("BLOCK_SIZE", block, "rows", 2L, "cols", (long) columns);
        double[] result =
                run("norm_gate", sizes, Launches.geometry(3, block), x, weights, zeros(ElementType.F32, 2 * columns));

        double[] expected = new double[2 * columns];
        for (int start = 0; start < expected.length; start += columns) {
            double[] row = Arrays.copyOfRange(values(x), start, start + columns);
            double mean = Arrays.stream(row).sum() / columns;
            double deviation = Math.sqrt(Arrays.stream(row)
                                    .map(value -> (value - mean) * (value - mean))
                                    .sum()
                            / columns
                    + 1e-5);
            for (int column = 0; column < columns; column++) {
                double value =
                        (row[column] - mean) / deviation * weights.elements().get(column);
                expected[start + column] = value / 2 * (1 + Math.tanh(value / Math.sqrt(2)));
            }
        }
        assertThat(result).containsExactly(expected, within(1e-5));
    }

    /** The input falls, so a window's maximum is its first element that is no padding. */
    @Test
    void poolsWithAFactorysConstantsAndGuardedReads() throws IOException {
        Map<String, Long> sizes = Map.of("K", 3L, "STRIDE", 2L, "C", 2L, "H", 3L, "W", 5L, "OH", 2L, "OW", 3L);
        assertThat(run(
                        "pool",
                        sizes,
                        Launches.geometry(2, 4),
                        tensor(ElementType.F32, 30, index -> 100 - index),
                        zeros(ElementType.F32, 12)))
                .containsExactly(100, 99, 97, 95, 94, 92, 85, 84, 82, 80, 79, 77);
    }

    @Test
    void scansIntoAColumnMajorTensorThatConstexprsSize() throws IOException {
        assertThat(run(
                        "scan",
                        Map.of("R", 2L, "N", 5L),
                        Launches.geometry(2, 5),
                        tensor(ElementType.I64, 10, index -> index),
                        zeros(ElementType.I64, 10)))
                .containsExactly(0, 5, 1, 11, 3, 18, 6, 26, 10, 35);
    }

    @Test
    void readsAParameterWithNestedStrides() throws IOException {
        double[] result = run(
                "tiles",
                Map.of(),
                Geometry.of(List.of(1L, 1L, 1L), List.of(6L, 8L, 1L)),
                tensor(ElementType.I16, 48, index -> index),
                tensor(ElementType.I32, 1, _ -> 100),
                zeros(ElementType.I32, 48));
        assertThat(result)
                .startsWith(100, 106, 102, 108, 104, 110, 112, 118)
                .endsWith(135, 137, 143, 139, 145, 141, 147);
    }

    /** LLVM narrows these to vectors of f16, for which most CPUs call the C library. */
    @Test
    void clampsInHalfPrecision() throws IOException {
        assertThat(run(
                        "clamp",
                        Map.of(),
                        Launches.geometry(1, 16),
                        tensor(ElementType.F32, 48, index -> index < 16 ? index : index < 32 ? 2.5 : 12),
                        zeros(ElementType.F32, 32)))
                .startsWith(2.5, 2.5, 2.5, 3, 4)
                .endsWith(11, 12, 12, 12, 12);
    }

    /** What the last buffer holds afterwards. */
    private static double[] run(String function, Map<String, Long> sizes, Geometry geometry, Tensor... buffers)
            throws IOException {
        String source = Resources.toString(Resources.getResource("ave/model.py"), StandardCharsets.UTF_8);
        Map<String, Scalar> bindings = new HashMap<>();
        sizes.forEach((name, size) -> bindings.put(name, new Scalar.Int(size)));
        return values(
                Launches.of(source, function, bindings, geometry, buffers).run().getLast());
    }

    private static Tensor zeros(ElementType element, int count) {
        return tensor(element, count, _ -> 0);
    }

    private static Tensor tensor(ElementType element, int count, IntToDoubleFunction value) {
        Tensor tensor = new Tensor(TensorType.of(element, count), new byte[count * element.bytes()]);
        IntStream.range(0, count).forEach(index -> tensor.elements().set(index, value.applyAsDouble(index)));
        return tensor;
    }

    private static double[] values(Tensor tensor) {
        return LongStream.range(0, tensor.elements().count())
                .mapToDouble(tensor.elements()::get)
                .toArray();
    }
}
