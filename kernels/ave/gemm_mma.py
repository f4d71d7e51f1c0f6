import avelang
import avelang.language as al


@avelang.jit
def gemm_mma(
    a_ptr: al.Pointer(al.f16),
    b_ptr: al.Pointer(al.f16),
    c_ptr: al.Pointer(al.f32),
    m: al.i32,
    n: al.i32,
    k: al.i32,
    WARPS: al.constexpr,
):
    """c = a @ b.T on NVIDIA's tensor cores. A block's warps share 16 rows of a, and each computes 8 columns of c.

    m is a multiple of 16, n of 8 * WARPS, and k of 8.
    """
    a = al.make_tensor(a_ptr, al.f16, al.make_layout((m, k), (k, 1)))
    b = al.make_tensor(b_ptr, al.f16, al.make_layout((n, k), (k, 1)))
    c = al.make_tensor(c_ptr, al.f32, al.make_layout((m, n), (n, 1)))
    a_packs = al.view(a, al.i32, al.make_layout((m, k // 8, 4), (k // 2, 4, 1)))
    b_pairs = al.view(b, al.f16, al.make_layout((n, k // 2, 2), (k, 2, 1)))
    a_tile = al.make_shared((16, 8), al.f16, 16)
    a_tile_packs = al.view(a_tile, al.Tensor((16, 4), al.i32))

    tid = al.thread_id(0)
    group = tid % 32 // 4
    member = tid % 4
    top = al.block_id(1) * 16
    left = (al.block_id(0) * WARPS + tid // 32) * 8

    sums = al.full((4,), 0.0, al.f32)
    for step in al.range(k // 8):
        if tid < 16:
            a_tile_packs[tid] = a_packs[top + tid, step]
        al.syncthreads()
        # Each of the first 16 lanes names one row, by the start of its window.
        a_fragment = al.nvvm.ldmatrix_m8n8_x2_b16(al.subview(a_tile, (tid % 16, 0), (8, 8), (1, 1)))
        sums = al.nvvm.mma_16x8x8_f16_f32(a_fragment, b_pairs[left + group, 4 * step + member], sums)
        al.syncthreads()

    for i in al.range(4):
        c[top + group + 8 * (i // 2), left + 2 * member + i % 2] = sums[i]
