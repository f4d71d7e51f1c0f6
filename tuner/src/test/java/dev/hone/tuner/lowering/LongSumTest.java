package dev.hone.tuner.lowering;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.hone.codegen.cpu.CpuSchedule;
import dev.hone.codegen.reference.References;
import dev.hone.frontend.graph.Graph;
import dev.hone.model.Code;
import dev.hone.model.ElementType;
import dev.hone.model.Tensor;
import dev.hone.model.TensorType;
import dev.hone.tuner.Workshop;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A sum of millions of terms keeps its digits, however few accumulators the schedule has. */
class LongSumTest {
    @ParameterizedTest
    @CsvSource({"1, 4000037, 1", "1, 4000037, 3", "7, 500009, 2", "40001, 99, 2"})
    void keepsItsDigits(int rows, int columns, int threads) {
        // The slice keeps the rows from merging into one.
        Graph graph = Workshop.graph("func f(x: f32[%d, %d]) -> f32 { return sum(slice(x, 1, 1, %d)) }"
                .formatted(rows, columns + 1, columns));
        Tensor x = Workshop.tensor(TensorType.of(ElementType.F32, rows, columns + 1), _ -> 0.1);
        Code code = new CpuSchedule(graph, Workshop.TARGET.device(), threads)
                .emit(Map.of("cpu.vector_bits", "128", "reduce.unroll", "1"))
                .code();
        assertThat(Workshop.values(Workshop.run(graph, code, x).outputs().getFirst())[0])
                .isCloseTo(0.1 * rows * columns, withinPercentage(0.002));
    }

    @Test
    void theUnscheduledKernelKeepsThemAlongEveryAxis() {
        Graph graph = Workshop.graph("""
                func f(x: f32[2, 300007, 3]) -> (f32[3], f32[2, 3], f32[2], f32, f32[2, 3, 3]) {
                    return mean(reshape(x, [600014, 3]), axis=0), mean(x, axis=1),
                        mean(reshape(x, [2, 900021]), axis=1), mean(x),
                        matmul(transpose(x, [0, 2, 1]), x * 10) / 300007
                }""");
        Tensor x = Workshop.tensor(TensorType.of(ElementType.F32, 2, 300_007, 3), _ -> 0.1);
        for (Tensor means :
                Workshop.run(graph, References.plain(graph).code(), x).outputs()) {
            for (double mean : Workshop.values(means)) {
                assertThat(mean).isCloseTo(0.1, withinPercentage(0.001));
            }
        }
    }
}
