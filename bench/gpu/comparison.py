"""Checks one case, and times it against PyTorch, eager and compiled. A GPU's times come from CUDA events."""

import functools
import importlib.util
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

import peer_torch
import torch
from cases import Case
from torch.nn import functional

ROUNDS = 9
CALLS = 20
TOLERANCES = {torch.float32: 1e-5, torch.bfloat16: 2**-8}
"""As parts of the largest result. A product in TF32 errs by more, on either side."""

MEMORY_BOUND_TARGET = 0.9
MATMUL_TARGETS = {"gemm": 0.8, "gemm_bf16": 0.5}
MAX_MEMORY_BOUND_ROWS = 16

FORMULAS: dict[str, Callable[..., torch.Tensor]] = {
    "gemm": lambda a, b: a @ b,
    "gemm_bf16": lambda a, b: a @ b,
    "softmax": lambda x: x.softmax(1),
    "layernorm": lambda x, gain, bias: functional.layer_norm(x, gain.shape, gain, bias, 1e-5),
    "swiglu": lambda gate, up: functional.silu(gate) * up,
    "transpose2d": lambda x: x.t().contiguous(),
    "column_sum": lambda x: x.sum(0),
}
"""What torch.compile is given."""

Run = Callable[[], torch.Tensor]

torch.set_float32_matmul_precision("highest")


class CannotCompareError(Exception):
    """The case cannot be timed."""


@dataclass(frozen=True)
class Outcome:
    hone_seconds: float
    peer_seconds: dict[str, float]
    ratio: float
    """The fastest peer's time over Hone's."""
    note: str
    """What qualifies the figures, such as a peer that is missing or less accurate."""


def machine(device: str) -> str:
    card = f"{torch.cuda.get_device_name()}, CUDA {torch.version.cuda}" if device == "cuda" else "CPU"
    return f"{card}, {peer_torch.version()}"


def is_compute_bound(case: Case) -> bool:
    return case.kernel in MATMUL_TARGETS and case.shape["M"] > MAX_MEMORY_BOUND_ROWS


def target(case: Case) -> float:
    """On an H100."""
    return MATMUL_TARGETS[case.kernel] if is_compute_bound(case) else MEMORY_BOUND_TARGET


def rate(case: Case, outcome: Outcome) -> str:
    if is_compute_bound(case):
        return f"{case.tensors().flops / outcome.hone_seconds / 1e12:,.1f} TFLOP/s"
    return f"{case.tensors().size_in_bytes() / outcome.hone_seconds / 1e9:,.0f} GB/s"


@functools.cache
def load(library: Path) -> ModuleType:
    """Each library's module gets a name of its own."""
    spec = importlib.util.spec_from_file_location(f"kernels_{len(sys.modules)}", library / "kernels.py")
    assert spec is not None and spec.loader is not None
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def host_seconds(run: Run) -> float:
    began = time.perf_counter()
    for _ in range(CALLS):
        run()
    return (time.perf_counter() - began) / CALLS


def seconds_per_call(run: Run, device: str) -> float:
    """Some calls go first, so that the host is ahead of the device when the clock starts."""
    for _ in range(CALLS // 5):
        run()
    if device == "cpu":
        return host_seconds(run)
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    start.record()
    for _ in range(CALLS):
        run()
    end.record()
    end.synchronize()
    return float(start.elapsed_time(end)) / 1e3 / CALLS


def queueing_seconds(run: Run) -> float:
    """A GPU's time that is near this may be the host's."""
    torch.cuda.synchronize()
    return host_seconds(run)


def check(side: str, result: torch.Tensor, exact: torch.Tensor) -> None:
    error = float((result.double() - exact).abs().max() / exact.abs().max())
    # A NaN fails this too.
    if not error <= TOLERANCES[result.dtype]:
        raise CannotCompareError(f"{side} is wrong by {error:.1e} of the largest result")


def measure(case: Case, kernels: ModuleType, device: str) -> Outcome:
    """All sides are checked against PyTorch in f64, and then take turns."""
    if not hasattr(kernels, case.kernel):
        raise CannotCompareError("not in the library")
    tensors = case.tensors()
    empty = functools.partial(
        torch.empty, dtype=torch.bfloat16 if case.kernel.endswith("bf16") else torch.float32, device=device
    )
    torch.manual_seed(0)
    inputs = [empty(shape).uniform_(-1, 1) for shape in tensors.inputs]
    exact = FORMULAS[case.kernel](*(each.double() for each in inputs))
    hone = functools.partial(getattr(kernels, case.kernel), *inputs, out=empty(tensors.result).fill_(torch.nan))
    try:
        check("Hone", hone(), exact)
    except (kernels.ShapeError, kernels.KernelError) as error:
        raise CannotCompareError(str(error).splitlines()[0]) from error
    ways = peer_torch.tensor_ways(case, inputs, empty(tensors.result))
    eager = "cuBLAS" if device == "cuda" and case.kernel in MATMUL_TARGETS else "eager"
    compiled = torch.compile(FORMULAS[case.kernel], fullgraph=True, dynamic=False)
    peers: dict[str, Run] = {
        eager: min(ways, key=lambda way: min(seconds_per_call(way, device) for _ in range(3))),
        "torch.compile": functools.partial(compiled, *inputs),
    }
    note = ""
    for peer, run in list(peers.items()):
        try:
            check(peer, run(), exact)
        except CannotCompareError as error:
            note += f"; {error}"
        except RuntimeError as error:
            # torch.compile needs a C compiler, which a node may lack.
            note += f"; {peer} failed: {str(error).strip().splitlines()[0]}"
            del peers[peer]
    sides: list[Run] = [hone, *peers.values()]
    rounds = [[seconds_per_call(run, device) for run in sides] for _ in range(ROUNDS)]
    ours, *theirs = (statistics.median(side) for side in zip(*rounds, strict=True))
    ratio = min(statistics.median(each[peer] / each[0] for each in rounds) for peer in range(1, len(peers) + 1))
    if device == "cuda":
        note += f"; queueing a call of Hone's takes the host {queueing_seconds(hone) * 1e6:,.1f} us"
    return Outcome(ours, dict(zip(peers, theirs, strict=True)), ratio, note)
