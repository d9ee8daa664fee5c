"""Documents that are tokenized once, for vocabularies of many subsets of them."""

from copy import copy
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
    """The counts of all terms in `texts`."""

    vectorizer: TextVectorizer
    texts: Source
    counted: Chunks
    is_damped: bool = False
    """Whether the counts are 1 + log(count) already."""

    def vectorize(self, train: Subset, test: Subset) -> tuple[Any, Any, TextVectorizer]:
        """Both sets of rows in the vocabulary of the first, and its vectorizer."""
        vectorizer = clone(self.vectorizer)
        sides = [
            map_chunks(_take_documents, self.counted, rows.masks)._replace(lengths=rows.sizes)
            for rows in (train, test)
        ]
        vectorizer._learn(sides[0], self.texts)
        weigher = copy(vectorizer).set_params(sublinear_tf=False) if self.is_damped else vectorizer
        X_train, X_test = (weigher._weigh(side, self.texts) for side in sides)
        return X_train, X_test, vectorizer


def tokenize(vectorizer: TextVectorizer, texts: Source) -> Tokenized:
    """Count the terms now. Large counts wait in temporary files."""
    return Tokenized(vectorizer, texts, vectorizer._count_once(texts))


def undo_weighting(vectorizer: TextVectorizer, X: Source) -> Tokenized:
    """The rows that a fitted `vectorizer` made, without its idf. Each is right up to a factor."""
    terms = pa.array(vectorizer.terms_, pa.large_string())
    idf = getattr(vectorizer, "idf_", np.ones(len(terms)))
    counted = map_chunks(_without_idf, X.chunks, share(terms), share(idf))
    return Tokenized(vectorizer, X, counted, is_damped=True)


def _without_idf(X: Matrix, terms: pa.Array, idf: Array) -> TermCounts:
    X = to_csr(X)
    return TermCounts(terms, wrap_csr(X.data / idf[X.indices], X.indices, X.indptr, len(terms)))


def _take_documents(counted: TermCounts, mask: Array) -> TermCounts:
    """The terms of other documents go too, or `min_df=0` would let them into the vocabulary."""
    counts = counted.counts[mask]
    used = np.flatnonzero(np.bincount(counts.indices, minlength=counts.shape[1]))
    return counted._replace(counts=counts[:, used], terms=counted.terms.take(used))
