"""Small seeded data, and every container that it can come in."""

from collections import Counter

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import sparse
from scipy.sparse import coo_array, csc_matrix, csr_array, csr_matrix

KINDS = ("counts", "tfidf", "dense", "mixed")


def make(kind="mixed", seed=0, n=160, m=24, n_labels=4):
    """Dense X and Y in which the first features follow the labels."""
    rng = np.random.default_rng(seed)
    Y = (rng.random((n, n_labels)) < np.linspace(0.4, 0.15, n_labels)).astype(int)
    signal = np.zeros((n, m))
    signal[:, : m // 2] = Y[:, np.arange(m // 2) % n_labels] * rng.random(m // 2)
    counts = rng.poisson(0.15 + signal).astype(float)
    dense = rng.normal(signal, 1)
    if kind == "mixed":
        return np.choose(np.arange(m) % 4, [counts, dense, rng.poisson(2 + 3 * signal), counts]), Y
    return {"counts": counts, "tfidf": counts * rng.random((n, m)), "dense": dense}[kind], Y


def dense(array):
    [array] = dask.compute(array)
    return np.asarray(array.todense() if hasattr(array, "todense") else array)


def chunked(array, lengths, wrap=csr_array, known=True, reads=None):
    """A Dask array of any row chunks, empty ones too. `reads` counts how often each is made."""

    def load(start, piece):
        (Counter() if reads is None else reads)[start] += 1
        return wrap(piece)

    starts = np.cumsum([0, *lengths])
    pieces = [
        da.from_delayed(
            dask.delayed(load)(start, array[start : start + length]),
            (length if known else np.nan, *array.shape[1:]),
            meta=wrap(array[:0]),
        )
        for start, length in zip(starts, lengths, strict=False)
    ]
    return da.concatenate(pieces)


def _ragged(array):
    third = len(array) // 3
    return [0, third, 1, 0, len(array) - third - 1, 0]


IN_MEMORY = {
    "numpy": np.asarray,
    "fortran": np.asfortranarray,
    "list": np.ndarray.tolist,
    "csr_array": csr_array,
    "csr_matrix": csr_matrix,
    "csc_matrix": csc_matrix,
    "coo_array": coo_array,
    "sparse.COO": sparse.COO.from_numpy,
    "sparse.GCXS": sparse.GCXS.from_numpy,
    "pandas": pd.DataFrame,
    "pandas sparse": lambda a: pd.DataFrame(a).astype(pd.SparseDtype(a.dtype, 0)),
    "pandas nullable": lambda a: pd.DataFrame(a).convert_dtypes(),
}
LAZY = {
    "dask": lambda a: da.from_array(a, chunks=(50, -1)),
    "dask split columns": lambda a: da.from_array(a, chunks=(37, 3)),
    "dask csr split": lambda a: da.from_array(a, chunks=(64, 3)).map_blocks(csr_matrix),
    "dask COO": lambda a: da.from_array(a, chunks=(45, 5)).map_blocks(sparse.COO.from_numpy),
    "dask ragged": lambda a: chunked(a, _ragged(a)),
    "dask unknown": lambda a: chunked(a, _ragged(a)[::-1], known=False),
    "dask frame": lambda a: dd.from_pandas(pd.DataFrame(a), npartitions=3),
}
CONTAINERS = IN_MEMORY | LAZY
