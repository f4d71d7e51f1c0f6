package dev.hone.tuner.lowering;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import com.google.common.base.Splitter;
import dev.hone.codegen.schedule.cpu.CpuScheduler;
import dev.hone.frontend.graph.Graph;
import dev.hone.model.Code;
import dev.hone.model.CpuCode;
import dev.hone.model.Tensor;
import dev.hone.tuner.Workshop;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Each kind of CPU loop is right at every size of a range, and stays within its buffers. */
class RangedLoopsTest {
    private static final EverySize RUNS = new EverySize();

    /** A range, knobs for vectors of 512, 256 and 128 bits, a word that the first's MLIR must have, and a program. */
    enum Loops {
        ELEMENTWISE("T=1-70~40", "map.unroll=2 | map.unroll=3 | map.unroll=1", "masked.store", """
            func f(x: f32[2, T], h: bf16[2, T], b: u8[2, T], w: i64[T])
                -> (f32[2, T], bf16[2, T], u8[2, T], i16[T], i64[T]) {
                return x + cast(iota([2, T], 1), dtype=f32), h * broadcast(h[0], 0, 2), b + broadcast(b[1], 0, 2),
                    cast(w * 300, dtype=i16), w * T
            }"""),
        STRIDED("T=1-35", "map.unroll=1 | map.unroll=1 | map.unroll=1", "masked.gather", """
            func f(x: f32[6 * T], b: i8[T, 3], m: i32[3, T], ids: u8[T])
                -> (f32[T], f32[T], i8[T], i8[T, 3], i32[T, 3], f32[T + 5], f32[T]) {
                var first = slice(x, 0, 0, T)
                return flip(first, 0) + slice(x, 0, 5, T, step=6), flip(slice(x, 0, 0, T, step=2), 0),
                    reshape(flip(slice(b, 1, 0, 1), 0), [T]) + reshape(slice(b, 1, 2, 1), [T]),
                    b + reshape(flip(reshape(b, [3, T]), 1), [T, 3]), transpose(m),
                    pad(first, 0, 2, 3, value=7), gather(x, ids)
            }"""),
        TRANSPOSE("T=1-35", "transpose.rows=16 | transpose.columns=8 | transpose.rows=1024", "shuffle", """
            func f(x: f32[T, 36 - T], y: f32[36 - T, T], b: u8[19, T]) -> (f32[36 - T, T], u8[T, 19]) {
                return transpose(x) + y, transpose(b)
            }"""),
        /** Each result is written over its source, so a point that was computed twice would show. */
        IN_PLACE("T=1-70~40", "map.unroll=2 | map.unroll=1 | map.unroll=3", "masked.store", """
    func f(over0: u8[2, T], over1: i16[T], b: u8[T]) -> (u8[2, T], i16[T]) {
        return over0 + broadcast(b, 0, 2), over1 * 3
    }"""),
        REDUCTIONS("T=1-70~20", "reduce.unroll=2 | reduce.unroll=3,reduce.block=3 | reduce.unroll=1", "reduction", """
            func f(x: f32[T, T], h: f16[3, T, 2 + T], b: i8[T, 3, T]) -> (f32[T], f32[T], f16[3], i8[3, T], i8[T, 3]) {
                return sum(x, axis=1), sum(x, axis=0), max(max(slice(h, 2, 1, T) - 9, axis=2), axis=1), min(b, axis=0),
                    sum(b, axis=2)
            }"""),
        SCANS("T=1-70~20", "reduce.unroll=2 | reduce.unroll=3,reduce.block=3 | reduce.unroll=1", "shuffle", """
            func f(x: f32[2, T, T], b: i16[T, T]) -> (f32[2, T, T], f32[2, T, T], i16[T, T]) {
                return cumsum(x, 2), cumsum(x, 1), cumsum(b, 1)
            }"""),
        WINDOWS("T=1-20~12", "reduce.unroll=1 | reduce.unroll=2 | reduce.unroll=1", "fmuladd", """
            func f(x: f32[1, 2, T, 5], w: f32[1, 3, 1, 5], y: f32[1, 2, 4, T + 1]) -> (f32[1, 2, T, 5], f32[1, 3, 4, T + 1]) {
                return relu(conv2d(x, w, padding=[0, 1], groups=5)), max_pool2d(y, [2, 1], [1, 1], [1, 0])
            }"""),
        PIECES("T=1-35", "map.unroll=1 | map.unroll=2 | map.unroll=1", "masked.scatter", """
            func f(x: f32[T, T], y: f32[T, 1]) -> (f32[T, 2 * T + 1], f32[T + 1, T]) {
                return concat(concat(x, y, axis=1), -x, axis=1), concat(x * 2, reshape(y, [1, T]), axis=0)
            }"""),
        STREAM("T=1-36~24", "map.stream=true | map.stream=true | map.stream=true", "nontemporal", """
            func f(x: f32[400, T], b: f32[T]) -> (f32[400, T], f32[T, 400]) {
                return x + broadcast(b, 0, 400), transpose(x)
            }"""),
        /** The last vector reads a run-time number of bytes, each of which holds two weights. */
        DECODED("T=1-20", "matmul.dots=true | matmul.dots=true | matmul.dots=true", "maxui", """
    func f(x: f32[1, 2 * T], w: u8[3, T]) -> f32[1, 3] {
        var bits = broadcast(w * 35, 2, 2) >> cast(4 * iota([3, T, 2], 2), dtype=u8) & 15
        return matmul(x, transpose(cast(reshape(bits, [3, 2 * T]), dtype=f32)))
    }"""),
        /** Most sizes have fewer rows than threads, and the smallest runs on one. */
        FEW_ROWS("T=1-12~3", "cpu.threads=5 | cpu.threads=4 | cpu.threads=2", CpuCode.PARALLEL_FOR, """
            func f(x: f32[T, 12001], b: f32[12001]) -> (f32[T, 12001], f32[T], f32[T, 12001]) {
                return x + broadcast(b, 0, T), sum(x, axis=1), cumsum(x, 1)
            }"""),
        /** Most sizes have fewer terms than threads. */
        FEW_TERMS(
                "T=1-12~8",
                "cpu.threads=5,reduce.split=true,reduce.block=2 | cpu.threads=3,reduce.split=false | cpu.threads=4,reduce.split=true,reduce.block=1",
                CpuCode.PARALLEL_FOR,
                """
            func f(x: f32[T, 9001], y: f32[2, 9001, T]) -> (f32[9001], f32[2], f32[T, 9001]) {
                return sum(x, axis=0), min(reshape(y + 9, [2, 9001 * T]), axis=1), cumsum(x, 0)
            }""");

