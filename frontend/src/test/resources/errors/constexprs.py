"""With no values for the constexprs, only what is wrong for all of them is reported."""

import os

import avelang
import avelang.language as al

WIDTH = int(os.environ["WIDTH"])
SPLITS = 0


@avelang.jit
def generic(x: al.Tensor((N, 4), al.f32), N: al.constexpr, EPSILON: al.constexpr, BIG: al.constexpr):
    tile = al.make_shared((N, WIDTH // 2), al.f32)
    packs = al.view(tile, al.Tensor((N, WIDTH // 8, 4), al.i32))
    maybe_flat = al.subview(tile, (0, 0), (N, 4), (1, 1))
    maybe_flat[0] = x[0]
    size = al.convert(N, al.i32) * 2
    scratch = al.make_local((size,), al.f32)
    small = EPSILON
    small = small + 0.5
    if BIG:
        large = al.make_shared((1 << 20,), al.f32)
    if SPLITS > 0:
        parts = al.make_local((4 // SPLITS, SPLITS), al.f32)
    each = 4 // SPLITS if SPLITS else 4
    for i in al.range(0, N, al.block_dim(0) // 2):
        scratch[i] = tile[i, N - 1]
        tile[i, 0, 0] = 0  #~ takes 2 subscripts
        packs[i, 0, 0] = x[i, 0]  #~ f32 does not convert to i32
        scratch[i] = al.convert(EPSILON, al.f32) * 0.1  #~ f64 does not convert to f32
        scratch[i] = N + typo  #~ unknown name `typo`
