"""Passes that keep some numbers for each feature take very wide data a range at a time."""

from scipy.sparse import csr_array

from dask_mlfs._blocks.chunks import Chunks, map_chunks
from dask_mlfs._blocks.run import capacity

_BYTES_PER_FEATURE = 800
"""Over all the partial results that a worker's thread may hold at once."""
_LEAST_WIDTH = 2**16


def feature_ranges(n_features: int) -> list[slice]:
    """Ranges of equal width. Each costs a read."""
    count = -(-n_features // max(capacity().memory // _BYTES_PER_FEATURE, _LEAST_WIDTH))
    return [slice(n_features * at // count, n_features * (at + 1) // count) for at in range(count)]


def in_range(X: Chunks, features: slice, n_features: int) -> Chunks:
    return (
        X
        if features == slice(0, n_features)
        else map_chunks(_columns, X, features.start, features.stop)
    )


def _columns(X: csr_array, start: int, stop: int) -> csr_array:
    return X[:, start:stop]
