"""Documents that are tokenized once, for vocabularies of many subsets of them."""

from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone

from dask_mlfs._blocks.chunks import Chunks, map_chunks
from dask_mlfs._blocks.inputs import Source
from dask_mlfs._blocks.keep import keep
from dask_mlfs._core.csr import Array
from dask_mlfs._core.terms import Counted
from dask_mlfs._passes.subsets import Subset
from dask_mlfs.text._vectorizer import TextVectorizer


class Tokenized(NamedTuple):
    """The counts of all terms in `texts`."""

    vectorizer: TextVectorizer
    texts: Source
    counted: Chunks

    def vectorize(self, train: Subset, test: Subset) -> tuple[Any, Any, TextVectorizer]:
        """Both sets of rows in the vocabulary of the first, and its vectorizer."""
        vectorizer = clone(self.vectorizer)
        sides = [
            map_chunks(_take_documents, self.counted, rows.masks)._replace(lengths=rows.sizes)
            for rows in (train, test)
        ]
        vectorizer._learn(sides[0])
        X_train, X_test = (vectorizer._weigh(side, self.texts) for side in sides)
        return X_train, X_test, vectorizer


def tokenize(vectorizer: TextVectorizer, texts: Source) -> Tokenized:
    """Count the terms now. Large counts wait in temporary files."""
    return Tokenized(vectorizer, texts, Chunks(keep(vectorizer._count(texts).parts, "tokenizing")))


def _take_documents(counted: Counted, mask: Array) -> Counted:
    """The terms of other documents go too, or `min_df=0` would let them into the vocabulary."""
    counts = counted.counts[mask]
    used = np.flatnonzero(np.bincount(counts.indices, minlength=counts.shape[1]))
    return counted._replace(counts=counts[:, used], terms=counted.terms.take(used))
