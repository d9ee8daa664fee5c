"""Documents that are tokenized once, for vocabularies of many subsets of them."""

from copy import copy
from operator import getitem
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from sklearn.base import clone

from dask_mlfs._blocks.chunks import Chunks, map_chunks
from dask_mlfs._blocks.graph import share
from dask_mlfs._blocks.inputs import Source
from dask_mlfs._core.arrays.csr import Array, Matrix, to_csr, wrap_csr
from dask_mlfs._core.text.terms import TermCounts
from dask_mlfs._passes.subsets import Subset
from dask_mlfs.text._vectorizer import TextVectorizer


class Tokenized(NamedTuple):
    """The counts of all terms in `rows`, which are documents or else what a vectorizer made."""

    vectorizer: TextVectorizer
    rows: Source
    counted: Chunks

    def vectorize(self, train: Subset, test: Subset) -> tuple[Any, Any, TextVectorizer]:
        """Both sets of rows in the vocabulary of the first, and its vectorizer."""
        vectorizer = clone(self.vectorizer)
        vectorizer._learn(*self._take(train))
        if self.rows.width is None:
            X_train, X_test = (vectorizer._weigh(*self._take(side)) for side in (train, test))
            return X_train, X_test, vectorizer
        # The counts are 1 + log(count) already, and any other columns are scaled.
        vectorizer._set_others(self.vectorizer._others)
        weigher = copy(vectorizer).set_params(sublinear_tf=False)
        n_terms = len(self.vectorizer.terms_)
        X_train, X_test = (
            weigher._weigh(counted, rows, map_chunks(_after_terms, rows.chunks, n_terms))
            for counted, rows in map(self._take, (train, test))
        )
        return X_train, X_test, vectorizer

    def _take(self, subset: Subset) -> tuple[Chunks, Source]:
        counted = map_chunks(_take_documents, self.counted, subset.masks)
        rows = map_chunks(getitem, self.rows.chunks, subset.masks)._replace(lengths=subset.sizes)
        return counted._replace(lengths=subset.sizes), self.rows._replace(chunks=rows)


def tokenize(vectorizer: TextVectorizer, rows: Source) -> Tokenized:
    """Count the terms now. Large counts wait in temporary files."""
    return Tokenized(vectorizer, rows, vectorizer._count_once(rows))


def undo_weighting(vectorizer: TextVectorizer, X: Source) -> Tokenized:
    """The rows that a fitted `vectorizer` made, without its idf. Each is right up to a factor."""
    terms = pa.array(vectorizer.terms_, pa.large_string())
    idf = getattr(vectorizer, "idf_", np.ones(len(terms)))
    return Tokenized(vectorizer, X, map_chunks(_without_idf, X.chunks, share(terms), share(idf)))


def _without_idf(X: Matrix, terms: pa.Array, idf: Array) -> TermCounts:
    X = to_csr(X if X.shape[1] == len(terms) else X[:, : len(terms)])
    return TermCounts(terms, wrap_csr(X.data / idf[X.indices], X.indices, X.indptr, len(terms)))


def _after_terms(X: Matrix, n_terms: int) -> Matrix:
    return to_csr(X[:, n_terms:])


def _take_documents(counted: TermCounts, mask: Array) -> TermCounts:
    """The terms of other documents go too, or `min_df=0` would let them into the vocabulary."""
    counts = counted.counts[mask]
    used = np.flatnonzero(np.bincount(counts.indices, minlength=counts.shape[1]))
    return counted._replace(counts=counts[:, used], terms=counted.terms.take(used))
