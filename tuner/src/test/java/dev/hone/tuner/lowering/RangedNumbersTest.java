package dev.hone.tuner.lowering;

import dev.hone.model.Gpu;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** What the front end builds only for a range gives what the function specialized at each size gives. */
class RangedNumbersTest {
    private static final RangedCase CASE = RangedCase.of("""
                    func f(v: f32[T], h: bf16[T, 2], image: f32[1, 2, 2, T], w: f32[2, 1, 1, T])
                            -> (f32[2 * T + 1], f32[(T + 1) >> 1], bf16[2], f32[2], i16[3], f32[1, 1, 2, T], f32[T]) {
                        var padded = pad(v, 0, T - 1, 2, value=v[T - 1])
                        var halves = slice(v, 0, 0, (T + 1) >> 1, step=2) + slice(v, 0, T / 2, T - (T >> 1))
                        var scaled = v * (1.0 / T)
                        if T % 3 == 1 { scaled = scaled + rsqrt(T) }
                        return padded, halves, mean(h + 4, axis=0), [0.1 * T, T], [(T - 9) / 4, (T - 9) % 4, T ^ 5],
                            conv2d(image, w, groups=T), scaled
                    }
                    """, "T=1-300").at(1, 4, 257);

    @Test
    void onACpu() {
        CASE.assertRightOnCpu(Map.of());
    }

    @Test
    void onAGpu() {
        var _ = CASE.at(1, 257).assertRightOnGpu(Gpu.SM_90, Map.of());
    }
}
