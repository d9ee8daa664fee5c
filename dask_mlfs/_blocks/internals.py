"""All that we use of Dask without its promise to keep it. Each has a test of its own."""

import sys
from collections.abc import Callable, Iterable
from functools import cache
from importlib import util
from pathlib import Path
from runpy import run_path
from typing import Any

import dask
from dask.base import get_scheduler, named_schedulers
from dask.typing import Key


def client_of_scheduler() -> Any:
    """The client that the ambient scheduler belongs to, or None. It need not be the default one."""
    if "distributed" not in sys.modules:  # Dask would import it, only to find no client.
        return None
    owner = getattr(get_scheduler(), "__self__", None)
    return owner if hasattr(owner, "scheduler_info") else None


def local_scheduler() -> Any:
    """The ambient scheduler's `get`, where there is no client. It does not import `distributed`."""
    chosen = dask.config.get("scheduler", None) or "threads"
    known = named_schedulers.get(chosen) if isinstance(chosen, str) else None
    return known or get_scheduler()


@cache
def memory_limit() -> int:
    """Dask's figure for this process, which knows of containers' limits.

    Its module is run alone, because importing all of `distributed` would slow every start.
    """
    package = util.find_spec("distributed")
    assert package is not None
    return int(run_path(str(Path(str(package.origin)).with_name("system.py")))["MEMORY_LIMIT"])


def unmanaged_memory(dask_worker: Any) -> int:
    """For `client.run`: the bytes that a worker now holds beside the results of its tasks."""
    return int(dask_worker.monitor.get_process_memory() - dask_worker.state.nbytes)


def follow_tasks(client: Any, futures: list[Any], update: Callable[[int, int], None]) -> None:
    """Call ``update(done, total)`` for the tasks that `futures` need, until they end."""
    from distributed.diagnostics.progressbar import TextProgressBar

    class Follower(TextProgressBar):
        def _draw_bar(self, remaining: int, all: int, **_: Any) -> None:
            update(all - remaining, all)

        def _draw_stop(self, **_: Any) -> None:
            """It would print a line."""

    Follower(futures, scheduler=client.scheduler.address)


def stop_restarting(nanny: Any) -> None:
    """Keep a nanny from starting another worker when its own ends."""
    from distributed.core import Status

    nanny.status = Status.closing_gracefully


def shuffles_on_disk(keys: Iterable[Key]) -> bool:
    """Whether a graph has the store of Dask's shuffle on disk."""
    names = (key[0] if isinstance(key, tuple) else key for key in keys)
    return any(str(name).startswith("zpartd-") for name in names)
