"""Time every feature through each interface, beside its fastest peer, as a Markdown table."""

import argparse
import ctypes
import gc
import re
import sys
import warnings
from contextlib import ExitStack
from functools import partial

import dask
import dask.array as da
import numpy as np
import psutil
from distributed import Client, LocalCluster
from races import GROUPS, Race
from timing import best_times, peaks, resident

_CHUNKS = 8


def run(race: Race, interfaces: list[str], cluster: LocalCluster) -> None:
    rivals = race.peers or {}
    with ExitStack() as stack:
        calls = [prepare(race, interface, cluster, stack) for interface in interfaces]
        megabytes = [added_memory(call) for call in calls]
        seconds = best_times(*calls, *rivals.values())
    fastest = min(zip(seconds[len(calls) :], rivals, strict=True), default=None)
    for interface, own, memory in zip(interfaces, seconds, megabytes, strict=False):
        beside = [""] * 3
        if fastest:
            beside = [fastest[1], f"{fastest[0]:.3g}", speed_up(fastest[0] / own)]
        cells = race.job, race.input, interface, f"{own:.3g}", f"{memory:.0f}", *beside
        print("|", " | ".join(cells), "|", flush=True)


def speed_up(ratio: float) -> str:
    return f"{ratio:.0f}x" if ratio >= 10 else f"{ratio:.2g}x"


def prepare(race: Race, interface: str, cluster: LocalCluster, stack: ExitStack):
    """Our side of a race, with its arrays in the place where the interface has them."""
    arrays, scheduler = race.arrays, "threads"
    if interface == "cluster":
        scheduler = stack.enter_context(Client(cluster, set_as_default=False))
    if interface in ("threads", "cluster"):
        chunked = [
            da.from_array(a, (-(-a.shape[0] // _CHUNKS), *a.shape[1:]), False) for a in arrays
        ]
        arrays = dask.persist(*chunked, scheduler="threads")
    if interface == "cluster":
        arrays = scheduler.persist(list(arrays))  # They arrive during the first, untimed call.
    return partial(on_scheduler, scheduler, race.ours, *arrays)


def on_scheduler(scheduler, function, *arguments):
    with dask.config.set(scheduler=scheduler):
        function(*arguments)


def added_memory(call) -> float:
    """The most MB that a first call adds to this process and its children."""
    gc.collect()
    if sys.platform == "linux":
        ctypes.CDLL(None).malloc_trim(0)
    own = psutil.Process()
    total = lambda: [sum(resident(own, *own.children(recursive=True)))]  # noqa: E731
    [before] = total()
    with peaks(total, 0.01) as highest:
        call()
    return (highest[0] - before) / 1e6


def print_limits() -> None:
    A, B = np.random.default_rng(0).random((2, 3000, 3000))
    halves = [dask.delayed(np.ones(2**26).max)() for _ in range(dask.system.CPU_COUNT)]
    multiply, read = best_times(lambda: A @ B, lambda: dask.compute(*halves))
    print(f"This machine multiplies at {2 * 3000**3 / multiply / 1e9:.0f} GFLOP/s,", end=" ")
    print(f"and reads memory at {len(halves) * 2**29 / read / 1e9:.0f} GB/s.\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", help=f"of {', '.join(GROUPS)}; default all")
    parser.add_argument("--only", default="", help="a pattern for 'job, input, interface'")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    print_limits()
    print(
        "| job | input | interface | seconds | added MB | fastest peer | its seconds | speed-up |"
    )
    print("|---|---|---|--:|--:|---|--:|--:|")
    quiet = {"dashboard_address": None, "silence_logs": 50}
    with LocalCluster(threads_per_worker=1, **quiet) as cluster:
        for race in (race for name in options.groups or GROUPS for race in GROUPS[name]()):
            name = f"{race.job}, {race.input}"
            if wanted := [
                each for each in race.interfaces if re.search(options.only, f"{name}, {each}")
            ]:
                run(race, wanted, cluster)


if __name__ == "__main__":
    main()
