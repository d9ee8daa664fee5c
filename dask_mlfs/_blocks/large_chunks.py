"""Joining many small chunks of terms.

Each pass spends some time on every feature for every chunk, and a chunk of text holds few of its
corpus's terms.
"""

from typing import Any

import numpy as np

from dask_mlfs._blocks.chunks import Chunks
from dask_mlfs._blocks.graph import call
from dask_mlfs._blocks.inputs import aligned, deliver_rows, open_rows
from dask_mlfs._blocks.keep import keep_collection, size_of
from dask_mlfs._blocks.run import capacity, compute

_LARGE_CHUNK = 2**25
_CHUNKS_FOR_A_THREAD = 4


def keep_in_large_chunks(X: Any, Y: Any) -> tuple[Any, Any]:
    """`keep_collection` for both, with neighbouring chunks joined if X has many small ones.

    Each pass spends some time on every feature for every chunk, and a chunk of text holds few of
    its corpus's terms. A frame of labels is left as it is, for the sake of its names.
    """
    features = open_rows(X)
    if not features.lazy:
        return X, Y
    labels = open_rows(Y)
    X_chunks, Y_chunks = aligned(_joined(features.chunks), labels.chunks)
    if labels.lazy and not hasattr(Y, "columns"):
        Y = keep_collection(deliver_rows(Y_chunks, labels, lazily=True))
    return keep_collection(deliver_rows(X_chunks, features, lazily=True)), Y


def _joined(chunks: Chunks) -> Chunks:
    resources = capacity()
    most = len(chunks.parts) // (_CHUNKS_FOR_A_THREAD * resources.threads)
    if most < 2 or chunks.lengths is None:
        return chunks
    [nbytes] = compute([call(size_of, chunks.parts[int(np.argmax(chunks.lengths))])], "keeping")
    step = np.clip(min(_LARGE_CHUNK, resources.memory // 40) // nbytes, 1, most)
    return chunks.recut(np.add.reduceat(chunks.lengths, range(0, len(chunks.parts), step)).tolist())
