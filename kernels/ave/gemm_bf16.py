import avelang
import avelang.language as al

# The bf16 elements in 16 bytes.
PACK = 8


@avelang.jit
def gemm_bf16(
    a_ptr: al.Pointer(al.bf16),
    b_ptr: al.Pointer(al.bf16),
    c_ptr: al.Pointer(al.f32),
    m: al.i32,
    n: al.i32,
    k: al.i32,
    TILE: al.constexpr,
    DEPTH: al.constexpr,
):
    """c = a @ b.T, with a thread for each element of a TILE x TILE block of c.

    m and n are free. k and DEPTH are multiples of PACK, since tiles reach shared memory 16 bytes at a time.
    """
    a = al.make_tensor(a_ptr, al.bf16, al.make_layout((m, k), (k, 1)))
    b = al.make_tensor(b_ptr, al.bf16, al.make_layout((n, k), (k, 1)))
    c = al.make_tensor(c_ptr, al.f32, al.make_layout((m, n), (n, 1)))
    a_packs = al.view(a, al.i32, al.make_layout((m, k // PACK, 4), (k // 2, 4, 1)))
    b_packs = al.view(b, al.i32, al.make_layout((n, k // PACK, 4), (k // 2, 4, 1)))

    a_tile = al.make_shared((TILE, DEPTH), al.bf16, 16)
    b_tile = al.make_shared((TILE, DEPTH), al.bf16, 16)
    a_tile_packs = al.view(a_tile, al.Tensor((TILE, DEPTH // PACK, 4), al.i32))
    b_tile_packs = al.view(b_tile, al.Tensor((TILE, DEPTH // PACK, 4), al.i32))

    x = al.thread_id(0)
    y = al.thread_id(1)
    top = al.block_id(1) * TILE
    left = al.block_id(0) * TILE

    total = al.convert(0.0, al.f32)
    for start in al.range(0, k, DEPTH):
        depth = al.min(DEPTH, k - start)
        # Rows past the edge repeat the last one, and their sums are never stored.
        for pack in al.range(x, depth // PACK, TILE):
            a_tile_packs[y, pack] = a_packs[al.min(top + y, m - 1), start // PACK + pack]
            b_tile_packs[y, pack] = b_packs[al.min(left + y, n - 1), start // PACK + pack]
        al.syncthreads()
        for i in al.range(depth):
            total = al.fma(al.convert(a_tile[y, i], al.f32), al.convert(b_tile[x, i], al.f32), total)
        al.syncthreads()

    if top + y < m and left + x < n:
        c[top + y, left + x] = total
