#!/usr/bin/env python3
"""Host code of every kind, around a few kernels. Größe: 行列

@avelang.jit
def in_a_docstring(): ...
"""

from __future__ import annotations

import enum, math, os
from dataclasses import dataclass

import torch
import torch.nn as nn

try:
    import avelang
    import avelang.language as S
    from avelang import jit as compiled, language
except ImportError:
    avelang = None


class Mode(enum.IntEnum):
    FAST = 3


TILE: int = 0x10  # 瓦片
WARPS, WAVE = 2, 64
THREADS: S.constexpr = WARPS * WAVE
PER_THREAD = S.constexpr(max(1, TILE * TILE // THREADS))
SCALE = 1 / math.sqrt(TILE)
MODE = Mode.FAST
DEPTH = int(os.environ.get("DEPTH", "8"))
DOUBLE_DEPTH = \
    2 * DEPTH
TABLE = {f"{key!r:>{TILE}} {'}'}": [n**2 for n in range(3) if n] for key in ("a", '''b
"''')}
x = torch.randn(4, 4)[..., ::2] @ torch.ones(2)


@dataclass(frozen=True)
class Settings[T]:
    tile: int | None = None


@compiled
def scaled(value: language.f64) -> avelang.language.f64:
    return value * SCALE


@avelang.jit()
def fill(out: S.Tensor((4,), S.f64), n: S.i32 = 5, BLOCK: S.constexpr = TILE * 2):
    """Fills `out`."""
    x = PER_THREAD
    out[0] = x
    out[1] = scaled(MODE)
    out[2] = BLOCK
    out[3] = n


@avelang.jit
def deep(out: S.Tensor((1,), S.f64)): out[0] = DOUBLE_DEPTH


def make(rows, *, columns=3, **options):
    cells = rows * columns

    @avelang.jit
    def count(out: S.Tensor((columns,), S.f64)):
        out[0] = cells

    return count


class ModelNew(nn.Module):
    async def fetch(self, /, *names: str) -> None:
        async with self.lock as held, open(names[0]) as file:
            await held.send(lambda a, b=1: (yield))

    def forward(self, x):
        global calls
        assert x.is_cuda, f"{x.device=}"
        match x.shape:
            case (rows, *_) if (size := rows * 2) > 4:
                raise ValueError(rb"\"")
            case _:
                pass
        fill[lambda: ((1, 1, 1), (THREADS, 1, 1))](x, BLOCK=32); return x


if __name__ == "__main__":
    print(*ModelNew()(x), sep="\n")
