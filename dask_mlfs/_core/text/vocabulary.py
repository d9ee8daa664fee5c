"""Tallies of terms, and a chunk's counts in the columns of a vocabulary."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from dask_mlfs._core.arrays.csr import Array, renumber_columns, row_ids, wrap_csr
from dask_mlfs._core.arrays.hashing import hash_strings
from dask_mlfs._core.text.terms import TermCounts


class Weighting(NamedTuple):
    """How counts become values. `idf` is None unless the `kind` is "tfidf"."""

    kind: str
    sublinear_tf: bool
    idf: Array | None

    def apply(self, counts: csr_array) -> csr_array:
        if self.idf is None:
            values = np.ones(counts.nnz) if self.kind == "binary" else counts.data
            return wrap_csr(values.astype(np.int64), counts.indices, counts.indptr, counts.shape[1])
        values = 1 + np.log(counts.data) if self.sublinear_tf else counts.data
        values = values * self.idf[counts.indices]
        rows = row_ids(counts)
        values /= np.sqrt(np.bincount(rows, values**2))[rows]
        return wrap_csr(values, counts.indices, counts.indptr, counts.shape[1])


def tally_terms(counted: TermCounts, n_buckets: int) -> list[pa.Table]:
    """Each `term` with its `documents` and `uses`, in buckets by hash that can be merged apart."""
    terms, counts = counted
    documents = np.bincount(counts.indices, minlength=len(terms))
    uses = np.bincount(counts.indices, counts.data, len(terms)).astype(np.int64)
    table = pa.table({"term": terms, "documents": documents, "uses": uses})
    bucket = hash_strings(terms) % n_buckets if n_buckets > 1 else 0
    return [table.filter((bucket == each) & (documents > 0)) for each in range(n_buckets)]


def merge_term_tallies(tables: Sequence[pa.Table]) -> pa.Table:
    """Add up tallies."""
    table = pa.concat_tables(tables)
    encoded = pc.dictionary_encode(table["term"].combine_chunks())
    merged, ids = {"term": encoded.dictionary}, encoded.indices.to_numpy()
    for name in ("documents", "uses"):
        merged[name] = np.bincount(ids, table[name].to_numpy()).astype(np.int64)
    pa.default_memory_pool().release_unused()
    return pa.table(merged)


def prune_terms(table: pa.Table, n_documents: int, min_df: float, max_df: float) -> pa.Table:
    """The terms within the limits, which are counts if whole numbers and else shares."""
    low, high = (df * n_documents if isinstance(df, float) else df for df in (min_df, max_df))
    documents = table["documents"].to_numpy()
    return table.filter((low <= documents) & (documents <= high))


def weigh_terms(counted: TermCounts, vocabulary: pa.Array, weighting: Weighting) -> csr_array:
    """The chunk as a matrix with a column for each term of `vocabulary`."""
    own = pc.index_in(vocabulary, counted.terms).fill_null(-1).to_numpy()
    position = np.full(len(counted.terms), -1, np.int32)
    position[own[own >= 0]] = np.flatnonzero(own >= 0)
    return weighting.apply(renumber_columns(counted.counts, position, len(vocabulary)))
