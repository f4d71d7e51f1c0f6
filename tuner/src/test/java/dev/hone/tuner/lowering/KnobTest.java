package dev.hone.tuner.lowering;

import static dev.hone.tuner.lowering.SchedulePropertyTest.device;
import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.codegen.schedule.cpu.CpuScheduler;
import dev.hone.frontend.graph.Graph;
import dev.hone.model.Code;
import dev.hone.model.Outcome;
import dev.hone.tuner.Workshop;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What particular knobs offer and emit on particular CPUs. */
class KnobTest {
    @ParameterizedTest
    @ValueSource(strings = {"f32", "f64", "bf16"})
    void interleavedVectorsWithEveryKindOfRemainder(String type) {
        Graph graph = Workshop.graph("""
                func f(x: T[3, 125], z: T[3]) -> T[3, 125] {
                    return where(iota([3, 125], 1) < 70, exp(x), tanh(x)) * broadcast(z, 1, 125)
                }""".replace("T", type));
        CpuScheduler schedule = new CpuScheduler(graph, device(256, 32_768), 1);
        List<Code> kernels = Stream.of("1", "2", "4")
                .map(count -> schedule.emit(Map.of("map.unroll", "7", "map.interleave", count))
                        .code())
                .toList();
        assertThat(kernels).doesNotHaveDuplicates();
        assertThat(Workshop.trials(Workshop.problem(graph), kernels))
                .hasSize(3)
                .hasOnlyElementsOfType(Outcome.Measured.class);
    }

    @ParameterizedTest
    @CsvSource({"4096, 32768, 8", "4096, 49152, 12", "4000, 32768, 256"})
    void aVectorMatrixProductReadsNoMoreCollidingRowsThanACacheSetHolds(int columns, long cache, int most) {
        Graph graph = Workshop.graph("func f(a: f32[1, 512], b: f32[512, N]) -> f32[1, N] { return matmul(a, b) }"
                .replace("N", Integer.toString(columns)));
        assertThat(new CpuScheduler(graph, device(256, cache), 1)
                        .knobs().stream()
                                .filter(knob -> knob.name().equals("matmul.depth"))
                                .flatMap(knob -> knob.values().stream())
                                .mapToInt(Integer::parseInt)
                                .max())
                .hasValue(most);
    }

    @ParameterizedTest
    @CsvSource({"256, false", "512, true"})
    void aTransposeStreamsOnlyWholeCacheLines(int bits, boolean streams) {
        Graph graph = Workshop.graph("func f(x: f32[128, 320]) -> f32[320, 128] { return transpose(x) }");
        Code code = new CpuScheduler(graph, device(bits, 4096), 1)
                .emit(Map.of("map.stream", "true"))
                .code();
        assertThat(code.mlir().contains("nontemporal")).isEqualTo(streams);
        assertThat(Workshop.trials(Workshop.problem(graph), List.of(code)))
                .singleElement()
                .isInstanceOf(Outcome.Measured.class);
    }
}
