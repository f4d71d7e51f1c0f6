package dev.hone.tuner.lowering;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.codegen.numerics.Precision;
import dev.hone.codegen.reference.References;
import dev.hone.frontend.graph.Graph;
import dev.hone.model.Code;
import dev.hone.model.ElementType;
import dev.hone.model.Reference;
import dev.hone.model.Tensor;
import dev.hone.model.TensorType;
import dev.hone.tuner.Workshop;
import dev.hone.tuner.program.TensorProgram;
import java.util.Arrays;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SlabsTest {
    /** Prime sizes make the last slab overlap. Between them, the programs cut every kind of operation along every kind of axis. */
    @ParameterizedTest
    @ValueSource(strings = {"""
            // Packed weights in rows, stacked by layer, and used twice.
            func f(x: f32[1, 1024], q: u8[2, 1021, 32, 16], s: f16[2, 1021, 32], layer: i64) -> (f32[1, 1021], f32[1, 1021]) {
                var nibbles = concat(q[layer] - q[layer] / 16 * 16, q[layer] / 16, axis=2)
                var blocks = (cast(nibbles, dtype=f32) - 8) * broadcast(cast(s[layer], dtype=f32), axis=2, size=32)
                var w = transpose(reshape(blocks, [1021, 1024]))
                return matmul(x, w), matmul(x * x, w)
            }""", """
            // Weights in columns, in a loop, with a sum long enough for blocks.
            func f(x: f32[2, 1056], q: i8[3, 1056, 1056], s: f32[3, 33, 1056]) -> f32[2, 1056] {
                var h = x
                for layer in 0..3 {
                    var scales = reshape(broadcast(slice(s, axis=0, start=layer, size=1), axis=2, size=32), [1056, 1056])
                    h = tanh(matmul(h, cast(q[layer], dtype=f32) * scales) / 3000)
                }
                return h
            }""", """
            // Reductions along either axis, a mask, and results that are rounded and cut.
            func f(x: bf16[1009, 601], b: bf16[601]) -> (bf16[1009, 601], bf16[601]) {
                var e = exp(where(iota([1009, 601], axis=1) < 600, x + broadcast(b, axis=0, size=1009), -inf))
                return e / broadcast(sum(e, axis=1), axis=1, size=601), max(x * x - x, axis=0)
            }""", """
            // Scans and searches along either axis.
        func f(x: f32[1009, 601]) -> (i64[1009], i64[601]) {
            return argmax(cumsum(x * x - 0.3, axis=1), axis=1), argmin(cumsum(x * 2, axis=0), axis=0)
        }""", """
        // A batch of tiled matmuls, whose results are never whole.
            func f(q: f32[17, 512, 16], k: f32[17, 512, 16]) -> f32[17, 512, 16] {
                return matmul(relu(matmul(q, transpose(k, [0, 2, 1]))), k)
            }"""})
    void slabsGiveTheBitsOfWholeValuesInLittleMemory(String source) {
        TensorProgram program = new TensorProgram(Workshop.graph(source));
        Reference reference = (Reference) program.ownOracle(Workshop.CPU);
        assertThat(reference.wide().scratchBytes())
                .isLessThan(
                        References.plain(program.graph(), Precision.WIDE).code().scratchBytes() / 3);
        TiledMatmulTest.assertPlainBits(program, reference);
    }

    /** Every element has the same operands, so only the noise tells them apart. */
    @Test
    void aProbeDisturbsEachElementOfEachSlabInItsOwnWay() {
        Graph graph = Workshop.graph("func f(x: f32[512]) -> f32[1024, 512] { return broadcast(x, 0, 1024) / 3 + 1 }");
        Code wide = ((Reference) new TensorProgram(graph).ownOracle(Workshop.CPU)).wide();
        assertThat(wide.scratchBytes()).isLessThan(1 << 20);
        List<Tensor> inputs = List.of(
                Workshop.tensor(TensorType.of(ElementType.F32, 512), _ -> 1),
                Workshop.tensor(TensorType.of(ElementType.I64), _ -> 1));
        double[] values = Workshop.values(Workshop.MACHINE
                .run(wide, inputs, List.of(TensorType.of(ElementType.F64, 1024, 512)), List.of(), _ -> {})
                .outputs()
                .getFirst());
        // The sum moves by 8 to 16 roundings, and the quotient moves it by a further 2 to 4 either way.
        DoubleSummaryStatistics roundings = Arrays.stream(values)
                .map(value -> Math.abs(value * 0.75 - 1) * 0x1p24)
                .summaryStatistics();
        assertThat(roundings.getMin()).isBetween(3.9, 5.0);
        assertThat(roundings.getMax()).isBetween(19.0, 20.1);
        assertThat(Arrays.stream(values).distinct().count()).isGreaterThan(values.length * 99L / 100);
    }
}
