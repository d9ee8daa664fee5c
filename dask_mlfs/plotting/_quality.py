"""How well a selection tags rows that took no part in it, beside all the features."""

from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import make_pipeline

from dask_mlfs._blocks.chunks import Reduction, add_fields, map_chunks, map_reduce
from dask_mlfs._blocks.graph import share
from dask_mlfs._blocks.inputs import deliver, open_features
from dask_mlfs._blocks.run import compute
from dask_mlfs._core.arrays.csr import Array, Matrix, to_csr
from dask_mlfs._core.text.vocabulary import Weighting, smoothed_idf
from dask_mlfs.classification import LinearClassifier
from dask_mlfs.evaluation import evaluate, train_test_split
from dask_mlfs.io import Dataset

FEWEST_ROWS = 50
"""Of fewer, a fifth is too few to measure anything on."""


class Metric(NamedTuple):
    title: str
    meaning: str


METRICS = {
    "micro_f1": Metric(
        "micro-F1", "F1 over all decisions, from 0 to 1. The common labels count most."
    ),
    "macro_f1": Metric("macro-F1", "The mean of each label's F1. Rare labels count as much."),
    "precision_at_1": Metric("precision at 1", "How often the likeliest label is a right one."),
}


def held_out_quality(selector: Any, data: Dataset) -> pd.DataFrame:
    """The `METRICS` on a fifth of the rows, with the `selected` features and with `all`."""
    training, test = train_test_split(data)
    # The fitted selector has seen the test rows. On other rows, "auto" could keep another number.
    unfitted = clone(selector).set_params(n_features_to_select=int(selector.n_features_))
    fronts = {"selected": [unfitted], "all": []}
    means = {}
    for name, front in fronts.items():
        weighting = [_TfIdf()] if holds_counts(data) else []
        model = make_pipeline(*front, *weighting, LinearClassifier())
        means[name] = evaluate(model, training, test=test).summary()["mean"]
    return pd.DataFrame(means).filter(list(METRICS), axis="index")


def holds_counts(data: Dataset) -> bool:
    """Whether its features are all terms, without tf-idf."""
    state = data.vectorizer
    return state is not None and state["idf"] is None and "others" not in state


class _TfIdf(BaseEstimator):
    """As counts, the commonest words would drown the rest, and the selection would look poor."""

    def fit(self, X: Any, y: Any = None) -> Self:
        counting = map_reduce(Reduction(_count_documents, add_fields), open_features(X).chunks)
        [(n_documents, by_term)] = compute([counting], "counting documents")
        self.idf_ = smoothed_idf(n_documents, by_term)
        return self

    def transform(self, X: Any) -> Any:
        counts = open_features(X)
        weighting = share(Weighting("tfidf", True, self.idf_))
        chunks = map_chunks(Weighting.apply, weighting, map_chunks(to_csr, counts.chunks))
        return deliver(chunks, counts, to_csr(counts.empty).astype(float), counts.names)


def _count_documents(X: Matrix) -> tuple[int, Array]:
    return X.shape[0], np.bincount(to_csr(X).indices, minlength=X.shape[1])
