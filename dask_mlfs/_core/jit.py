"""The one way that loops are compiled."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

Function = TypeVar("Function", bound=Callable[..., Any])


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
    jit = partial(numba.njit, function, nogil=True, error_model="numpy", fastmath=fastmath)
    try:
        return cast(Function, jit(cache=True))
    except RuntimeError:  # Both the package folder and the home folder are read-only.
        return cast(Function, jit())


def _prefetch(_context: Any, array: Any, index: Any) -> Any:
    """In a kernel, start to load ``array[index]`` into cache. Past its end, that does nothing."""

    def generate(context: Any, builder: Any, _signature: Any, args: Any) -> None:
        data = context.make_array(array)(context, builder, args[0]).data
        address = builder.bitcast(builder.gep(data, [args[1]]), cgutils.voidptr_t)
        for_reading, every_level, as_data = (cgutils.int32_t(flag) for flag in (0, 3, 1))
        kind = ir.FunctionType(ir.VoidType(), [address.type, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, for_reading, every_level, as_data])

    return numba.void(array, index), generate


prefetch = cast(Callable[[Any, Any], None], intrinsic(_prefetch))
