"""The benchmark's kernels. kernels.cl has the same four, statement for statement."""

import avelang
import avelang.language as al


@avelang.jit
def add_relu(
    x_ptr: al.Pointer(al.f32),
    y_ptr: al.Pointer(al.f32),
    out_ptr: al.Pointer(al.f32),
    n: al.i32,
    alpha: al.f32,
    BLOCK: al.constexpr,
):
    layout = al.make_layout((n,), (1,))
    x = al.make_tensor(x_ptr, al.f32, layout)
    y = al.make_tensor(y_ptr, al.f32, layout)
    out = al.make_tensor(out_ptr, al.f32, layout)
    i = al.block_id(0) * BLOCK + al.thread_id(0)
    if i < n:
        out[i] = al.max(alpha * x[i] + y[i], al.convert(0.0, al.f32))


@avelang.jit
def row_norm(
    x_ptr: al.Pointer(al.bf16),
    out_ptr: al.Pointer(al.f32),
    rows: al.i32,
    cols: al.i32,
    scale: al.f32,
    BLOCK: al.constexpr,
    UNROLL: al.constexpr,
):
    x = al.make_tensor(x_ptr, al.bf16, al.make_layout((rows, cols), (cols, 1)))
    out = al.make_tensor(out_ptr, al.f32, al.make_layout((rows,), (1,)))
    partial = al.make_shared((BLOCK,), al.f32)
    row = al.block_id(0)
    tid = al.thread_id(0)

    total = al.convert(0.0, al.f32)
    for first in al.range(tid * UNROLL, cols, BLOCK * UNROLL):
        for offset in al.range(UNROLL):
            if first + offset < cols:
                value = al.convert(x[row, first + offset], al.f32)
                total = total + value * value
    partial[tid] = total
    al.syncthreads()

    span = BLOCK // 2
    while span > 0:
        if tid < span:
            partial[tid] = partial[tid] + partial[tid + span]
        al.syncthreads()
        span = span // 2
    if tid == 0:
        out[row] = scale * al.sqrt(partial[0])


@avelang.jit
def gemm(
    a_ptr: al.Pointer(al.f32),
    b_ptr: al.Pointer(al.f32),
    c_ptr: al.Pointer(al.f32),
    m: al.i32,
    n: al.i32,
    k: al.i32,
    TILE: al.constexpr,
):
    a = al.make_tensor(a_ptr, al.f32, al.make_layout((m, k), (k, 1)))
    b = al.make_tensor(b_ptr, al.f32, al.make_layout((k, n), (n, 1)))
    c = al.make_tensor(c_ptr, al.f32, al.make_layout((m, n), (n, 1)))
    a_tile = al.make_shared((TILE, TILE), al.f32)
    b_tile = al.make_shared((TILE, TILE), al.f32)
    x = al.thread_id(0)
    y = al.thread_id(1)
    row = al.block_id(1) * TILE + y
    column = al.block_id(0) * TILE + x

    total = al.convert(0.0, al.f32)
    for start in al.range(0, k, TILE):
        a_tile[y, x] = a[row, start + x]
        b_tile[y, x] = b[start + y, column]
        al.syncthreads()
        for i in al.range(TILE):
            total = al.fma(a_tile[y, i], b_tile[i, x], total)
        al.syncthreads()
    c[row, column] = total


@avelang.jit
def softmax(
    x_ptr: al.Pointer(al.f32),
    out_ptr: al.Pointer(al.f32),
    rows: al.i32,
    cols: al.i32,
    BLOCK: al.constexpr,
):
    layout = al.make_layout((rows, cols), (cols, 1))
    x = al.make_tensor(x_ptr, al.f32, layout)
    out = al.make_tensor(out_ptr, al.f32, layout)
    peaks = al.make_shared((BLOCK,), al.f32)
    totals = al.make_shared((BLOCK,), al.f32)
    row = al.block_id(0)
    tid = al.thread_id(0)

    peak = x[row, 0]
    for column in al.range(tid, cols, BLOCK):
        peak = al.max(peak, x[row, column])
    peaks[tid] = peak
    al.syncthreads()
    span = BLOCK // 2
    while span > 0:
        if tid < span:
            peaks[tid] = al.max(peaks[tid], peaks[tid + span])
        al.syncthreads()
        span = span // 2
    peak = peaks[0]

    total = al.convert(0.0, al.f32)
    for column in al.range(tid, cols, BLOCK):
        total = total + al.exp(x[row, column] - peak)
    totals[tid] = total
    al.syncthreads()
    span = BLOCK // 2
    while span > 0:
        if tid < span:
            totals[tid] = totals[tid] + totals[tid + span]
        al.syncthreads()
        span = span // 2

    scale = al.convert(1.0, al.f32) / totals[0]
    for column in al.range(tid, cols, BLOCK):
        out[row, column] = al.exp(x[row, column] - peak) * scale
