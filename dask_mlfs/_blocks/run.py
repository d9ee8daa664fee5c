"""Running graphs on whichever scheduler is ambient, and what that scheduler can hold."""

import os
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import dask
import dask.local
import dask.threaded
import scipy.linalg  # noqa: F401  Loads its own BLAS, so that the limit below finds it.
from dask.system import CPU_COUNT
from dask.typing import Key
from dask.utils import format_bytes
from threadpoolctl import ThreadpoolController

from dask_mlfs._blocks import progress
from dask_mlfs._blocks.graph import Lazy, evaluate, graph_of, share
from dask_mlfs._blocks.internals import (
    client_of_scheduler,
    local_scheduler,
    memory_limit,
    unmanaged_memory,
)
from dask_mlfs._blocks.packages import require_packages

_PLANNED_SHARE = 0.45
"""The tasks that are planned for a `Capacity` take up to this much of its memory."""
_PAUSING_SHARE = 0.8
"""Dask pauses a worker at this much of its limit."""


class Capacity(NamedTuple):
    """How many tasks run at once, and how many bytes each may count on."""

    threads: int
    memory: int
    workers: int = 1
    """The processes among which the threads are spread."""


class Stored(NamedTuple):
    """The size of a result on a cluster, and a worker that holds it."""

    nbytes: int = 0
    worker: str = ""


class _OneBlasThread:
    """Dask's threads each call BLAS, which would start as many again. The limit is per process."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._libraries = ThreadpoolController().select(user_api="blas")

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._limit = self._libraries.limit(limits=1)
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._limit.restore_original_limits()


_one_blas_thread = _OneBlasThread()
_submitting = ContextVar("submitting", default=False)
_unscheduled = ContextVar("unscheduled", default=False)


@contextmanager
def unscheduled(is_small: bool) -> Iterator[None]:
    """Run work that `is_small` in this thread, where it ends before a scheduler could start it.

    Every input must be small, since only `call` and `share` run this way, and no Dask graph does.
    The innermost use decides.
    """
    token = _unscheduled.set(is_small)
    try:
        yield
    finally:
        _unscheduled.reset(token)


def compute(values: Sequence[Lazy], title: str, here: bool = False) -> list[Any]:
    """Compute `values` together, so that they share their reads. `title` names the progress bar.

    `here` keeps work on large arrays that this process holds off a cluster.
    """
    if _unscheduled.get():
        with unscheduled(False):  # A user's scorer may have large work of its own.
            return evaluate(values, {})
    client = ambient_client()
    if client and not here:
        return client.gather(_submit(client, values, title))
    get = dask.threaded.get if client else _local_scheduler()
    with _one_blas_thread, progress.track_local(title):
        return list(get(graph_of(values), [value.key for value in values]))


def persist(values: Sequence[Lazy], title: str) -> list[Lazy]:
    """Like `compute`, but on a cluster the results stay with the workers."""
    client = ambient_client()
    if not client:
        return [share(result) for result in compute(values, title)]
    futures = _submit(client, values, title)
    for future in futures:
        future.exception()  # It waits, and unlike distributed.wait needs no default client.
        if future.status != "finished":
            future.result()
    return [Lazy(future.key, {future.key: future}) for future in futures]


def persist_groups(groups: Sequence[Sequence[Lazy]], title: str) -> list[list[Lazy]]:
    """`persist` several lists together."""
    persisted = iter(persist([value for group in groups for value in group], title))
    return [list(islice(persisted, len(group))) for group in groups]


def capacity(here: bool = False) -> Capacity:
    """The threads of the ambient scheduler, and the memory of the one that has least."""
    if not here and (client := ambient_client()):
        workers = client.scheduler_info(n_workers=-1)["workers"]
        if workers:
            usable = _usable_memory(client, workers)
            memory = min(usable[name] // each["nthreads"] for name, each in workers.items())
            threads = sum(each["nthreads"] for each in workers.values())
            return Capacity(threads, memory, len(workers))
    threads = 1 if _unscheduled.get() else dask.config.get("num_workers", None) or CPU_COUNT
    return Capacity(threads, memory_limit() // threads)


def require_memory(nbytes: float, what: str, advice: str, on_workers: bool = False) -> None:
    """Refuse early what this process, or else each worker too, would have to hold and cannot."""
    limits = {"this process has": memory_limit()}
    if on_workers and ambient_client():
        limits["a worker's thread has"] = capacity().memory
    for holder, limit in limits.items():
        if nbytes > limit:
            needed, held = format_bytes(int(nbytes)), format_bytes(limit)
            raise MemoryError(f"{what} need {needed}, and {holder} {held}. {advice}")


def ambient_client() -> Any:
    """The client of the ambient scheduler, if that has workers of its own."""
    return None if _unscheduled.get() or _is_in_task() else client_of_scheduler()


def is_submitting() -> bool:
    """Whether this thread is sending a graph from `compute` or `persist` to a cluster."""
    return _submitting.get()


def workers_see(path: Path) -> bool:
    """Whether every worker may write to a folder that exists here."""
    client = ambient_client()
    return not client or all(client.run(os.access, str(path), os.W_OK).values())


def locate(futures: Sequence[Any]) -> dict[Key, Stored]:
    """Each of `futures` that is finished, by its key."""
    client = ambient_client()
    if not (futures and client):
        return {}
    workers = {key: min(each) for key, each in client.who_has(futures).items() if each}
    sizes = client.nbytes(list(workers), summary=False)
    return {key: Stored(sizes[key], worker) for key, worker in workers.items()}


def _usable_memory(client: Any, workers: dict[str, Any]) -> dict[str, int]:
    """Each one's limit, or less if its libraries and their caches leave a plan too little."""
    limits = {name: each["memory_limit"] or memory_limit() for name, each in workers.items()}

    def usable(name: str, unmanaged: int) -> int:
        free = _PAUSING_SHARE * limits[name] - unmanaged
        return int(min(max(free / _PLANNED_SHARE, limits[name] / 3), limits[name]))

    metrics = {name: each["metrics"] for name, each in workers.items()}
    found = {name: usable(name, m["memory"] - m["managed_bytes"]) for name, m in metrics.items()}
    # The last heartbeat may be from the midst of a pass, and a plan for less memory reads more.
    if short := [name for name in workers if found[name] < limits[name]]:
        for name, now in client.run(unmanaged_memory, workers=short, on_error="ignore").items():
            found[name] = usable(name, now)
    return found


def _local_scheduler() -> Any:
    # A fit inside a cluster's task, as in a grid search, would wait for threads that all wait too.
    return dask.local.get_sync if _is_in_task() else local_scheduler()


def _is_in_task() -> bool:
    if distributed := sys.modules.get("distributed"):
        with suppress(ValueError):
            return bool(distributed.get_worker())
    return False


def _submit(client: Any, values: Sequence[Lazy], title: str) -> list[Any]:
    require_packages(client)
    token = _submitting.set(True)
    try:
        futures = client.get(graph_of(values), [value.key for value in values], sync=False)
    finally:
        _submitting.reset(token)
    progress.track_cluster(client, futures, title)
    return futures
