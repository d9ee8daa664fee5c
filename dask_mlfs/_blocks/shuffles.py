"""Dask frames whose rows come in the same order in every computation.

X and Y are read apart, and more than once. Dask's default shuffle on one machine appends to files
as its tasks end, so a merge or a sort would give them their rows in different orders.
"""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

import dask
from dask.utils import get_default_shuffle_method

from dask_mlfs._blocks.chunks import Chunks
from dask_mlfs._blocks.graph import Lazy, graph_of
from dask_mlfs._blocks.internals import shuffles_on_disk


def repeatable_shuffles() -> AbstractContextManager[Any]:
    """For frames that become graphs while it is open."""
    if get_default_shuffle_method() != "disk":
        return nullcontext()
    return dask.config.set({"dataframe.shuffle.method": "tasks"})


def frame_partitions(frame: Any) -> Chunks:
    """The partitions of a Dask frame or series, as pandas holds them."""
    with repeatable_shuffles():
        delayed = frame.to_delayed(optimize_graph=False)
    graph = dict(delayed[0].dask)
    return Chunks([Lazy(each.key, graph) for each in delayed])


def require_repeatable(chunks: Chunks, name: str) -> None:
    """Refuse a graph that was made with a shuffle on disk already."""
    if shuffles_on_disk(graph_of(chunks.parts[:1])):
        raise ValueError(
            f"{name} comes from a Dask shuffle on disk, which gives its rows in another order each "
            "time, so they would not match their labels. Pass the frame's own columns with no "
            'shuffle_method="disk", or persist the frame before you take arrays from it.'
        )
