"""Calls an exported library as a user's program would. It must also pass mypy, which must object where it is silenced."""

import builtins
import symtable
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import kernels
import numpy as np
import other


@contextmanager
def raises(kind: type[Exception], *parts: str) -> Iterator[None]:
    try:
        yield
    except kind as error:
        assert all(part in str(error) for part in parts), error
    else:
        raise AssertionError(f"no {kind.__name__}")


def multiply(seed: int) -> bool:
    random = np.random.default_rng(seed)
    left, right = (random.integers(-5, 5, shape).astype(np.float32) for shape in [(67, 83), (83, 101)])
    product = kernels.gemm(left, right)
    return product.dtype == np.float32 and np.array_equal(product, left @ right)


with ThreadPoolExecutor(4) as pool:
    assert all(pool.map(multiply, range(16)))

a = np.array([[1, 2], [3, 4]], np.float32)
b = np.array([[5], [6]], np.float32)
c = np.zeros((2, 1), np.float32)
assert kernels.gemm(a, b, out=c) is c and c.tolist() == [[17], [39]]
assert other.gemm(b=b, a=a, M=2).tolist() == [[17], [39]]
assert kernels.gemm_shapes() == [{"M": 2, "N": 1, "K": 2}, {"M": 67, "N": 101, "K": 83}]

with raises(kernels.ShapeError, "gemm is not tuned for a: (2, 2), b: (2, 2)", "M=2, N=1, K=2", "M=67, N=101, K=83"):
    kernels.gemm(a, a)
with raises(kernels.ShapeError, "not tuned for M=67, a: (2, 2)"):
    kernels.gemm(a, b, M=67)
with raises(kernels.ShapeError, "b: (2,)"):
    kernels.gemm(a, b.ravel())
with raises(kernels.ShapeError, "result: (1, 1). The tuned"):
    kernels.gemm(a, b, out=c[:1])
with raises(TypeError, "a must have dtype float32, and has float64"):
    kernels.gemm(a.astype(np.float64), b)
with raises(TypeError, "has >f4"):
    kernels.gemm(a.astype(">f4"), b)
with raises(TypeError, "b is a list"):
    kernels.gemm(a, [[5], [6]])  # type: ignore[call-overload]
with raises(TypeError, "b is a NoneType"):
    kernels.gemm(a, None)  # type: ignore[call-overload]
with raises(TypeError, "a is a masked array"):
    kernels.gemm(np.ma.masked_array(a, a > 1), b)
with raises(TypeError, "result is a masked array"):
    kernels.gemm(a, b, out=np.ma.masked_array(c))
with raises(ValueError, "a must be contiguous"):
    kernels.gemm(a.T, b)
with raises(kernels.KernelError, "code 2", "overlaps"):
    kernels.gemm(a, b, out=b)
c.flags.writeable = False
assert kernels.gemm(a, c).tolist() == [[95], [207]]
with raises(ValueError, "result is read-only"):
    kernels.gemm(a, b, out=c)

# 1.5, 2.5 and -3 in bf16.
halves = np.array([0x3FC0, 0x4020, 0xC040], np.uint16)
picked, positive = kernels.pick(0.5, halves, 1)
assert picked.shape == () and picked == 2.5 * 0.5 + 6
assert positive.dtype == np.bool_ and positive.tolist() == [True, True, False]
assert kernels.pick(2, halves, 0, out=(picked, positive))[0] is picked and picked == 9
with raises(TypeError, "pick has 2 results, and out holds 1"):
    kernels.pick(2, halves, 0, out=picked)  # type: ignore[call-overload]
with raises(kernels.KernelError, "code 6", "out of range"):
    kernels.pick(0.5, halves, 3)
with raises(OverflowError, "at is 257, which int8 cannot hold"):
    kernels.pick(0.5, halves, 257)
with raises(TypeError, "at must be of type int8"):
    kernels.pick(0.5, halves, 1.5)  # type: ignore[call-overload]

pair = np.array([2, -4], np.float16)
with raises(TypeError, "is a masked array"):
    kernels.lambda_(out_=pair, from_=np.ma.masked, new=1, is_=True, class_=2)  # type: ignore[call-overload]
scaled, bits, truth = kernels.lambda_(out_=pair, from_=1.5, new=1 + 3 / 256, is_=True, class_=2)
assert scaled.dtype == np.float16 and scaled.tolist() == [5, -4] and bits == 0x3F82 and truth
assert kernels.lambda_(pair, 1e6, 0, False, class_=1)[0].tolist() == [np.inf, -np.inf]
with raises(kernels.ShapeError, "several shapes", "choose with class_=", "class_=1", "class_=2"):
    kernels.lambda_(pair, 1.5, 0, True)

# An Ave kernel's result is filled, its scratch buffer is supplied, and what it updates is updated in place.
x = np.arange(12, dtype=np.int32)
calls = np.zeros(2, np.int32)
sums = kernels.sum(x.reshape(2, 6), calls)
assert sums.tolist() == [115, 151]
assert kernels.sum(x, calls, out=sums).tolist() == [115, 151]
assert kernels.sum(x.reshape(2, 3, 2), calls, rows=2).tolist() == [115, 151]
with raises(kernels.ShapeError, "x_ptr: (6, 2)"):
    kernels.sum(x.reshape(6, 2), calls)
with raises(kernels.KernelError, "overlaps"):
    kernels.sum(x, calls, out=x[10:])
assert calls.tolist() == [3, 3] and x.tolist() == list(range(12))

# A result that is in place is not returned.
cache, row = np.zeros((3, 2), np.float32), np.array([1, 2], np.float32)
assert kernels.store(0, row, cache).tolist() == [1, 2] and kernels.store(2, row + 2, cache).tolist() == [4, 6]
with raises(kernels.KernelError, "code 6"):
    kernels.store(3, row, cache)
assert cache.tolist() == [[1, 2], [0, 0], [3, 4]]
cache.flags.writeable = False
with raises(ValueError, "cache is read-only"):
    kernels.store(0, row, cache)

# A ranged size is read from the shapes, or else given by name. The other name's library has the range too.
for length in range(1, 13):
    rows = np.arange(2 * length + 2, dtype=np.float32).reshape(-1, 2)
    for live in range(1, 5):
        assert np.array_equal(other.window(rows, a.ravel(), LIVE=live), rows[1:] + a.ravel()[:live].sum())
assert kernels.window_ranges()[0]["T"] == {"min": 1, "max": 12, "multiple_of": 1}


def globals_read(table: symtable.SymbolTable) -> set[str]:
    own = {symbol.get_name() for symbol in table.get_symbols() if symbol.is_global() and symbol.is_referenced()}
    return own.union(*(globals_read(child) for child in table.get_children()))


# A kernel of one of these names gets an underscore. With any other builtin in use, a kernel could hide it.
used = globals_read(symtable.symtable(Path(kernels.__file__).read_text(), "kernels.py", "exec")) & set(dir(builtins))
set_aside = "bool dict enumerate float getattr hasattr int isinstance len list staticmethod str tuple type"
assert {name for name in used if not name.endswith("Error")} <= set(set_aside.split()), used
assert "torch" not in sys.modules
print("done")
