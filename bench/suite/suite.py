"""Tunes the speed suite, and times it against NumPy and PyTorch. Exits 1 on a missed target or a disturbed timing."""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from cases import Case, all_cases

HERE = Path(__file__).parent
MIN_MEAN = 1.4
MIN_RATIO = 0.95
LARGE_MATMUL = Case("gemm", {"M": 1024, "N": 1024, "K": 1024})
"""This one must be no slower than the peers."""


@dataclass(frozen=True)
class Outcome:
    case: str
    peer: str
    hone_seconds: float
    peer_seconds: float
    ratio: float
    disturbed: bool


def tune(cases: list[Case], threads: int, budget: str, out: Path) -> None:
    for case in cases:
        selection = ["--kernel", case.kernel, "--shape", case.shape_text()]
        settings = ["--threads", str(threads), "--budget", budget, "--out", str(out)]
        subprocess.run(
            [HERE.parents[1] / "hone", "autotune", HERE, *selection, *settings], stdout=sys.stderr, check=True
        )


def output(command: list[str | Path], threads: int) -> str:
    limits = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], str(threads))
    # These would hold a peer to an older CPU's kernels.
    handicaps = {"OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "MKL_ENABLE_INSTRUCTIONS", "MKL_CBWR"}
    handicaps |= {"ATEN_CPU_CAPABILITY", "ONEDNN_MAX_CPU_ISA", "DNNL_MAX_CPU_ISA", "NPY_DISABLE_CPU_FEATURES"}
    environment = {name: value for name, value in os.environ.items() if name not in handicaps} | limits
    return subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, check=True).stdout


def compare(cases: list[Case], threads: int, library: Path, peers: Path) -> list[Outcome]:
    return [
        Outcome(**json.loads(line))
        for peer in ("numpy", "torch")
        for line in output(
            [peers / peer / "bin/python", HERE / "time_peer.py", peer, library, str(threads), *map(str, cases)], threads
        ).splitlines()
    ]


def report(cases: list[Case], threads: int, outcomes: list[Outcome], roofline: Path) -> bool:
    print(
        f"\n| Case, on {threads} thread{'s' * (threads > 1)} | Hone µs | Of roofline | Faster peer | Its µs | Ratio |"
    )
    print("|---|--:|--:|---|--:|--:|")
    ratios: dict[str, float] = {}
    for case in cases:
        results = [outcome for outcome in outcomes if outcome.case == str(case)]
        worst = min(results, key=lambda each: each.ratio)
        tensors = case.tensors()
        least = float(output([roofline, str(tensors.flops), str(tensors.size_in_bytes())], threads))
        disturbed = " (disturbed)" if any(each.disturbed for each in results) else ""
        print(
            f"| {case} | {worst.hone_seconds * 1e6:,.1f} | {least / worst.hone_seconds:.0%} | {worst.peer} "
            f"| {worst.peer_seconds * 1e6:,.1f} | {worst.ratio:.2f}{disturbed} |"
        )
        ratios[str(case)] = worst.ratio
    mean = statistics.geometric_mean(ratios.values())
    print(f"| Geometric mean | | | | | {mean:.2f} |", flush=True)
    return (
        mean >= MIN_MEAN
        and all(ratios[str(case)] >= (1 if case == LARGE_MATMUL else MIN_RATIO) for case in cases)
        and not any(outcome.disturbed for outcome in outcomes)
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/suite/run", description=__doc__)
    parser.add_argument("state", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--budget", default="60s", help="tuning time for each case (default %(default)s)")
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--only", default="", metavar="TEXT", help="only the cases whose name holds this")
    parser.add_argument("--tuned", action="store_true", help="time the last run's libraries again")
    options = parser.parse_args()
    assert LARGE_MATMUL in all_cases()
    cases = [case for case in all_cases() if options.only in str(case)]
    if not cases:
        parser.error(f"no case's name holds {options.only!r}")
    met = True
    for threads in options.threads:
        out = options.state / f"tuned{threads}"
        if not options.tuned:
            shutil.rmtree(out, ignore_errors=True)
            tune(cases, threads, options.budget, out)
        outcomes = compare(cases, threads, next(out.glob("cpu-*/libkernels.so")), options.state)
        met &= report(cases, threads, outcomes, options.state / "roofline")
    sys.exit(0 if met else 1)


if __name__ == "__main__":
    main()
