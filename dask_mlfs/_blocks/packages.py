"""Checking that a cluster can run this package's tasks. One that cannot would hang or fail late."""

import weakref
from collections.abc import Callable
from typing import Any

from dask_mlfs import __version__

_MODULES = ("dask_mlfs", "numba", "pyarrow", "regex", "scipy", "sklearn")
_checked: weakref.WeakSet[Any] = weakref.WeakSet()


def require_packages(client: Any) -> None:
    """Ask the scheduler and the workers, once for each client."""
    if client in _checked:
        return
    inspect = _inspector()
    found = {"The scheduler": client.run_on_scheduler(inspect, _MODULES)}
    found |= {f"The worker {name}": own for name, own in client.run(inspect, _MODULES).items()}
    advice = f"Install dask-mlfs {__version__} on the scheduler and on every worker."
    for holder, (missing, version) in found.items():
        if missing:
            raise ImportError(f"{holder} lacks {', '.join(missing)}. {advice}")
        if version != __version__:
            raise ImportError(f"{holder} has dask-mlfs {version}. {advice}")
    _checked.add(client)


def _inspector() -> Callable[[tuple[str, ...]], tuple[list[str], str | None]]:
    """A nested function is sent whole, so it runs where this package is absent."""

    def inspect(modules: tuple[str, ...]) -> tuple[list[str], str | None]:
        from importlib import import_module, util

        if missing := [name for name in modules if not util.find_spec(name)]:
            return missing, None
        return [], getattr(import_module("dask_mlfs"), "__version__", "0.1.0")

    return inspect
