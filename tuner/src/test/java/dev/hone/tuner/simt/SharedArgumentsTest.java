package dev.hone.tuner.simt;

import static dev.hone.model.ElementType.I32;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hone.model.TensorType;
import dev.hone.tuner.Workshop;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** A helper's tensor parameter lies in whatever memory its argument does. */
class SharedArgumentsTest {
    private static final String SOURCE = """
            import avelang
            import avelang.language as al
            @avelang.jit
            def stage(tile: al.Tensor((64,), al.i32), descriptor: al.Tensor((4,), al.i32), at: al.i32):
                al.amdgpu.raw_buffer_load_x1_lds(descriptor, tile, 4, at * 4, 0, 0, 0)
            @avelang.jit
            def word(tile: al.Tensor((16, 8), al.f16), me: al.i32) -> al.i32:
                return al.nvvm.ldmatrix_m8n8_x1_b16(al.subview(tile, (me % 8, 0), (8, 8), (1, 1)))
            @avelang.jit
            def right(x: al.Tensor((64,), al.i32), y: al.Tensor((2, 64), al.i32)):
                tile = al.make_shared((64,), al.i32)
                pairs = al.make_shared((32,), al.i32)
                me = al.thread_id(0)
                stage(tile, al.amdgpu.make_rsrc(x, 256), me)
                pairs[me % 32] = x[me % 32]
                al.syncthreads()
                y[0, me] = tile[63 - me] + pairs[me // 2]
                y[1, me] = word(tile, me)
            @avelang.jit
            def wrong(x: al.Tensor((64,), al.i32), y: al.Tensor((2, 64), al.i32)):
                y[0, 0] = word(x, 0)
            """;

    private static Launches launch(String kernel) {
        return Launches.of(
                SOURCE,
                kernel,
                Map.of(),
                Launches.geometry(1, 64),
                Workshop.tensor(TensorType.of(I32, 64), index -> 100 + index),
                Workshop.tensor(TensorType.of(I32, 2, 64), _ -> 0));
    }

    @Test
    void helpersPassSharedMemoryToIntrinsics() {
        assertThat(Workshop.values(launch("right").runChecked().getLast()))
                .isEqualTo(Sketch.table(128, index -> index < 64 ? 263 - index + index / 2 : 100 + index % 32));
    }

    @Test
    void aBufferIsRefusedWhenItsKernelIsBuilt() {
        assertThatThrownBy(() -> launch("wrong"))
                .hasMessageContaining("kernel.py:8:")
                .hasMessageContaining("in shared memory, but this one is in global memory");
    }
}
