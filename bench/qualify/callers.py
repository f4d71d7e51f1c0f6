"""Calls the examples' library from PyTorch. Takes the kind of device, the library's folder and the cases to run."""

import sys
from collections.abc import Callable
from pathlib import Path

import comparison
import torch

DEVICE = sys.argv[1]
kernels = comparison.load(Path(sys.argv[2]))

Tensors = list[torch.Tensor]


def draw() -> Tensors:
    shapes = [(509, 127), (127, 251), (256, 1000), (64, 512), (256, 512), (256,), (1024, 256)]
    tensors = [torch.rand(shape, device=DEVICE) * 2 - 1 for shape in shapes]
    tensors[4] = tensors[4].bfloat16()
    return tensors


def capturable(inputs: Tensors) -> Tensors:
    """On a GPU, `dense_relu` has two launches and scratch memory."""
    return [kernels.gemm(*inputs[:2]), kernels.softmax(inputs[2]), kernels.dense_relu(*inputs[3:6])]


def model(inputs: Tensors) -> Tensors:
    """`moments` may have run-time checks, and then waits for its stream."""
    return [*capturable(inputs), *kernels.moments(inputs[6])]


def check(results: Tensors, inputs: Tensors) -> None:
    a, b, x, rows, weights, bias, y = (each.double() for each in inputs)
    expected = [a @ b, x.softmax(1), (rows @ weights.t() + bias).relu(), y.mean(0), y.var(0, correction=0)]
    names = ["gemm", "softmax", "dense_relu", "the mean", "the variance"]
    for name, result, exact in zip(names, results, expected, strict=True):
        comparison.check(name, result, exact)


def check_range(softmax: Callable[[torch.Tensor], torch.Tensor]) -> None:
    for rows in 100, 32, 33, 129, 255, 256:
        x = torch.rand(rows, 1000, device=DEVICE) * 2 - 1
        comparison.check(f"softmax of {rows} rows", softmax(x), x.double().softmax(1))


def plain() -> None:
    inputs = draw()
    check(model(inputs), inputs)
    check_range(kernels.softmax)


def stream() -> None:
    """The inputs arrive late on the stream, so a kernel on any other reads the old ones."""
    inputs, late = draw(), draw()
    model(inputs)
    ballast = torch.zeros(4096, 4096, device=DEVICE)
    side = torch.cuda.Stream()
    torch.cuda.synchronize()
    with torch.cuda.stream(side):
        for _ in range(20):
            torch.mm(ballast, ballast)
        for old, new in zip(inputs, late, strict=True):
            old.copy_(new)
        results = model(inputs)
    side.synchronize()
    check(results, late)


def graph() -> None:
    inputs = draw()
    rest = model(inputs)[3:]
    torch.cuda.synchronize()
    captured = torch.cuda.CUDAGraph()
    with torch.cuda.graph(captured):
        results = capturable(inputs)
    for _ in range(2):
        for old, new in zip(inputs[:6], draw(), strict=False):
            old.copy_(new)
        captured.replay()
        check(results + rest, inputs)


def compiled() -> None:
    inputs = draw()
    check(torch.compile(model, fullgraph=True, backend="aot_eager")(inputs), inputs)
    # With fullgraph, a second graph would be an error.
    with torch._dynamo.config.patch(recompile_limit=1):
        check_range(torch.compile(lambda x: kernels.softmax(x), fullgraph=True, dynamic=True, backend="aot_eager"))


CASES: dict[str, Callable[[], None]] = {"plain": plain, "stream": stream, "graph": graph, "compile": compiled}

for case in sys.argv[3:]:
    if DEVICE == "cpu" and case in ("stream", "graph"):
        print("verdict skipped a CPU has no streams", flush=True)
        continue
    CASES[case]()
    print("verdict passed", flush=True)