        private final String range;
        private final String source;
        private final String knobs;
        private final String marker;

        Loops(String range, String knobs, String marker, String source) {
            this.range = range;
            this.source = source;
            this.knobs = knobs;
            this.marker = marker;
        }

        Graph graph() {
            return RangedCase.of(source, range).graph();
        }

        Map<String, Code> kernels() {
            return EverySize.kernels(knobs, marker, (bits, settings) -> emit(graph(), bits, settings));
        }
    }

    private static Code emit(Graph graph, int bits, String settings) {
        return new CpuScheduler(graph, SchedulePropertyTest.device(bits, 4096), 5)
                .emit(Splitter.on(',').withKeyValueSeparator('=').split("fuse.rows=false," + settings))
                .code();
    }

    @AfterAll
    static void close() {
        RUNS.close();
    }

    @ParameterizedTest
    @EnumSource
    void everySizeGivesWhatPlainLoopsGive(Loops loops) {
        RUNS.assertLikePlainLoops(loops.graph(), loops.kernels());
    }

    /** Plain loops share the evaluation of indices, so this takes the reference. */
    @Test
    void indicesThatDivideByASize() {
        RangedCase.of("""
    func f(x: i32[T, 3], y: i32[3, T]) -> (i32[T, 3], i32[3, T, T]) {
        return x + reshape(flip(y, 1), [T, 3]), broadcast(y, 1, T) * broadcast(transpose(x), 2, T)
    }""", "T=1-300~40").at(1, 7, 300).assertRightOnCpu(Map.of("fuse.rows", "false"));
    }

    @Test
    void aLongSumKeepsItsDigitsThoughTheTypicalOneIsShort() {
        Graph graph = RangedCase.of("""
                func f(x: f32[T, 2]) -> (f32, f32[2], f32, f32[2]) {
                    return sum(x), sum(x, axis=0), cumsum(reshape(x, [2 * T]), 0)[2 * T - 1], cumsum(x, 0)[T - 1]
                }""", "T=1-1000000~8").graph();
        Code code = emit(graph, 128, "reduce.unroll=1");
        for (long size : List.of(1L, 1025L, 999_999L)) {
            for (Tensor sums : RUNS.run(graph, code, size, _ -> 0.1)) {
                double expected = 0.1 * (double) size * (sums.type().isScalar() ? 2 : 1);
                assertThat(Workshop.values(sums)[0]).isCloseTo(expected, withinPercentage(0.002));
            }
        }
    }
}
