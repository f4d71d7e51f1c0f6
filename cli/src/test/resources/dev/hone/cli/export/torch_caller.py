"""Calls an exported library from PyTorch. One copy is imported before PyTorch, and one after."""

import importlib.util
import io
import os
import signal
import sys
import threading
import warnings
from contextlib import contextmanager

import kernels

assert "torch" not in sys.modules and importlib.util.find_spec("torch")

import torch
from torch.autograd import forward_ad
from torch.fx.experimental.proxy_tensor import make_fx

assert torch.ops.kernels.gemm and not [finder for finder in sys.meta_path if type(finder).__module__ == "kernels"]

import other

warnings.simplefilter("ignore")


@contextmanager
def raises(kind, part):
    try:
        yield
    except kind as error:
        assert part in str(error), error
    else:
        raise AssertionError(f"no {kind.__name__}")


def same(actual, expected):
    torch.testing.assert_close(actual, expected, rtol=0, atol=0)


def whole(*shape, dtype=torch.float32):
    return torch.randint(-5, 5, shape).to(dtype)


def threads():
    return len(os.listdir("/proc/self/task"))


left, right = whole(67, 83), whole(83, 101)
product = (left[:, :, None].numpy() * right.numpy()).sum(1)


def multiply():
    assert (kernels.gemm(left, right).numpy() == product).all()


# PyTorch's count holds, also on a thread that has run nothing of PyTorch's.
torch.set_num_threads(1)
counts = []
thread = threading.Thread(target=lambda: (counts.append(threads()), multiply(), counts.append(threads())))
thread.start()
thread.join()
assert counts[0] == counts[1], counts

# A forked child works, whether the parent's OpenMP threads have served only PyTorch or the library too.
torch.set_num_threads(2)
for calls in 0, 50:
    torch.ones(1_000_000).exp()
    for _ in range(calls):
        torch.ones(1_000_000).exp()
        multiply()
    if os.fork() == 0:
        signal.alarm(60)
        multiply()
        os._exit(0)
    assert os.wait()[1] == 0

a, b, c = torch.tensor([[1.0, 2], [3, 4]]), torch.tensor([[5.0], [6]]), torch.zeros(2, 1)
assert torch.ops.kernels.gemm(a, b).tolist() == torch.ops.other.gemm(a, b=b, M=2).tolist() == [[17], [39]]
assert kernels.gemm(a, b, out=c) is c and c.tolist() == [[17], [39]] and c._version > 0 and a._version == 0
assert kernels.gemm(torch._neg_view(a), b).tolist() == [[-17], [-39]]
with torch.inference_mode():
    assert kernels.gemm(a + 0, b, out=torch.empty(2, 1)).tolist() == [[17], [39]]
halves, positive = torch.tensor([1.5, 2.5, -3], dtype=torch.bfloat16), torch.empty(3, dtype=torch.bool)
picked, given = kernels.pick(0.5, halves, 1, out=(None, positive))
assert picked.item() == 7.25 and given is positive and positive.tolist() == [True, True, False]

for call in kernels.gemm, torch.ops.kernels.gemm:
    with raises(kernels.ShapeError, "not tuned for a: (2, 2), b: (2, 2)"):
        call(a, a)
    with raises(TypeError, "must have dtype torch.float32"):
        call(a.double(), b)
    with raises(ValueError, "a must be dense and contiguous"):
        call(a.T, b)
    with raises(ValueError, "a must be dense and contiguous"):
        call(a.to_sparse(), b)
    with raises(ValueError, "a requires a gradient"):
        call(a.clone().requires_grad_(), b)
    with forward_ad.dual_level(), raises(ValueError, "tangent"):
        call(forward_ad.make_dual(a, a), b)
with raises(TypeError, "b is a ndarray"):
    kernels.gemm(a, b.numpy())
with raises(TypeError, "b is a NoneType"):
    kernels.gemm(a, None)
with raises(TypeError, "masked"):
    kernels.gemm(torch.masked.masked_tensor(a, a > 1), b)
with raises(ValueError, "b is on meta"):
    kernels.gemm(a, b.to("meta"))
with raises(kernels.KernelError, "overlaps"):
    kernels.gemm(a, b, out=b)
with raises(kernels.KernelError, "code 6"):
    kernels.pick(0.5, halves, 3)
with raises(OverflowError, "int8 cannot hold"):
    kernels.pick(0.5, halves, 2**70)
with raises(TypeError, "at must be of type int8"):
    kernels.pick(0.5, halves, 1.5)

# A call that fails may have written, so autograd hears of it.
assert "Tensor(a2!) cache" in str(torch.ops.kernels.store.default._schema)
cache = torch.zeros(3, 2)
with raises(kernels.KernelError, "code 6"):
    kernels.store(3, a[0], cache)
assert cache._version > 0


