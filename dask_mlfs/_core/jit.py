"""The one way that loops are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first call, release the GIL, and stay on one core: Dask owns the others.

    Call a kernel from a plain function. Passed to Dask as a task, it is pickled and loses its
    disk cache.
    """
    try:
        compiled = numba.njit(function, nogil=True, error_model="numpy", cache=True)
    except RuntimeError:  # Both the package folder and the home folder are read-only.
        compiled = numba.njit(function, nogil=True, error_model="numpy")
    return cast(Function, compiled)
