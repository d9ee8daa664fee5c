"""Formatting chunks in parallel and writing them in order."""

from collections.abc import Callable
from typing import Any

import pyarrow as pa
from fsspec.core import OpenFile
from scipy.sparse import csr_array

from dask_mlfs._blocks.chunks import Chunks, map_chunks
from dask_mlfs._blocks.inputs import open_features, open_rows
from dask_mlfs._blocks.run import capacity, compute
from dask_mlfs._core.arrays.cleaning import ChunkPosition, clean_labels
from dask_mlfs._core.arrays.csr import Matrix, to_csr
from dask_mlfs.io._atomic import whole_or_nothing
from dask_mlfs.io._dataset import Dataset
from dask_mlfs.io._storage import Location
from dask_mlfs.io._writers.strings import to_bytes

FormatRows = Callable[[csr_array, csr_array], pa.Array]
"""From sorted rows of X and Y to one line of text for each."""

_CHUNKS_PER_THREAD = 2


def write_lines(
    data: Dataset,
    location: Location,
    header: str,
    format_rows: FormatRows,
    output: dict[str, Any],
    format_first_rows: FormatRows | None = None,
) -> None:
    """Write `header` and then every row, holding the text of a few chunks at a time.

    `output` has the options of `whole_or_nothing`.
    """
    X, Y = open_features(data.X).chunks, open_rows(data.Y).chunks
    first = next((at for at, length in enumerate(X.lengths or ()) if length), 0)
    formats = [format_rows] * len(X.parts)
    formats[first] = format_first_rows or format_rows
    texts = map_chunks(_format, Chunks(formats), X, Y, Y.positions()).parts
    step = _CHUNKS_PER_THREAD * capacity().threads
    with (
        whole_or_nothing(location, **output) as (fs, draft),
        OpenFile(fs, draft, "wb", compression="infer") as stream,
    ):
        stream.write(header.encode())
        for start in range(0, len(texts), step):
            for text in compute(texts[start : start + step], "Writing"):
                stream.write(text)


def _format(format_rows: FormatRows, X: Matrix, Y: Matrix, position: ChunkPosition) -> bytes:
    text = to_bytes(format_rows(to_csr(X).sorted_indices(), clean_labels(Y, position)))
    pa.default_memory_pool().release_unused()
    return text
