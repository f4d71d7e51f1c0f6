package dev.hone.tuner.lowering;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import com.google.common.base.Splitter;
import dev.hone.codegen.schedule.Tunable;
import dev.hone.codegen.schedule.cpu.CpuScheduler;
import dev.hone.frontend.graph.Graph;
import dev.hone.model.Code;
import dev.hone.model.CpuCode;
import dev.hone.model.Tensor;
import dev.hone.tuner.Workshop;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The CPU's matmuls and row tiles are right at every size of a range, and stay within their buffers. */
class RangedMatmulTest {
    private static final EverySize RUNS = new EverySize();

    /**
     * A range, knobs for vectors of 512 and 256 bits, a word that the first's MLIR must have, and a program. A knob with no
     * prefix is every matmul's.
     */
    enum Matmuls {
        ROWS(
                "T=1-40~24",
                "tile=5x2,rows=10,depth=16,cpu.threads=3,split=rows | tile=3x2,order=columns,pack_right=false,pack_left=true",
                CpuCode.PARALLEL_FOR,
                """
            func f(x: f32[37, T], w: f32[37, 40], b: f32[40]) -> f32[T, 40] {
                return matmul(transpose(x), w) * 2 + broadcast(b, 0, T)
            }"""),
        STREAMED("T=1-9~2", "cpu.threads=2,split=depth | prefetch=block", CpuCode.PARALLEL_FOR, """
            func f(x: f32[T, 90], w: f32[90, 200]) -> f32[T, 200] { return matmul(x, w) }"""),
        COLUMNS(
                "T=1-100~50",
                "tile=3x3,depth=8,pack_right=false,prefetch=depth | tile=2x2,columns=32,pack_right=true",
                "masked.load",
                """
            func f(x: f32[5, 19], w: f32[19, T], b: f32[T]) -> bf16[5, T] {
                return cast(matmul(x, w) + broadcast(b, 0, 5), dtype=bf16)
            }"""),
        /** The smaller sizes have fewer vectors of K than there are threads. */
        SPLIT_K(
                "T=1-48~40",
                "tile=4x2,depth=32,cpu.threads=5,split=depth | tile=4x1,depth=7,cpu.threads=3,split=depth,pack_left=true",
                CpuCode.PARALLEL_FOR,
                """
            func f(x: f32[40, 7 * T - 6], w: f32[192, 7 * T - 6]) -> f32[40, 192] { return matmul(x, transpose(w)) * 3 }"""),
        LONG_SUM("T=1-14~2", "tile=2x1,depth=1 | tile=2x1,depth=2000,unroll=1", "math.absf", """
            func f(x: f32[2, 100 * T], w: f32[100 * T + 1, T]) -> f32[2, T] { return matmul(pad(x, 1, 1, 0), w) }"""),
        ALL_AT_ONCE(
                "T=1-20~10",
                "tile=4x3,depth=5,cpu.threads=4,split=both | tile=3x2,cpu.threads=3,split=batch,pack_right=false",
                CpuCode.PARALLEL_FOR,
                """
            func f(x: f16[T, T + 1, 2 * T - 1], w: f16[T, 2 * T - 1, 101 - 5 * T]) -> f16[T, T + 1, 101 - 5 * T] {
                return matmul(x, w)
            }"""),
        /** Here the tiles divide every M, and the vectors every N. */
        MULTIPLES(
                "T=8-72~32/8",
                "tile=4x3,depth=16,pack_left=true | tile=2x2,fuse.rows=true,band.matmul_rows=8",
                "fmuladd",
                """
            func f(x: f32[T + 4, T], w: f32[T, 2 * T]) -> f32[T + 4] { return max(matmul(x, w), axis=1) }"""),
        DOTS("T=1-20~6", "dots=true,dot_tile=3x2 | dots=true,dot_tile=2x3", "reduction", """
            func f(x: f32[T, 5 * T], w: f32[21 - T, 5 * T], keys: f32[T + 9, 24], q: f32[24, 1]) -> (f32[T, 21 - T], f32[T + 9, 1]) {
                return matmul(x, transpose(w)) + 1, matmul(keys, q)
            }"""),
        QUANTISED("T=1-18~9", "dots=true,dot_tile=2x2 | tile=2x2,depth=48", "shuffle", """
            func f(x: f32[2, 32 * T], w: u8[T, T, 16], scales: f32[T, T]) -> f32[2, T] {
                var bits = broadcast(w, 3, 2) >> cast(iota([T, T, 16, 2], 3), dtype=u8) & 3
                var weights = cast(reshape(bits, [T, T, 32]), dtype=f32) * broadcast(scales, 2, 32)
                return matmul(x, transpose(reshape(weights, [T, 32 * T])))
            }"""),
        PAIRS(
                "T=1-36~20",
                "pairs=true,tile=2x2,depth=9,fuse.rows=true,band.matmul_rows=5 | pairs=false,tile=2x2,pack_right=false",
                "arith.extsi",
                """
            func f(x: i8[T, T + 1], w: i8[T + 1, T + 3]) -> i32[T] { return sum(matmul(x, w), axis=1) }"""),
        CONVOLUTIONS("T=1-12~6", "tile=3x1,depth=16 | tile=2x2,rows=8", "fmuladd", """
            func f(x: f32[1, T, T + 1, 5], w: f32[3, 3, 5, 9], y: f32[T, 4, 5, 5]) -> (f32[1, T, T + 1, 9], f32[T, 2, 3, 9]) {
                return relu(conv2d(x, w, padding=1)), conv2d(y, w, stride=2, padding=1)
            }"""),
        ATTENTION(
                "T=1-40~24",
                "fuse.rows=true,band.matmul_rows=7,cpu.threads=5,tile=3x2 | fuse.rows=true,band.matmul_rows=40,cpu.threads=1,tile=2x2",
                CpuCode.PARALLEL_FOR,
                """
            func f(q: f32[2, T, 16], k: f32[2, T, 16], v: f32[2, T, 16]) -> f32[2, T, 16] {
                var scores = matmul(q, transpose(k, perm=[0, 2, 1]))
                return matmul(broadcast(max(scores, axis=2), 2, T) - scores, v)
            }"""),
        /** Ranged rows, and then fixed ones of a ranged width. */
        ROW_TILES(
                "T=1-30~20",
                "fuse.rows=true,band.rows=4,cpu.threads=3 | fuse.rows=true,band.rows=3,cpu.threads=1",
                "prefetch",
                """
            func f(x: f32[T + 1, 31 - T, 50], y: f32[T, 7, T + 1]) -> (f32[T + 1, 31 - T, 50], f32[T, 7, T + 1]) {
                return x + broadcast(sum(x, axis=2), 2, 50), y * broadcast(max(y, axis=2), 2, T + 1)
            }""");

