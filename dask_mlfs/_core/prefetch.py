"""A hint to the processor's cache. Where this Numba cannot give it, the hint does nothing."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, cast

import numba
from numba.extending import intrinsic


def _prefetch(_context: Any, array: Any, index: Any) -> Any:
    """In a kernel, start to load ``array[index]`` into cache. Past its end, that does nothing."""

    def generate(context: Any, builder: Any, _signature: Any, args: Any) -> None:
        with suppress(Exception):
            _emit(builder, context.make_array(array)(context, builder, args[0]).data, args[1])

    return numba.void(array, index), generate


def _emit(builder: Any, start: Any, offset: Any) -> None:
    from llvmlite import ir

    flag, pointer = ir.IntType(32), ir.IntType(8).as_pointer()
    signature = ir.FunctionType(ir.VoidType(), [pointer, flag, flag, flag])
    function = builder.module.declare_intrinsic("llvm.prefetch", [pointer], signature)
    for_reading, every_level, as_data = flag(0), flag(3), flag(1)
    address = builder.bitcast(builder.gep(start, [offset]), pointer)
    builder.call(function, [address, for_reading, every_level, as_data])


prefetch = cast(Callable[[Any, Any], None], intrinsic(_prefetch))
