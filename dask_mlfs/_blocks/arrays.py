"""From row chunks that are yet to be computed to a Dask array."""

import math
from collections.abc import Sequence
from typing import Any

import dask.array as da
from dask.task_spec import Alias

from dask_mlfs._blocks.graph import Lazy, graph_of, new_name


def to_array(
    chunks: Sequence[Lazy], lengths: Sequence[int] | None, meta: Any, width: int | None
) -> da.Array:
    """Stack `chunks` by rows.

    `lengths` are their row counts, or None if unknown. `meta` is an empty array of their type and
    dtype. `width` is their column count, or None if they are 1-D.
    """
    name = new_name("rows")
    graph = graph_of(chunks)
    for position, chunk in enumerate(chunks):
        key = (name, position) if width is None else (name, position, 0)
        graph[key] = Alias(key, chunk.key)
    rows = (math.nan,) * len(chunks) if lengths is None else tuple(lengths)
    return da.Array(graph, name, (rows,) if width is None else (rows, (width,)), meta=meta)
