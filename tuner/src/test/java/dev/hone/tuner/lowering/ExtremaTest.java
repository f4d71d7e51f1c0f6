package dev.hone.tuner.lowering;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.frontend.graph.Graph;
import dev.hone.model.ElementType;
import dev.hone.model.Tensor;
import dev.hone.model.TensorType;
import dev.hone.tuner.Workshop;
import java.util.List;
import java.util.function.DoubleBinaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A row's maximum and minimum mind NaN of either sign, the infinities and the sign of zero, wherever they lie. */
class ExtremaTest {
    private static final int COLUMNS = 83;
    private static final double[] VALUES = {
        Double.NaN, Double.NEGATIVE_INFINITY, -3, -0.5, -0., 0., 0.5, 3, Double.POSITIVE_INFINITY
    };
    private static final int ROWS = VALUES.length * VALUES.length * COLUMNS;

    @ParameterizedTest
    @EnumSource(names = {"F32", "F64", "BF16"})
    void areThoseOfTheStandard(ElementType type) {
        Graph graph = Workshop.graph(
                """
                func f(x: T[R, C]) -> (T[R], T[R], T[R], T[R]) {
                    return max(x, axis=1), min(x, axis=1), -min(-x, axis=1), -max(-x, axis=1)
                }""".replace("T", type.toString()).replace("R", "" + ROWS).replace("C", "" + COLUMNS));
        Tensor x = Workshop.tensor(TensorType.of(type, ROWS, COLUMNS), index -> {
            int row = (int) (index / COLUMNS);
            return index % COLUMNS == row % COLUMNS ? odd(row) : usual(row);
        });
        List<Tensor> results = Workshop.run(graph, Workshop.scheduled(graph), x).outputs();
        for (int result = 0; result < 4; result++) {
            DoubleBinaryOperator extremum = result % 2 == 0 ? Math::max : Math::min;
            assertThat(Workshop.values(results.get(result)))
                    .isEqualTo(IntStream.range(0, ROWS)
                            .mapToDouble(row -> extremum.applyAsDouble(odd(row), usual(row)))
                            .toArray());
        }
    }

    private static double odd(int row) {
        return VALUES[row / COLUMNS % VALUES.length];
    }

    private static double usual(int row) {
        return VALUES[row / COLUMNS / VALUES.length];
    }
}
