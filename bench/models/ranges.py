"""Tunes the example encoder once for a range of lengths, checks it at each, and times it against exact shapes.

The exact shapes are lengths that the range's tuning never timed. Also times the dispatch, and a decode step at two live
lengths. Exits 1 on a wrong result, a missed target or a disturbed timing. For a quick run, try
--longest 32 --layers 1 --lengths 2 --capacity 0 --profile quick.
"""

import argparse
import ctypes
import functools
import json
import random
import runpy
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from encoder import Sizes, Tensor, draw_inputs, encode, shortened
from peer_numpy import Run
from time_peer import PAUSE_SECONDS, aligned, time_both

HERE = Path(__file__).parent
MAX_MEAN_RATIO = 1.10
MAX_RATIO = 1.25
MAX_TUNING_RATIO = 4
MAX_ERROR = 5e-5
"""Results are about 1, and f32 leaves errors of a few 1e-6 in them."""
SHORT_LIVE_LENGTH = 16


class Tuner:
    """Each shape has an output folder of its own, so that none starts from another's results."""

    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options

    def folder(self, kernel: str, shape: dict[str, Any]) -> Path:
        return Path(self.options.state, "-".join(map(str, [kernel, *shape.values(), self.options.threads])))

    def tune(self, kernel: str, shape: dict[str, Any], *effort: str) -> tuple[Path, float]:
        """Returns the library's folder, and the seconds from the command to its exit."""
        out = self.folder(kernel, shape)
        record = out / "seconds.txt"
        if not (self.options.tuned and record.exists()):
            shutil.rmtree(out, ignore_errors=True)
            selection = ["--kernel", kernel, "--shape", ",".join(f"{name}={size}" for name, size in shape.items())]
            settings = ["--threads", str(self.options.threads), "--out", str(out), *effort]
            start = time.perf_counter()
            command = [self.options.hone, "autotune", HERE.parents[1] / "kernels/models", *selection, *settings]
            subprocess.run(command, stdout=sys.stderr, check=True)
            record.write_text(str(time.perf_counter() - start))
        return next(out.glob("cpu-*")), float(record.read_text())

    def report(self, library: Path) -> dict[str, Any]:
        command = [self.options.hone, "report", "--json", "--db", library.parent / "results.db"]
        return dict(json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout))


def exported(library: Path, kernel: str, integers: Iterable[int], buffers: list[Tensor]) -> Run:
    """The C function, without the microseconds that kernels.py takes. The caller keeps the buffers alive."""
    function = ctypes.CDLL(str(library / "libkernels.so"))[f"hone_{kernel}"]
    addresses = [ctypes.c_void_p(buffer.ctypes.data) for buffer in buffers]
    run = functools.partial(function, *map(ctypes.c_int64, integers), *addresses)
    if status := run():
        sys.exit(f"{library}: hone_{kernel} returned {status}")
    return run


def check_every_length(library: Path, sizes: Sizes, inputs: list[Tensor]) -> bool:
    encoder = runpy.run_path(str(library / "kernels.py"))["encoder"]
    errors = {}
    for length in range(1, sizes.T + 1):
        own = shortened(inputs, length)
        padded = np.full((length + 2, sizes.D), np.nan, np.float32)
        error = np.abs(encoder(*own, out=padded[1:-1]) - encode(own, sizes.H)).max()
        errors[length] = error if np.isnan(padded[[0, -1]]).all() else np.inf
    wrong = [length for length, error in errors.items() if not error <= MAX_ERROR]
    print(
        f"Right at {sizes.T - len(wrong)} of {sizes.T} lengths, against NumPy in f64. "
        f"The largest error is {np.max(list(errors.values())):.1e} (at most {MAX_ERROR})."
        + (f" Wrong at {wrong}." if wrong else "")
    )
    return not wrong


