"""Documents that were read as Arrow's strings reach the tokenizer as such.

Users get Python's strings. That is the last task of each chunk, so it can be left out.
"""

from typing import Any

import numpy as np
from dask.task_spec import Alias, Task

from dask_mlfs._blocks.chunks import Chunks
from dask_mlfs._blocks.containers import join_columns
from dask_mlfs._blocks.graph import Lazy


def to_python(strings: Any) -> np.ndarray:
    """From Arrow's large strings, with no nulls."""
    return strings.to_numpy(zero_copy_only=False)


def before_python(documents: Chunks) -> Chunks:
    """Each chunk of `open_rows` as Arrow held it, if all that came after was `to_python`."""
    return documents._replace(parts=list(map(_before_python, documents.parts)))


def _before_python(chunk: Lazy) -> Lazy:
    if getattr(chunk.tasks[chunk.key], "func", None) is not join_columns:
        return chunk
    [piece] = chunk.inputs
    node = piece.tasks.get(piece.key)
    while isinstance(node, Alias) and node.target != node.key:
        node = piece.tasks.get(node.target)
    if isinstance(node, Task) and node.func is to_python:
        [strings] = node.dependencies
        return Lazy(strings, piece.tasks)
    return chunk
