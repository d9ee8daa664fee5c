"""The one way that loops are compiled."""

import logging
import re
import sys
import zlib
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])


class _Announcer(event.Listener):
    """Says once why a run is slow. Numba calls it only for what its cache lacks."""

    has_spoken = False

    def on_start(self, compiling: event.Event) -> None:
        is_ours = compiling.data["dispatcher"].py_func.__module__.startswith("dask_mlfs.")
        if is_ours and not self.has_spoken:
            self.has_spoken = True
            logging.getLogger("dask_mlfs").warning(
                "Compiling dask-mlfs for this machine. Later runs of this kind start at once."
            )

    def on_end(self, _: event.Event) -> None:
        """Nothing more needs saying."""


event.register("numba:compile", _Announcer())


def kernel(function: Function) -> Function:
    """Compile on first call, release the GIL, and stay on one core: Dask owns the others.

    Call a kernel from a plain function. Passed to Dask as a task, it is pickled and loses its
    disk cache.
    """
    return _compile(function, fastmath=False)


def unordered_kernel(function: Function) -> Function:
    """A `kernel` whose sums may be taken in any order, which lets them use vector instructions."""
    return _compile(function, fastmath={"reassoc"})


def _compile(function: Function, fastmath: bool | set[str]) -> Function:
    # Numba names the cache after the function, and watches only the function's own file.
    function.__qualname__ += f"_{_checksum_of_imports(function.__module__):08x}"
    jit = partial(numba.njit, function, nogil=True, error_model="numpy", fastmath=fastmath)
    try:
        return cast(Function, jit(cache=True))
    except RuntimeError:  # Both the package folder and the home folder are read-only.
        return cast(Function, jit())


@cache
def _checksum_of_imports(module: str) -> int:
    """Of its source, and that of the modules of ours that it imports, however indirectly."""
    source = Path(str(sys.modules[module].__file__)).read_bytes()
    imported = re.findall(rb"^from (dask_mlfs\S*) import (\w*)", source, re.MULTILINE)
    names = {name.decode() for both in imported for name in (both[0], b".".join(both))}
    others = sorted(names & sys.modules.keys() - {module})
    return zlib.crc32(source + repr(list(map(_checksum_of_imports, others))).encode())
