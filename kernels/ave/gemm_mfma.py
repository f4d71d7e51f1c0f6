import avelang
import avelang.language as al


@avelang.jit
def gemm_mfma(
    a_ptr: al.Pointer(al.bf16),
    b_ptr: al.Pointer(al.bf16),
    c_ptr: al.Pointer(al.f32),
    m: al.i32,
    n: al.i32,
    k: al.i32,
    WAVES: al.constexpr,
):
    """c = a @ b.T on AMD's matrix cores. Each wave computes 32 x 32 elements of c.

    k is a multiple of 8. m and n are free, since a buffer load gives zeros for the rows past the end.
    """
    a = al.make_tensor(a_ptr, al.bf16, al.make_layout((m, k), (k, 1)))
    b = al.make_tensor(b_ptr, al.bf16, al.make_layout((n, k), (k, 1)))
    c = al.make_tensor(c_ptr, al.f32, al.make_layout((m, n), (n, 1)))
    a_buffer = al.amdgpu.make_rsrc(a, 2 * m * k)
    b_buffer = al.amdgpu.make_rsrc(b, 2 * n * k)

    tid = al.thread_id(0)
    lane = tid % 32
    half = tid % 64 // 32
    top = al.block_id(1) * 32
    left = (al.block_id(0) * WAVES + tid // 64) * 32

    sums = al.full((16,), 0.0, al.f32)
    for start in al.range(4 * half, k, 8):
        a_fragment = al.amdgpu.raw_buffer_load_x2(a_buffer, 2 * ((top + lane) * k + start), 0, 0)
        b_fragment = al.amdgpu.raw_buffer_load_x2(b_buffer, 2 * ((left + lane) * k + start), 0, 0)
        sums = al.amdgpu.mfma_32x32x8_bf16_f32(a_fragment, b_fragment, sums)

    for i in al.range(16):
        row = top + 8 * (i // 4) + 4 * half + i % 4
        if row < m and left + lane < n:
            c[row, left + lane] = sums[i]
