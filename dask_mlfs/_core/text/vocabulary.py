"""Tallies of terms, and a chunk's counts in the columns of a vocabulary."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from dask_mlfs._core.arrays.csr import Array, renumber_columns, row_ids, wrap_csr
from dask_mlfs._core.arrays.hashing import hash_strings
from dask_mlfs._core.arrays.strings import number_distinct, search_sorted
from dask_mlfs._core.text.terms import TermCounts

_COST_OF_A_SEARCH = 12
"""Against one lookup in a hash table."""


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


def smoothed_idf(n_documents: int, documents_by_term: Array) -> Array:
    return np.log((1 + n_documents) / (1 + documents_by_term)) + 1


class VocabularySlice(NamedTuple):
    """Some of the terms, which are sorted by their bytes, and their idf if they have one."""

    first_column: int
    terms: pa.Array
    idf: Array | None


def tally_terms(counted: TermCounts) -> pa.Table:
    """Each `term` with its `documents` and `uses`."""
    terms, counts = counted
    documents = np.bincount(counts.indices, minlength=len(terms))
    uses = np.bincount(counts.indices, counts.data, len(terms)).astype(np.int64)
    return pa.table({"term": terms, "documents": documents, "uses": uses}).filter(documents > 0)


def split_tally(table: pa.Table, n_buckets: int) -> list[pa.Table]:
    """Buckets by hash, which can be merged apart."""
    bucket = hash_strings(table["term"].combine_chunks()) % n_buckets
    return [table.filter(bucket == each) for each in range(n_buckets)]


def merge_term_tallies(tables: Sequence[pa.Table]) -> pa.Table:
    """Add up tallies."""
    table = pa.concat_tables(tables)
    terms, ids = number_distinct(table["term"].combine_chunks())
    merged = {"term": terms}
    for name in ("documents", "uses"):
        merged[name] = np.bincount(ids, table[name].to_numpy()).astype(np.int64)
    pa.default_memory_pool().release_unused()
    return pa.table(merged)


def prune_terms(table: pa.Table, n_documents: int, min_df: float, max_df: float) -> pa.Table:
    """The terms within the limits, which are counts if whole numbers and else shares."""
    low, high = (df * n_documents if isinstance(df, float) else df for df in (min_df, max_df))
    documents = table["documents"].to_numpy()
    return table.filter((low <= documents) & (documents <= high))


def weigh_terms(
    vocabulary: Iterable[VocabularySlice], counted: TermCounts, weighting: Weighting, width: int
) -> csr_array:
    """The chunk as a matrix with a column for each term of `vocabulary`, which has the idf."""
    own, columns, idf = [], [], []
    for first_column, terms, all_idf in vocabulary:
        places, found = _look_up(counted.terms, terms)
        own.append(places)
        columns.append(found + first_column)
        idf += [] if all_idf is None else [all_idf[found]]
    # The terms that it has are numbered apart at first, so that nothing is as long as the
    # vocabulary.
    known = np.concatenate(own)
    position = np.full(len(counted.terms), -1, np.int32)
    position[known] = np.arange(len(known))
    weighting = weighting._replace(idf=np.concatenate(idf) if idf else None)
    X = weighting.apply(renumber_columns(counted.counts, position, len(known)))
    return wrap_csr(X.data, np.concatenate(columns, dtype=np.int32)[X.indices], X.indptr, width)


def _look_up(terms: pa.Array, vocabulary: pa.Array) -> tuple[Array, Array]:
    """Which `terms` are in the sorted `vocabulary`, and where, in the order of the vocabulary."""
    if _COST_OF_A_SEARCH * len(terms) < len(vocabulary):
        found = search_sorted(vocabulary, terms)
        places = np.flatnonzero(found >= 0)
        places = places[found[places].argsort()]
        return places, found[places]
    places = pc.index_in(vocabulary, terms).fill_null(-1).to_numpy()
    return places[places >= 0], np.flatnonzero(places >= 0)
