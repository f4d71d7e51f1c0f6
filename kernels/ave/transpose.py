from __future__ import annotations

import avelang
import avelang.language as al


@avelang.jit
def to_column_major(
    ROWS: al.constexpr,
    COLS: al.constexpr,
    x: al.Tensor((ROWS, COLS), al.f32),
    out: al.Tensor((ROWS, COLS), (1, ROWS), al.f32),
    TILE: al.constexpr,
):
    """Copies x to a column-major tensor, whose memory then holds the transpose.

    A tile turns in shared memory, so that neighbouring threads both read and write neighbouring addresses.
    """
    # The spare column puts the elements of a column in different banks.
    tile = al.make_shared((TILE, TILE + 1), al.f32)
    top = al.block_id(1) * TILE
    left = al.block_id(0) * TILE
    fast = al.thread_id(0)

    for slow in al.range(al.thread_id(1), TILE, al.block_dim(1)):
        if top + slow < ROWS and left + fast < COLS:
            tile[slow, fast] = x[top + slow, left + fast]
    al.syncthreads()
    for slow in al.range(al.thread_id(1), TILE, al.block_dim(1)):
        if top + fast < ROWS and left + slow < COLS:
            out[top + fast, left + slow] = tile[fast, slow]
