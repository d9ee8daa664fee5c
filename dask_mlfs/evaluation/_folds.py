"""Training and test rows for each fold: in memory if the input was, and else in Dask."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from dask_mlfs._blocks.chunks import Chunks, listed, map_chunks, n_rows
from dask_mlfs._blocks.inputs import aligned, open_documents, open_features, open_rows
from dask_mlfs._blocks.keep import keep_collection
from dask_mlfs._blocks.run import compute
from dask_mlfs._passes.subsets import hold_out
from dask_mlfs.evaluation._split import MultilabelStratifiedKFold
from dask_mlfs.text import TextVectorizer
from dask_mlfs.text._tokenized import tokenize, undo_weighting


class Fold(NamedTuple):
    """The rows to fit on, and the rows to test on."""

    X_train: Any
    X_test: Any
    Y_train: Any
    Y_test: Any
    vectorizer: TextVectorizer | None = None
    """Fitted on the training rows, if X was text and holds its terms now."""
    n_unseen: int = 0
    """How many more labels `Y_test` has, at its end."""


def folds_of(
    X: Any, Y: Any, n_folds: int, random_state: Any, vectorizer: TextVectorizer | None = None
) -> Iterator[Fold]:
    """The folds of `MultilabelStratifiedKFold`, from one read of X and one of Y.

    With a `vectorizer`, X is text or the terms that it made of text. Each fold then has the terms
    and the idf of its own training rows.
    """
    splitter = MultilabelStratifiedKFold(n_folds, random_state)
    Y = keep_collection(Y)
    assigned, labels = splitter._assign_folds(Y), open_rows(Y)
    tokens = None
    if vectorizer and open_rows(X).width is None:
        tokens = tokenize(vectorizer, open_documents(X))
    elif vectorizer:
        tokens = undo_weighting(vectorizer, open_features(X))
    features = tokens.rows if tokens else open_rows(keep_collection(X))
    rows = _with_lengths(tokens.counted) if tokens else features.chunks
    rows, assigned = aligned(rows, assigned)
    features = features._replace(chunks=rows)
    labels = labels._replace(chunks=aligned(rows, labels.chunks)[1])
    for fold in range(n_folds):
        train, test = hold_out(assigned, fold)
        Y_train, Y_test = train.take(labels), test.take(labels)
        if tokens:
            X_train, X_test, fitted = tokens.vectorize(train, test)
            yield Fold(keep_collection(X_train), keep_collection(X_test), Y_train, Y_test, fitted)
        else:
            yield Fold(train.take(features), test.take(features), Y_train, Y_test)


def _with_lengths(counted: Chunks) -> Chunks:
    lengths = listed(map_chunks(lambda each: n_rows(each.counts), counted))
    return counted._replace(lengths=compute([lengths], "counting rows")[0])