        private final String range;
        private final String knobs;
        private final String marker;
        private final String source;

        Matmuls(String range, String knobs, String marker, String source) {
            this.range = range;
            this.knobs = knobs;
            this.marker = marker;
            this.source = source;
        }

        Graph graph() {
            return RangedCase.of(source, range).graph();
        }

        Map<String, Code> kernels() {
            return EverySize.kernels(knobs, marker, (bits, settings) -> emit(graph(), bits, settings));
        }
    }

    private static Code emit(Graph graph, int bits, String settings) {
        CpuScheduler scheduler = new CpuScheduler(graph, SchedulePropertyTest.device(bits, 4096), 5);
        List<String> offered = scheduler.knobs().stream().map(Tunable::name).toList();
        Map<String, String> configuration =
                new HashMap<>(Map.of("fuse.rows", "false", "matmul.dots", "false", "matmul2.dots", "false"));
        Splitter.on(',').withKeyValueSeparator('=').split(settings).forEach((knob, value) -> {
            List<String> names = knob.contains(".") ? List.of(knob) : List.of("matmul." + knob, "matmul2." + knob);
            assertThat(offered).containsAnyElementsOf(names);
            names.forEach(name -> configuration.put(name, value));
        });
        return scheduler.emit(configuration).code();
    }

    @AfterAll
    static void close() {
        RUNS.close();
    }

    @ParameterizedTest
    @EnumSource
    void everySizeGivesWhatPlainLoopsGive(Matmuls matmuls) {
        RUNS.assertLikePlainLoops(matmuls.graph(), matmuls.kernels());
    }

    @Test
    void aLongSumKeepsItsDigitsThoughTheTypicalOneIsShort() {
        Graph graph = RangedCase.of("""
                func f(x: f32[1, T], w: f32[T, 2], v: f32[T, 1]) -> (f32[1, 2], f32[1, 1]) {
                    return matmul(x, w), matmul(x, v)
                }""", "T=1-1000000~8").graph();
        Code code = emit(graph, 256, "depth=4,matmul2.dots=true");
        for (long size : List.of(1L, 1025L, 999_999L)) {
            for (Tensor sums : RUNS.run(graph, code, size, _ -> 0.1)) {
                assertThat(Workshop.values(sums)[0]).isCloseTo(0.01 * (double) size, withinPercentage(0.002));
            }
        }
    }
}
