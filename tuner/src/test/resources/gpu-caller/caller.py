"""Calls a GPU's library under two names."""

import types

import kernels
import other
import torch


def error(function, *arguments, **named):
    try:
        function(*arguments, **named)
    except Exception as raised:
        return f"{type(raised).__name__}: {raised}"
    return "no error"


x = torch.tensor(range(8))
# With no run-time check, these calls do not wait for their stream. Their grids follow their sizes.
for length in 700, 1025, 2100:
    assert other.twice(torch.tensor(range(length))).tolist() == list(range(0, 2 * length, 2))
y = kernels.scale(x, 0.5, 3)
assert y.device is x.device and y.tolist() == [value * 0.5 + 3 for value in range(8)]
assert other.scale(y, 2, 0, out=x) is x and x.tolist() == [value + 9 for value in range(8)]
assert (x.version, y.version) == (1, 1), "autograd learns of each write, and of no read"
assert kernels.scale(torch.tensor([1, 2]), 3, 1).tolist() == [5, 8]

assert "code 6" in error(kernels.scale, x, 1, 8)
assert "ShapeError" in error(kernels.scale, torch.tensor([1, 2, 3]), 1, 0)
assert "must be on cuda" in error(kernels.scale, torch.tensor([1, 2], types.SimpleNamespace(type="cpu")), 1, 0)
assert "must be a PyTorch tensor" in error(kernels.scale, [1, 2], 1, 0)
assert torch.cuda.emptied == 0, "only a lack of memory empties the cache"

# The run-time check of scale needs scratch memory.
torch.cache_the_rest()
torch.cuda.is_current_stream_capturing = lambda: True
assert "code 5" in error(kernels.scale, x, 2, 0, out=y) and torch.cuda.emptied == 0
torch.cuda.is_current_stream_capturing = lambda: False
assert kernels.scale(x, 2, 0, out=y).tolist() == [2 * value + 27 for value in range(8)] and torch.cuda.emptied == 1
torch.cache_the_rest()
in_use, torch.cached = torch.cached, []
assert "code 5" in error(kernels.scale, x, 2, 0, out=y) and torch.cuda.emptied == 2
torch.cached = in_use
torch.cuda.empty_cache()

x.address += 4
assert "code 3" in error(kernels.scale, x, 1, 0)
print("done")
