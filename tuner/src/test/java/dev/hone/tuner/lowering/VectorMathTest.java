package dev.hone.tuner.lowering;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.frontend.graph.Graph;
import dev.hone.model.ElementType;
import dev.hone.model.Tensor;
import dev.hone.model.TensorType;
import dev.hone.tuner.Workshop;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The polynomials that schedules use for f32, against the C library's f64 functions. */
class VectorMathTest {
    private static final int SWEEP = 1 << 20;
    private static final float[] SPECIAL = {
        Float.NaN, Float.POSITIVE_INFINITY, Float.NEGATIVE_INFINITY, 0f, -0f, 1f, -1f, Float.MIN_VALUE, Float.MAX_VALUE
    };

    @ParameterizedTest
    @ValueSource(strings = {"exp", "log", "tanh", "erf"})
    void staysWithinFourUlpOverTheWholeRange(String function) {
        int count = SWEEP + SPECIAL.length;
        Tensor x = Workshop.tensor(
                TensorType.of(ElementType.F32, count),
                index -> index < SWEEP ? Float.intBitsToFloat((int) (index * 4099)) : SPECIAL[(int) index - SWEEP]);
        Graph graph = Workshop.graph("func f(x: f32[%d]) -> (f32[%d], f64[%d]) { return %s(x), %s(cast(x, dtype=f64)) }"
                .formatted(count, count, count, function, function));
        List<Tensor> results = Workshop.run(graph, Workshop.scheduled(graph), x).outputs();
        double[] actual = Workshop.values(results.get(0));
        double[] exact = Workshop.values(results.get(1));
        int worst = IntStream.range(0, count)
                .boxed()
                .max(Comparator.comparingDouble(index -> ulps(actual[index], exact[index])))
                .orElseThrow();
        assertThat(ulps(actual[worst], exact[worst]))
                .as("%s(%s) = %s, not %s", function, x.elements().text(worst), actual[worst], exact[worst])
                .isLessThanOrEqualTo(4);
    }

    private static double ulps(double actual, double exact) {
        float rounded = (float) exact;
        if (!Float.isFinite(rounded) || !Double.isFinite(actual)) {
            return Double.compare(actual, rounded) == 0 ? 0 : Double.POSITIVE_INFINITY;
        }
        return Math.abs(actual - exact) / Math.ulp(rounded);
    }
}
