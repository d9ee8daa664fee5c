"""Timing side by side, and watching memory."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import psutil


def best_times(*contenders: Callable[[], object], rounds: int = 5, patience: float = 4) -> list:
    """The least seconds that each takes. They alternate, so that a noisy spell hits them all.

    One that has had `patience` seconds gets no further round.
    """
    times = [[] for _ in contenders]
    for _ in range(rounds):
        for own, contender in zip(times, contenders, strict=True):
            if sum(own) < patience:
                start = time.perf_counter()
                contender()
                own.append(time.perf_counter() - start)
    return [min(own) for own in times]


@contextmanager
def peaks(measure: Callable[[], list[int]], interval: float) -> Iterator[list[int]]:
    """The highest that each of some figures gets while the context is open."""
    highest, done = measure(), threading.Event()

    def sample():
        while not done.wait(interval):
            with suppress(psutil.Error):
                highest[:] = map(max, highest, measure())

    threading.Thread(target=sample, daemon=True).start()
    try:
        yield highest
    finally:
        done.set()


def resident(*processes: psutil.Process) -> list[int]:
    return [process.memory_info().rss for process in processes]