def sample_lengths(report: dict[str, Any], count: int, seed: int) -> list[int]:
    """Up to half of `count` are the first untimed lengths past the variants' edges, and the rest cut the range evenly.

    Even cuts miss the short lengths, where schedules differ most. So it adds the last untimed length before each edge,
    and one between each two powers of two that have none.
    """
    (ranged,) = report["ranges"]
    timed = {point["shape"]["T"] for variant in ranged["variants"] for point in variant["times"]}
    timed |= {search["timed_at"]["T"] for search in report["anchors"]}
    untimed = [length for length in range(1, ranged["shape"]["T"]["max"] + 1) if length not in timed]
    edges = [size if isinstance(size := each["shape"]["T"], int) else size["min"] for each in ranged["variants"]]
    print(f"The variants start at T = {edges}. Tuning timed T = {sorted(timed)}.")
    draw = random.Random(seed)
    past = sorted({next(each for each in untimed if each >= edge) for edge in edges if 1 < edge <= untimed[-1]})
    chosen = draw.sample(past, min(len(past), count // 2))
    rest = [length for length in untimed if length not in chosen]
    shares = min(count - len(chosen), len(rest))
    chosen += [
        draw.choice(rest[index * len(rest) // shares : (index + 1) * len(rest) // shares]) for index in range(shares)
    ]
    chosen += [max(each for each in untimed if each < edge) for edge in edges if edge > untimed[0]]
    for bits in sorted({each.bit_length() for each in untimed} - {each.bit_length() for each in chosen}):
        chosen.append(draw.choice([each for each in untimed if each.bit_length() == bits]))
    return sorted(set(chosen))


def compare(
    ranged: Path, exact: dict[int, tuple[Path, float]], sizes: Sizes, inputs: list[Tensor], pause: float
) -> bool:
    print("\n| T | Range, µs | Exact, µs | Ratio | Tuning the exact shape, s |\n|--:|--:|--:|--:|--:|")
    ratios, disturbed = [], False
    for length, (library, seconds) in exact.items():
        buffers = [*shortened(inputs, length), aligned((length, sizes.D))]
        own, other = (exported(each, "encoder", sizes._replace(T=length), buffers) for each in (library, ranged))
        times = time_both(own, [other], pause)
        ratios.append(times["ratio"])
        disturbed |= bool(times["disturbed"])
        print(
            f"| {length} | {times['peer_seconds'] * 1e6:,.0f} | {times['hone_seconds'] * 1e6:,.0f} "
            f"| {times['ratio']:.2f}{' (disturbed)' if times['disturbed'] else ''} | {seconds:.0f} |"
        )
    mean, worst = statistics.mean(ratios), max(ratios)
    print(
        f"\nThe mean ratio is {mean:.3f} (at most {MAX_MEAN_RATIO}), and the worst {worst:.3f} (at most {MAX_RATIO})."
    )
    return mean <= MAX_MEAN_RATIO and worst <= MAX_RATIO and not disturbed


def compare_tuning(seconds: float, exact: dict[int, tuple[Path, float]]) -> bool:
    each = [own for _, own in exact.values()]
    ratio = seconds / statistics.mean(each)
    print(
        f"Tuning the range took {seconds:.0f} s, which is {ratio:.2f} times the mean for T = {list(exact)} "
        f"(at most {MAX_TUNING_RATIO}), {seconds / max(each):.2f} times the longest "
        f"and {seconds / min(each):.2f} times the shortest."
    )
    return ratio <= MAX_TUNING_RATIO


def time_dispatch(library: Path) -> None:
    program = library.parent / "dispatch"
    linking = [f"-I{library}", f"-L{library}", "-lkernels", f"-Wl,-rpath,{library.absolute()}"]
    subprocess.run(["gcc", "-O2", HERE / "dispatch.c", *linking, "-o", program], check=True)
    lines = subprocess.run([program], stdout=subprocess.PIPE, text=True, check=True).stdout.splitlines()
    for lengths, (found, checked) in zip(["one length", "random lengths"], map(str.split, lines), strict=True):
        print(f"At {lengths}, dispatch takes {found} ns, or {checked} ns with the checks of all 14 buffers.")


def time_decode(tuner: Tuner, capacity: int, pause: float) -> None:
    """Only how the time grows matters here, so there is no search to speak of."""
    layers, width, heads, shared, hidden, words = 2, 512, 8, 2, 1536, 4096
    fixed = {"L": layers, "D": width, "H": heads, "KV": shared, "F": hidden, "V": words, "S": capacity}
    library, _ = tuner.tune(
        "decode", {**fixed, "T": f"1-{capacity}"}, "--profile", "quick", "--trials", "1", "--no-roofline"
    )
    draw, head = np.random.default_rng(0), width // heads
    shapes = [(layers, capacity, shared, head)] * 2 + [(words, width)] + [(capacity, head // 2)] * 2
    buffers: list[Tensor] = [draw.random(shape, np.float32) for shape in [*shapes, (2 * layers + 1, width)]]
    stacked = [(width + 2 * shared * head, width), (width, width), (2 * hidden, width), (width, hidden)]
    for rows, columns in [(layers * rows, columns) for rows, columns in stacked] + [(words, width)]:
        buffers.append(draw.integers(0, 256, (rows, columns // 2), np.uint8))
        buffers.append(np.full((rows, columns // 32), 0.01, np.float32))
    buffers += [np.zeros(1, np.int64), aligned((words,))]
    token = 1
    short, long = (
        exported(library, "decode", [*fixed.values(), live, token], buffers) for live in (SHORT_LIVE_LENGTH, capacity)
    )
    times = time_both(short, [long], pause)
    print(
        f"A decode step with room for {capacity} positions takes {times['hone_seconds'] * 1e6:,.0f} µs with "
        f"{SHORT_LIVE_LENGTH} of them live, and {times['peer_seconds'] * 1e6:,.0f} µs with all."
    )


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/models/ranges", description=__doc__)
    parser.add_argument("state", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--longest", type=int, default=256, metavar="T", help="the range's end (default %(default)s)")
    parser.add_argument("--layers", type=int, default=2, metavar="L", help="(default %(default)s)")
    parser.add_argument("--lengths", type=int, default=8, metavar="N", help="at least (default %(default)s)")
    parser.add_argument(
        "--capacity", type=int, default=2048, metavar="S", help="of the decode step's cache; 0 skips it"
    )
    parser.add_argument("--profile", help="for the range and the exact shapes alike (default: Hone's own settings)")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--seed", type=int, default=0, help="for the lengths and the inputs")
    parser.add_argument("--tuned", action="store_true", help="reuse what earlier runs have tuned, and their times")
    parser.add_argument("--hone", type=Path, default=HERE.parents[1] / "hone", help="the Hone to measure")
    options = parser.parse_args()
    if options.longest < 32 or options.lengths < 1 or options.layers < 1 or 0 != options.capacity < 32:
        parser.error("--longest and --capacity must be at least 32, and --lengths and --layers at least 1")
    return options


def main() -> None:
    options = parse_options()
    tuner, pause = Tuner(options), PAUSE_SECONDS if options.threads > 1 else 0
    effort = ["--profile", options.profile] if options.profile else []
    sizes = Sizes(L=options.layers, T=options.longest, D=384, H=12, F=1536, V=4096)
    inputs = draw_inputs(sizes, options.seed)
    # The first command may build Hone.
    subprocess.run([options.hone, "--version"], stdout=subprocess.DEVNULL, check=True)
    ranged, seconds = tuner.tune("encoder", {**sizes._asdict(), "T": f"1-{sizes.T}"}, *effort)
    met = [check_every_length(ranged, sizes, inputs)]
    lengths = sample_lengths(tuner.report(ranged), options.lengths, options.seed)
    exact = {length: tuner.tune("encoder", sizes._replace(T=length)._asdict(), *effort) for length in lengths}
    met += [compare(ranged, exact, sizes, inputs, pause), compare_tuning(seconds, exact)]
    time_dispatch(ranged)
    if options.capacity:
        time_decode(tuner, options.capacity, pause)
    sys.exit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
