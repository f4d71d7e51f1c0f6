"""Kernels in the style of public Ave code, with their host around them."""

from __future__ import annotations
import math
import torch
import torch.nn as nn
import avelang
import avelang.language as S

BLOCK_SIZE: S.constexpr = 128
WAVE = 64
NUM_WAVES = BLOCK_SIZE // WAVE
EPS = 1e-5
SQRT_2 = S.constexpr(math.sqrt(2.0))
NEG_INF = -1.0e30
batch_size = 16


@avelang.jit
def wave_sum(v: S.f32) -> S.f32:
    s = v
    offset = WAVE // 2
    while offset > 0:
        s = s + S.shuffle_down(s, offset, 64)
        offset = offset >> 1
    return s


@avelang.jit
def block_sum(v: S.f32, smem: S.Tensor((NUM_WAVES,), S.f32), tid: S.u32) -> S.f32:
    s = wave_sum(v)
    S.syncthreads()
    if tid % WAVE == 0:
        smem[tid // WAVE] = s
    S.syncthreads()
    total = S.convert(0.0, S.f32)
    for w in S.range(NUM_WAVES):
        total += smem[w]
    return total


@avelang.jit
def norm_gate(x_ptr: S.Pointer(S.bf16), w_ptr: S.Pointer(S.bf16), y_ptr: S.Pointer(S.f32), rows: S.u32, cols: S.u32):
    """A layer norm, then a gate: one block for each row."""
    row = S.block_id(0)
    tid = S.thread_id(0)
    if row >= rows:
        return
    layout = S.make_layout((rows, cols), (cols, 1))
    x = S.make_tensor(x_ptr, S.bf16, layout)
    y = S.make_tensor(y_ptr, S.f32, layout)
    w = S.make_tensor(w_ptr, S.bf16, S.make_layout((cols,), (1,)))
    xv = S.view(x, S.u32, S.make_layout((rows, cols >> 3, 4), (cols >> 1, 4, 1)))
    smem = S.make_shared((NUM_WAVES,), S.f32)
    acc = S.convert(0.0, S.f32)
    sq = S.convert(0, S.f32)
    for v in S.range(tid, cols // 8, S.block_dim(0)):
        frag = S.view(xv[row, v], S.Tensor((8,), S.bf16))
        for e in S.range(8):
            val = S.convert(frag[e], S.f32)
            acc += val
            sq = S.fma(val, val, sq)
    n = S.convert(cols, S.f32)
    mean = block_sum(acc, smem, tid) / n
    var = block_sum(sq, smem, tid) / n - mean * mean
    rstd = S.convert(1.0, S.f32) / S.sqrt(var + S.convert(EPS, S.f32))
    for c in S.range(tid, cols, BLOCK_SIZE):
        val = (S.convert(x[row, c], S.f32) - mean) * rstd * w[c]
        y[row, c] = S.convert(0.5 * val * (1.0 + S.tanh(val / SQRT_2)), S.f32)


def make_pool(K, STRIDE, PAD=1):
    WINDOW = K * K
    @avelang.jit()
    def pool(x_ptr: S.Pointer(S.f32), y_ptr: S.Pointer(S.f32), C: S.i32, H: S.i32, W: S.i32, OH: S.i32, OW: S.i32):
        x = S.make_tensor(x_ptr, S.f32, S.make_layout((C, H, W), (H * W, W, 1)))
        y = S.make_tensor(y_ptr, S.f32, S.make_layout((C * OH * OW,), (1,)))
        idx = S.block_id(0) * S.block_dim(0) + S.thread_id(0)
        for i in S.range(idx, C * OH * OW, S.grid_dim(0) * S.block_dim(0)):
            ow = i % OW
            oh = (i / OW) % OH
            c = i // (OW * OH)
            best = S.convert(NEG_INF, S.f32)
            for k in S.range(WINDOW):
                ih = oh * STRIDE - PAD + k // K
                iw = ow * STRIDE - PAD + k % K
                valid = ih >= 0 and ih < H and iw >= 0 and iw < W
                v = x[c, ih, iw] if valid else best
                best = v if v > best else best
            y[i] = best
    return pool


@avelang.jit
def scan(x: S.Tensor((R, N), S.i64), y: S.Tensor((R, N), (1, R), S.i64), R: S.constexpr, N: S.constexpr):
    size = N * 2
    buf = S.make_shared((size,), S.i64)
    halves = S.view(buf, S.Tensor((2, N), S.i64))
    i = S.thread_id(0)
    r = S.block_id(0)
    halves[0, i] = x[r, i]
    src = 0
    step = 1
    while step < N:
        S.syncthreads()
        if i >= step:
            halves[1 - src, i] = halves[src, i] + halves[src, i - step]
        else:
            halves[1 - src, i] = halves[src, i]
        src ^= 1
        step <<= 1
    y[r, i] = halves[src, i]


@avelang.jit
def tiles(x: S.Tensor(((4, 2), (2, 3)), ((12, 1), (6, 2)), S.i16), one: S.Tensor((1,), S.i32), y: S.Tensor((8, 6), S.i32)):
    y[S.thread_id(1), S.thread_id(0)] = x[S.thread_id(1), S.thread_id(0)] + one[0]


@avelang.jit
def clamp(x: S.Tensor((3, 16), S.f32), y: S.Tensor((2, 16), S.f32)):
    i = S.thread_id(0)
    value = S.convert(x[0, i], S.f16)
    y[0, i] = S.max(value, S.convert(x[1, i], S.f16))
    y[1, i] = S.min(value, S.convert(x[2, i], S.f16))


class ModelNew(nn.Module):
    def __init__(self, dim: int | None = None, *, eps=1e-5):
        super().__init__()
    def forward(self, x):
        y = torch.empty_like(x)
        norm_gate[lambda: ((x.shape[0], 1, 1), (BLOCK_SIZE, 1, 1))](x.data_ptr(), self.w, y, *x.shape, num_warps=2)
        return y


def get_inputs():
    return [torch.randn(batch_size, 4096)]
