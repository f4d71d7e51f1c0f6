"""Calls DispatchTest's library, whose results are the variant, the ranged sizes and the capacity of the scratch memory."""

import kernels
import numpy as np


def call(kernel, *shape, **sizes):
    return kernel(np.zeros(shape, np.float32), **sizes).tolist()


def error(kernel, *shape, **sizes):
    try:
        return f"no error: {call(kernel, *shape, **sizes)}"
    except kernels.ShapeError as raised:
        return str(raised)


# The first call gets all the scratch memory that any size of the ranges needs. An exact shape comes before its range.
assert call(kernels.sums, 6, 30) == [0, -1, -1, 4096]
assert call(kernels.sums, 2, 3) == [2, 1, 1, 4096]
assert call(kernels.sums, 10, 108)[:3] == [2, 9, 4]
assert call(kernels.sums, 25, 144)[:3] == [3, 24, -1]
assert call(kernels.sums, 71, 210)[0] == 1
for shape in (1, 0), (0, 0), (6, 31), (6, 75), (11, 30), (21, 120), (73, 432), (6,), (6, 30, 1):
    assert error(kernels.sums, *shape).startswith(f"sums is not tuned for x: {shape}."), shape
assert error(kernels.sums, 2, 3, A=2).splitlines() == [
    "sums is not tuned for A=2, x: (2, 3). The tuned shapes are:",
    "  A=5, B=2, x: (6, 30), result: (4,)",
    "  A=70, B=1, x: (71, 210), result: (4,)",
    "  A=1 to 9, B=1 to 4, x: (A + 1, 3 * A * B), result: (4,)",
    "  A=16 to 64 in steps of 8, B=2, x: (A + 1, 6 * A), result: (4,)",
]
assert kernels.sums_shapes() == [{"A": 5, "B": 2}, {"A": 70, "B": 1}]
assert kernels.sums_ranges()[1] == {"A": {"min": 16, "max": 64, "multiple_of": 8}, "B": 2}

# A size that no shape shows must be given, although an exact shape fits too.
assert "choose with A=" in error(kernels.live, 8)
assert call(kernels.live, 8, A=4)[0] == 0 and call(kernels.live, 8, A=np.int64(7))[:2] == [1, 7]
for size in -1, 0, 9:
    assert f"not tuned for A={size}" in error(kernels.live, 8, A=size)

assert [call(kernels.quarters, length)[1] for length in (2, 3, 16)] == [8, 12, 64]
assert "not tuned" in error(kernels.quarters, 17) and "not tuned" in error(kernels.quarters, 2, A=9)
assert [call(kernels.rest, length)[1] for length in (20, 2)] == [0, 9] and "not tuned" in error(kernels.rest, 19)
assert [call(kernels.square, length)[1] for length in (1, 1_000_000)] == [1, 1000]
assert "not tuned" in error(kernels.square, 50) and "not tuned" in error(kernels.square, 0)

# Two dimensions may fix a size together. Where several sizes fit, none is guessed.
assert [call(kernels.halves, *shape)[1] for shape in [(1, 1), (1, 2), (5, 3)]] == [1, 2, 9]
assert "choose with A=" in error(kernels.halves, 2, 3) and call(kernels.halves, 2, 3, A=4)[1] == 4
assert "choose with A=" in error(kernels.cycle, 2) and call(kernels.cycle, 2, A=5)[1] == 5
assert "not tuned" in error(kernels.cycle, 2, A=6) and "not tuned" in error(kernels.halves, 3, 2)

# Ranges that touch are searched as one, so that a tracer meets no edge between them. A gap stays.
assert [call(kernels.pieces, length)[0] for length in (1, 4, 5, 9, 12, 14)] == [0, 0, 2, 1, 1, 4]
assert "not tuned" in error(kernels.pieces, 13) and len(kernels.pieces_ranges()) == 5
assert [each.bounds[0][:2] for each in kernels._KERNEL8.shapes.joined] == [(1, 12), (14, 20)]

assert [call(kernels.viewed, *shape)[1] for shape in [(4, 6), (24,), (2, 2, 6), (1, 24)]] == [4, 4, 4, 4]
assert "not tuned" in error(kernels.viewed, 6, 4) and "not tuned" in error(kernels.viewed, 25)

# A buffer must fit the winner that gets the call, and not just some range that has its sizes.
assert [call(kernels.unlike, length)[:2] for length in (23, 5, 7)] == [[1, 3], [2, 5], [0, -1]]
assert "these sizes need A=3, B=1, x: (23,)" in error(kernels.unlike, 3)
print("done")
