"""What every classifier starts from."""

from typing import NamedTuple

from scipy.sparse import csr_array

from dask_mlfs._blocks.chunks import Chunks, map_chunks
from dask_mlfs._blocks.graph import Lazy, tree
from dask_mlfs._blocks.inputs import Labels, Source, aligned
from dask_mlfs._blocks.run import compute
from dask_mlfs._core.csr import Array, stack_rows, to_csr
from dask_mlfs._passes.partitions import draw_rows
from dask_mlfs._passes.survey import count_positives


class Training(NamedTuple):
    """X and Y with the same chunks, of known lengths."""

    features: Source
    labels: Labels
    positives: Array
    """(L,) the rows that have each label."""

    @property
    def X(self) -> Chunks:
        return self.features.chunks

    @property
    def Y(self) -> Chunks:
        return self.labels.chunks

    @property
    def n_rows(self) -> int:
        return self.X.bounds[-1]


def open_training(features: Source, labels: Labels) -> Training:
    """Align the chunks, and count the labels in one read of Y."""
    X, Y = aligned(features.chunks, labels.chunks)
    [positives] = compute([count_positives(Y)], "counting labels")
    return Training(features._replace(chunks=X), labels._replace(chunks=Y), positives)


def sample_rows(data: Chunks, size: int, seed: int) -> Lazy:
    """At most `size` seeded rows as one CSR chunk: the same rows for X as for Y."""
    return tree(stack_rows, map_chunks(_take, data, draw_rows(data, size, seed)).parts, 32)


def _take(chunk: Array | csr_array, rows: Array | None) -> csr_array:
    return to_csr(chunk if rows is None else chunk[rows])
