"""Tunes pairs of kernels, and times the two of each pair in turns. Exits 1 on a missed target or a disturbed timing."""

import argparse
import functools
import runpy
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from cases import Shape
from peer_numpy import Array
from time_peer import PAUSE_SECONDS, aligned, time_both

HERE = Path(__file__).parent


@dataclass(frozen=True)
class Pair:
    """Two kernels of one folder, which take some integers and then f32 tensors, and return one f32 result."""

    folder: str
    kernel: str
    baseline: str
    inputs: list[Shape]
    max_ratio: float
    integers: tuple[int, ...] = ()
    baseline_inputs: list[Shape] | None = None


PAIRS = [
    Pair("cache", "large", "small", [(192,), (30, 4340, 192)], 1.1, (11,), [(192,), (30, 16, 192)]),
    Pair("stencil", "with_boundary", "interior", [(1024, 1024)], 1.3),
    Pair("windows", "layer", "bare", [(1, 56, 56, 144), (3, 3, 1, 144), (144,)], 1.3),
    Pair("depthwise", "two_loops", "written_out", [(58, 58, 144), (3, 3, 144)], 1.1),
]


def tune(pair: Pair, hone: Path, threads: int, budget: str, out: Path) -> None:
    shutil.rmtree(out, ignore_errors=True)
    selection = ["--kernel", pair.kernel, "--kernel", pair.baseline]
    settings = ["--threads", str(threads), "--budget", budget, "--out", str(out)]
    subprocess.run([hone, "autotune", HERE / pair.folder, *selection, *settings], stdout=sys.stderr, check=True)


def random_inputs(shapes: list[Shape]) -> list[Array]:
    inputs = [aligned(shape) for shape in shapes]
    for seed, array in enumerate(inputs):
        array[...] = np.random.default_rng(seed).uniform(-1, 1, array.shape)
    return inputs


def report(pair: Pair, threads: int, out: Path) -> bool:
    kernels = runpy.run_path(str(next(out.glob("cpu-*/kernels.py"))))
    own = random_inputs(pair.inputs)
    others = own if pair.baseline_inputs is None else random_inputs(pair.baseline_inputs)
    baseline, kernel = (
        functools.partial(kernels[name], *inputs, out=aligned(kernels[name](*inputs).shape))
        for name, inputs in ((pair.baseline, [*pair.integers, *others]), (pair.kernel, [*pair.integers, *own]))
    )
    times = time_both(baseline, [kernel], PAUSE_SECONDS if threads > 1 else 0)
    print(
        f"| {pair.folder}: {pair.kernel} | {times['peer_seconds'] * 1e6:,.1f} "
        f"| {pair.baseline} | {times['hone_seconds'] * 1e6:,.1f} "
        f"| {times['ratio']:.2f}{' (disturbed)' if times['disturbed'] else ''} | {pair.max_ratio} |"
    )
    return times["ratio"] <= pair.max_ratio and not times["disturbed"]


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/models/ratios", description=__doc__)
    parser.add_argument("state", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--budget", default="30s", help="tuning time for each pair (default %(default)s)")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--only", default="", metavar="TEXT", help="only the pairs whose folder holds this")
    parser.add_argument("--tuned", action="store_true", help="time the last run's libraries again")
    parser.add_argument("--hone", type=Path, default=HERE.parents[1] / "hone", help="the Hone to measure")
    options = parser.parse_args()
    outs = [
        (pair, options.state / f"{pair.folder}-{pair.kernel}-{options.threads}")
        for pair in PAIRS
        if options.only in pair.folder
    ]
    if not outs:
        parser.error(f"no pair's folder holds {options.only!r}")
    if not options.tuned:
        for pair, out in outs:
            tune(pair, options.hone, options.threads, options.budget, out)
    print("| Kernel | µs | Baseline | µs | Ratio | At most |")
    print("|---|--:|---|--:|--:|--:|")
    met = [report(pair, options.threads, out) for pair, out in outs]
    sys.exit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
