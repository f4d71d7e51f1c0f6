"""Constants that host functions and branches derive from TILE."""

import avelang
import avelang.language as al

TILE = 48
WIDTH = 4
LARGE = 128


def cdiv(a: int, b: int = WIDTH) -> int:
    """Rounds up."""
    assert b > 0
    return (a + b - 1) // b


def next_power_of_2(n):
    power = 1
    while power < n:
        power *= 2
    return power


def fibonacci_near(limit, most):
    a, b = 1, 1
    for _ in range(most, 0, -1):
        if b > limit:
            break
        elif limit < 0:
            raise ValueError(f"{limit} is negative")
        a, b = b, a + b
    return a


PADDED = next_power_of_2(TILE)
STEPS = cdiv(TILE)
TERM = fibonacci_near(most=9, limit=cdiv(TILE, 2))
WARPS = 1
if TILE >= LARGE:
    WARPS = 4
elif TILE >= 32:
    WARPS = 2


@avelang.jit
def kernel(out: al.Tensor((4,), al.f64)):
    out[0] = PADDED
    out[1] = STEPS
    out[2] = TERM
    out[3] = WARPS
