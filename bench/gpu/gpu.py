"""Tunes for this machine's NVIDIA GPU, and times the library against PyTorch. Exits 1 on a missed target."""

import argparse
import importlib.util
import subprocess
import sys
from pathlib import Path
from typing import NoReturn

from cases import Case, all_cases

HERE = Path(__file__).parent
ROOT = HERE.parents[1]


def fail(problem: str, hint: str) -> NoReturn:
    print(f"error: {problem}\n  {hint}", file=sys.stderr)
    sys.exit(3)


def require_gpu() -> None:
    if importlib.util.find_spec("torch") is None:
        fail(f"{sys.executable} has no PyTorch", "Set PYTHON to an interpreter that has a CUDA build of it.")
    import torch

    if not torch.cuda.is_available():
        fail(
            f"PyTorch {torch.__version__} finds no CUDA GPU",
            "Run this on a machine with one. The targets are an H100's.",
        )


def tune(cases: list[Case], seconds: int, out: Path) -> Path:
    """Returns the library's folder. A shape with no winner is left for the table to report."""
    kernels = [word for kernel in dict.fromkeys(case.kernel for case in cases) for word in ("--kernel", kernel)]
    settings = ["--target", "cuda", "--budget", f"{seconds}s", "--no-roofline", "--out", str(out)]
    status = subprocess.run([ROOT / "hone", "autotune", HERE, *kernels, *settings], stdout=sys.stderr).returncode
    libraries = list(out.glob("*/kernels.py"))
    if status > 1 or not libraries:
        fail("tuning gave no library", "Without Java and LLVM, tune from a bundle and pass --library.")
    if len(libraries) > 1:
        fail(f"{out} has the libraries of several devices", "Choose one with --library, or pass another --out.")
    return libraries[0].parent


def report(cases: list[Case], library: Path) -> bool:
    # It imports PyTorch, whose absence has its own message.
    import comparison

    kernels = comparison.load(library)
    print(f"{comparison.machine('cuda')}\n\n| Case | Hone µs | Peers' µs | Rate | Ratio | Target | |")
    print("|---|--:|--:|--:|--:|--:|---|")
    met = True
    for case in cases:
        target = comparison.target(case)
        try:
            outcome = comparison.measure(case, kernels, "cuda")
        except comparison.CannotCompareError as error:
            print(f"| {case} | | | | | {target} | {error} |", flush=True)
            met = False
            continue
        peers = ", ".join(f"{peer} {seconds * 1e6:,.1f}" for peer, seconds in outcome.peer_seconds.items())
        print(
            f"| {case} | {outcome.hone_seconds * 1e6:,.1f} | {peers}{outcome.note} | {comparison.rate(case, outcome)} "
            f"| {outcome.ratio:.2f} | {target} | {'met' if outcome.ratio >= target else 'missed'} |",
            flush=True,
        )
        met &= outcome.ratio >= target
    return met


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/gpu/run", description=__doc__)
    parser.add_argument("--seconds", type=int, default=300, help="the budget for all tuning (default %(default)s)")
    parser.add_argument("--only", default="", metavar="TEXT", help="only the cases whose name holds this")
    parser.add_argument("--out", type=Path, default=ROOT / ".hone/gpu", help="where tuning keeps its results")
    parser.add_argument(
        "--library", type=Path, metavar="DIR", help="time this device's folder of an export, and do not tune"
    )
    options = parser.parse_args()
    cases = [case for case in all_cases(HERE) if options.only in str(case)]
    if not cases:
        parser.error(f"no case's name holds {options.only!r}")
    if options.library and not (options.library / "kernels.py").is_file():
        parser.error(f"{options.library} has no kernels.py; name the folder of one device")
    require_gpu()
    sys.exit(0 if report(cases, options.library or tune(cases, options.seconds, options.out)) else 1)


if __name__ == "__main__":
    main()