class Model(torch.nn.Module):
    def forward(self, a, b, halves, at, pair, cache, x, calls, sums):
        written = torch.empty(2, 1)
        other.gemm(a, b, out=written)
        kernels.sum(x, calls, out=sums)
        return (
            kernels.gemm(a + 1, b) * 2,
            written + 1,
            *kernels.pick(0.5, halves, 1),
            kernels.pick(2, halves, at)[0],
            *kernels.lambda_(pair, 1.5, 3, True, class_=2),
            kernels.sum(x.reshape(2, 6), calls) + sums,
            calls + 0,
            cache + 0,
            kernels.store(at, a[0], cache),
            cache * 2,
        )


def by_hand(a, b, halves, at, pair, cache, x, calls, sums):
    old = cache.clone()
    cache[at] = a[0]
    sums.copy_(x.reshape(2, 6).sum(1) + 100)
    calls += 2
    return (
        (a + 1) @ b * 2,
        a @ b + 1,
        halves[1].double() * 0.5 + 6,
        halves > 0,
        halves[at].double() * 2 + 6,
        pair * 1.5 + 2,
        torch.tensor(3, dtype=torch.bfloat16),
        torch.tensor(True),
        sums * 2,
        calls + 0,
        old,
        cache.sum(0),
        cache * 2,
    )


def inputs(seed):
    torch.manual_seed(seed)
    halves = torch.randperm(3).to(torch.bfloat16) + seed - 1
    pair = whole(2, dtype=torch.float16)
    integers = [whole(size, dtype=torch.int32) for size in (12, 2, 2)]
    return whole(2, 2), whole(2, 1), halves, torch.tensor(seed), pair, whole(3, 2), *integers


def exported():
    file = io.BytesIO()
    torch.export.save(torch.export.export(Model(), inputs(0)), file)
    file.seek(0)
    return torch.export.load(file).module()


# Inductor passes too, and takes a minute to compile its C++.
backend = sys.argv[1] if sys.argv[1:] else "aot_eager"
for make in [
    Model,
    lambda: torch.compile(Model(), backend=backend, fullgraph=True),
    exported,
    lambda: make_fx(Model())(*inputs(0)),
    lambda: make_fx(Model(), tracing_mode="symbolic")(*inputs(0)),
    lambda: torch.jit.trace(Model(), inputs(0), check_trace=False),
]:
    model = make()
    for seed in 1, 2:
        actual, expected = inputs(seed), inputs(seed)
        same(tuple(model(*actual)), by_hand(*expected))
        same(actual, expected)

# Each tuned shape gets its own graph, and an integer that varies does not.
gemm = torch.compile(kernels.gemm, backend=backend, fullgraph=True, dynamic=True)
assert gemm(a, b).tolist() == [[17], [39]] and (gemm(left, right).numpy() == product).all()
with torch._dynamo.config.patch(recompile_limit=1):
    pick = torch.compile(lambda at: kernels.pick(2, halves, at - 2)[0], backend=backend, fullgraph=True, dynamic=True)
    assert [pick(at).item() for at in (2, 3, 4)] == [9, 11, 0]


@torch.compile(backend=backend, fullgraph=True)
def with_fallback(a, b):
    try:
        return kernels.gemm(a, b)
    except kernels.ShapeError:
        return a @ b


same(with_fallback(a, a), a @ a)
scaled = torch.compile(lambda by: kernels.pick(by, halves, 1)[0], backend=backend, fullgraph=True)
assert [scaled(by).item() for by in (2.0, 4.0, product.dtype.type(6))] == [11, 16, 21]
with raises(RuntimeError, "requires a gradient"):
    torch.compile(lambda a: torch.ops.kernels.gemm(a, b), backend=backend)(a.clone().requires_grad_())


# One graph serves a whole range and the exact shape within it, and one more all the sizes past its end.
def window(x, live):
    try:
        return kernels.window(x, a.flatten(), LIVE=live) * 2
    except kernels.ShapeError:
        return x


with torch._dynamo.config.patch(recompile_limit=2):
    dynamic = torch.compile(window, backend=backend, fullgraph=True, dynamic=True)
    for length, live in (6, 3), (2, 4), (5, 3), (12, 2), (13, 2), (40, 3):
        x = whole(length + 1, 2)
        same(dynamic(x, live), (x[1:] + live * (live + 1) / 2) * 2 if length <= 12 else x)


class Window(torch.nn.Module):
    def forward(self, x):
        return kernels.window(x, a.flatten(), LIVE=1).sum(1)


x = whole(7, 2)
ranged = torch.export.export(Window(), (x,), dynamic_shapes=[{0: torch.export.Dim("T", min=3, max=13)}]).module()
torch._dynamo.mark_dynamic(x, 0)
with torch._dynamo.config.patch(recompile_limit=1):
    for model in ranged, torch.compile(Window(), backend=backend, fullgraph=True):
        for rows in x, whole(6, 2), whole(13, 2):
            same(model(rows), rows[1:].sum(1) + 2)

# A second library of one name takes nothing from the first.
spec = importlib.util.spec_from_file_location("again", kernels.__file__)
again = importlib.util.module_from_spec(spec)
spec.loader.exec_module(again)
assert "kernels_2.gemm" in make_fx(lambda a, b: again.gemm(a, b))(a, b).code
with raises(kernels.ShapeError, "not tuned"):
    kernels.gemm(a, a)
print("done")
