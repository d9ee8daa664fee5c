"""Timing side by side."""

import time
from collections.abc import Callable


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
