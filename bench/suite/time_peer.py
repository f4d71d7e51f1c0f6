"""Times an exported library against one peer in the peer's process: time_peer.py PEER LIBRARY THREADS CASE...

Prints a line of JSON for each case that the peer can compute.
"""

import ctypes
import functools
import importlib
import json
import math
import statistics
import sys
import time

import numpy as np
from cases import Case, Shape, all_cases
from peer_numpy import Array, Run

ROUNDS = 9
BLOCK_SECONDS = 0.1
PAUSE_SECONDS = 0.4
"""Long enough for one side's threads to stop spinning before the other's start."""
MAX_SLOWDOWN = 1.25
"""A side that is this much slower when they alternate than alone was disturbed."""
ATTEMPTS = 3


def aligned(shape: Shape) -> Array:
    """On a cache line, as PyTorch's own tensors are."""
    count = math.prod(shape)
    memory = np.zeros(count + 16, np.float32)
    start = -memory.ctypes.data % 64 // 4
    return memory[start : start + count].reshape(shape)


def seconds_per_call(run: Run, pause: float) -> float:
    """The median over a block of calls, which are timed in batches of about 0.2 ms."""
    time.sleep(pause)
    run()
    start = time.perf_counter()
    run()
    batch = range(max(1, int(2e-4 / (time.perf_counter() - start))))
    samples: list[float] = []
    while len(samples) < 5 or time.perf_counter() < start + BLOCK_SECONDS:
        before = time.perf_counter()
        for _ in batch:
            run()
        samples.append((time.perf_counter() - before) / len(batch))
    return statistics.median(samples)


def exported(library: ctypes.CDLL, case: Case, buffers: list[Array]) -> Run:
    sizes = [ctypes.c_int64(size) for size in case.shape.values()]
    pointers = [ctypes.c_void_p(buffer.ctypes.data) for buffer in buffers]
    run = functools.partial(library[f"hone_{case.kernel}"], *sizes, *pointers)
    if status := run():
        sys.exit(f"{case}: the library returned {status}")
    return run


def time_both(hone: Run, ways: list[Run], pause: float) -> dict[str, float]:
    """Against the fastest of the ways. Whether it is repeated depends on the disturbance alone, never on the ratio."""
    for _ in range(ATTEMPTS):
        hone_alone = min(seconds_per_call(hone, first) for first in (pause, 0, 0))
        alone = {way: min(seconds_per_call(way, first) for first in (pause, 0, 0)) for way in ways}
        fastest = min(ways, key=alone.__getitem__)
        rounds = [(seconds_per_call(hone, pause), seconds_per_call(fastest, pause)) for _ in range(ROUNDS)]
        ours, theirs = (statistics.median(side) for side in zip(*rounds, strict=True))
        disturbed = max(ours / hone_alone, theirs / alone[fastest]) > MAX_SLOWDOWN
        if not disturbed:
            break
    ratio = statistics.median(other / own for own, other in rounds)
    return {"hone_seconds": ours, "peer_seconds": theirs, "ratio": ratio, "disturbed": disturbed}


def main(peer_name: str, path: str, threads: str, *names: str) -> None:
    peer = importlib.import_module(f"peer_{peer_name}")
    library = ctypes.CDLL(path)
    pause = PAUSE_SECONDS if int(threads) > 1 else 0
    for case in (case for case in all_cases() if str(case) in names):
        tensors = case.tensors()
        inputs = [aligned(shape) for shape in tensors.inputs]
        for seed, array in enumerate(inputs):
            array[...] = np.random.default_rng(seed).uniform(-1, 1, array.shape)
        ways: list[Run] = peer.ways(case, inputs, aligned(tensors.result))
        if not ways:
            continue
        result = aligned(tensors.result)
        hone = exported(library, case, [*inputs, result])
        for way in ways:
            expected = np.asarray(way())
            np.testing.assert_allclose(result, expected, rtol=0, atol=1e-5 * np.abs(expected).max(), err_msg=str(case))
        outcome = {"case": str(case), "peer": peer.version(), **time_both(hone, ways, pause)}
        print(json.dumps(outcome), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
