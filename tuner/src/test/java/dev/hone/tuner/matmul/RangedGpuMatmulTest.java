package dev.hone.tuner.matmul;

import static dev.hone.tuner.matmul.GpuMatmulTest.configuration;
import static org.assertj.core.api.Assertions.assertThat;

import dev.hone.codegen.schedule.gpu.GpuScheduler;
import dev.hone.codegen.simt.Pipeline;
import dev.hone.model.Extent;
import dev.hone.model.Gpu;
import dev.hone.tuner.lowering.RangedCase;
import org.junit.jupiter.api.Test;

/** One GPU schedule of a matmul gives the reference's result at every size of its ranges, in checked mode. */
class RangedGpuMatmulTest {
    private static final String SMALL_TILES = "stream=false rows=16 columns=16 warp_rows=16 warp_columns=16 ";

    /** With the shortest K, two of the three parts are empty. */
    @Test
    void tilesServeARangedBatchAndRangedStrides() {
        Pipeline pipeline = RangedCase.of("""
                func f(a: f32[U, T + 1, T], b: f32[U, T, 2 * T], c: f32[2 * T]) -> f32[U, T + 1, 2 * T] {
                    return matmul(a, b) + broadcast(broadcast(c, 0, T + 1), 0, U)
                }""", "T=1-40,U=1-3")
                .at(1, 3, 17, 1, 40, 2)
                .assertRightOnGpu(Gpu.SM_90, configuration(SMALL_TILES + "depth=4 split=3"));
        assertThat(pipeline.launches()).hasSize(2);
    }

    @Test
    void matrixCoresServeMultiplesOfAVector() {
        RangedCase.of(
                        "func f(a: bf16[T, 24], b: bf16[T, T]) -> bf16[24, T] { return matmul(transpose(a), b) }",
                        "T=8-72/8")
                .at(8, 40, 72)
                .assertRightOnGpu(Gpu.SM_80, configuration(SMALL_TILES + "depth=16 stages=4 split=1"));
    }

    @Test
    void aConvolutionServesARangedImage() {
        RangedCase.of("""
                func f(x: f32[2, T, T + 1, 4], w: f32[3, 3, 4, 8]) -> f32[2, T, T + 1, 8] {
                    return conv2d(x, w, stride=1, padding=1)
                }""", "T=1-6")
                .at(1, 3, 6)
                .assertRightOnGpu(Gpu.SM_90, configuration(SMALL_TILES + "depth=8 split=1"));
    }

    @Test
    void streamingServesARangedThinSideAndK() {
        Pipeline pipeline = RangedCase.of(
                        "func f(a: f32[U, T], b: f32[T, T + 3]) -> f32[U, T + 3] { return matmul(a, b) }",
                        "T=1-100,U=1-11~2")
                .at(1, 11, 33, 1, 100, 5)
                .assertRightOnGpu(Gpu.GFX942, configuration("lanes=4 unroll=2 stream_split=3"));
        assertThat(pipeline.launches()).hasSize(2);
    }

    @Test
    void theGridFollowsTheCall() {
        RangedCase ranged = RangedCase.of(
                "func f(a: f32[T, 512], b: f32[512, 4096]) -> f32[T, 4096] { return matmul(a, b) }", "T=1-4096");
        Extent blocks = new GpuScheduler(ranged.graph(), Gpu.SM_90)
                .lower(configuration("rows=128 columns=128"))
                .launches()
                .getFirst()
                .kernel()
                .geometry()
                .blocks();
        assertThat(blocks.at(_ -> 128L)).isEqualTo(32);
        assertThat(blocks.at(_ -> 129L)).isEqualTo(64);
    }
}
