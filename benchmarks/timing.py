"""Timing side by side."""

import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress

import psutil


def best_times(*contenders: Callable[[], object], rounds: int = 5) -> list[float]:
    """The least seconds that each takes. They alternate, so that a noisy spell hits them all."""
    times = [[] for _ in contenders]
    for _ in range(rounds):
        for own, contender in zip(times, contenders, strict=True):
            start = time.perf_counter()
            contender()
            own.append(time.perf_counter() - start)
    return [min(own) for own in times]


def race(
    job: str, ours: Callable[[], object], peer: str, theirs: Callable[[], object], rounds: int = 5
) -> None:
    """Print one row of a Markdown table: job, seconds, peer, its seconds, speed-up."""
    own, other = best_times(ours, theirs, rounds=rounds)
    print(f"| {job} | {own:.3f} | {peer} | {other:.3f} | {other / own:.1f}x |", flush=True)


def run_command(*arguments: object) -> tuple[float, float]:
    """The seconds that a dask-mlfs command takes from a cold start, and its peak memory in MB."""
    start = time.perf_counter()
    command = [sys.executable, "-m", "dask_mlfs", *map(str, arguments)]
    peak = 0
    with psutil.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, process.memory_info().rss)
            time.sleep(0.01)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return time.perf_counter() - start, peak / 1e6
