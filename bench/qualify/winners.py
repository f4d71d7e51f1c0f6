"""Times kernels beside PyTorch. Takes the kind of device, and `KERNEL SHAPE@winner@FOLDER` or `@default@` for each."""

import sys
from pathlib import Path

import comparison
from cases import Case

device = sys.argv[1]
print(comparison.machine(device), flush=True)
for argument in sys.argv[2:]:
    name, which, folder = argument.split("@", 2)
    kernel, shape = name.split()
    case = Case(kernel, {key: int(size) for key, size in (pair.split("=") for pair in shape.split(","))})
    outcome = comparison.measure(case, comparison.load(Path(folder)), device)
    target = comparison.target(case) if device == "cuda" else 0
    peers = ", ".join(f"{peer} {seconds * 1e6:,.1f} us" for peer, seconds in outcome.peer_seconds.items())
    print(
        f"verdict {'passed' if outcome.ratio >= target else 'missed'} "
        f"{outcome.ratio:.2f} of the fastest peer{f' (target {target})' if target else ''}: "
        f"Hone's {which} {outcome.hone_seconds * 1e6:,.1f} us, {comparison.rate(case, outcome)}; {peers}{outcome.note}",
        flush=True,
    )
