"""Multi-label ReliefF, as a regression on the distance between label sets."""

import numpy as np
from scipy.sparse import csr_array

from dask_mlfs._core.arrays.columns import describe_columns
from dask_mlfs._core.arrays.csr import Array, row_ids, wrap_csr
from dask_mlfs._core.arrays.products import add_product

POOL_ROWS = 4096
POOL_VALUES = 2**21
N_QUERIES = 512
N_NEIGHBOURS = 10
_VALUES_AT_ONCE = 2**20


def relief(X: csr_array, Y: csr_array) -> Array:
    """How much more each feature differs between near rows of unlike labels than of like ones."""
    n_rows, n_features = X.shape
    columns = describe_columns(X)
    extent = np.where(columns.varying, columns.high - columns.low, np.inf)
    if 2 * X.nnz <= n_rows * n_features:
        lengths = np.sqrt(np.bincount(row_ids(X), X.data**2, n_rows))
        space = wrap_csr(X.data / lengths[row_ids(X)], X.indices, X.indptr, n_features)
    else:
        space = (X.toarray() - columns.low) / extent
    # The pool is the seeded sample. A fixed shuffle only keeps the queries from being its top rows.
    queries = np.random.default_rng(0).permutation(n_rows)[:N_QUERIES]
    near = _neighbours(space, queries, min(N_NEIGHBOURS, n_rows - 1))
    first, second = np.repeat(queries, near.shape[1]), near.ravel()

    unlike = _dice_distances(Y, first, second)
    weights = _shares(unlike) - _shares(1 - unlike)
    scores = np.zeros(n_features)
    for pairs in _slices(len(weights), max(_VALUES_AT_ONCE * n_rows // max(X.nnz, 1), 1)):
        scores += weights[pairs] @ abs(X[first[pairs]] - X[second[pairs]])
    return np.round(scores / extent, 14)


def _neighbours(space: Array | csr_array, queries: Array, count: int) -> Array:
    """(queries, count) nearest other rows: by cosine if sparse, else by Euclidean distance."""
    if isinstance(space, np.ndarray):
        closeness = space[queries] @ space.T - (space**2).sum(axis=1) / 2
    else:
        closeness = np.zeros((len(queries), space.shape[0]))
        add_product(space[queries], space.T.tocsr(), closeness)
    closeness = closeness.round(9, out=closeness)
    closeness[np.arange(len(queries)), queries] = -np.inf
    near = np.empty((len(queries), count), np.intp)
    for query, row in enumerate(closeness):
        close = np.flatnonzero(row >= np.partition(row, -count)[-count])
        near[query] = close[np.argsort(-row[close], kind="stable")[:count]]
    return near


def _dice_distances(Y: csr_array, first: Array, second: Array) -> Array:
    sizes = np.diff(Y.indptr)
    return np.diff((Y[first] != Y[second]).indptr) / np.maximum(sizes[first] + sizes[second], 1)


def _shares(weights: Array) -> Array:
    return weights / (weights.sum() or 1)


def _slices(length: int, step: int) -> list[slice]:
    return [slice(start, start + step) for start in range(0, length, step)]
