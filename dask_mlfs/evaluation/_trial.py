"""One model on one fold."""

from collections.abc import Callable
from functools import partial
from time import perf_counter
from typing import Any, NamedTuple

import dask
import numpy as np
from scipy.sparse import issparse
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from dask_mlfs._blocks.chunks import map_chunks
from dask_mlfs._blocks.inputs import deliver, deliver_rows, open_labels, open_rows
from dask_mlfs._blocks.steps import flatten, steps_of
from dask_mlfs._core.arrays.csr import Matrix, wrap_csr
from dask_mlfs.classification import Classifier
from dask_mlfs.classification._base import MANY_LABELS
from dask_mlfs.evaluation._folds import Fold
from dask_mlfs.evaluation._measure import measure
from dask_mlfs.evaluation._measures import Measures
from dask_mlfs.preprocessing import WithoutDuplicates
from dask_mlfs.tagging._fit import fit_tagger


class Trial(NamedTuple):
    """How a model did on test rows, and the seconds that it took."""

    measures: Measures
    seconds: dict[str, float]

    def record(self) -> dict[str, float]:
        return self.measures.summary() | self.seconds


def fit_and_score(model: Any, fold: Fold) -> Trial:
    """Fit a copy of `model` as `train` would, and measure it on the test rows."""
    steps = flatten([clone(model)])
    fit = partial(fit_tagger, steps, fold.X_train, fold.Y_train, fold.vectorizer)
    return time_and_score(fit, fold)


def time_and_score(fit: Callable[[], Any], fold: Fold) -> Trial:
    """Measure the model that `fit` gives on the test rows."""
    start = perf_counter()
    fitted = fit()
    fitting = perf_counter() - start
    measures, seconds = score(fitted, fold.X_test, fold.Y_test, fold.n_unseen)
    return Trial(measures, {"fit_seconds": fitting, **seconds})


def score(model: Any, X: Any, Y: Any, n_unseen: int = 0) -> Trial:
    """Measure a fitted model. The time includes measuring, which lazy predictions wait for.

    The last `n_unseen` labels of Y are unknown to it.
    """
    start = perf_counter()
    if len(getattr(steps_of(model)[-1], "label_names_", ())) > MANY_LABELS:
        X = deliver_rows((source := open_rows(X)).chunks, source, lazily=True)  # Scores are dense.
    predicted = model.predict(X)
    scores = model.predict_proba(X) if hasattr(model, "predict_proba") else None
    if isinstance(scores, list):  # scikit-learn's multi-output form, one array for each label.
        scores = None
    if n_unseen:
        predicted = _widened(predicted, n_unseen, 0)
        scores = None if scores is None else _widened(scores, n_unseen, -np.inf)
    classes = open_labels(Y).classes
    if classes is not None and scores is not None:
        # A rare class may be among the test rows alone. It scores 0.
        classes = np.union1d(classes, model.classes_)
        scores = scores @ (model.classes_[:, None] == classes).astype(float)
    measures = measure(Y, predicted, scores, classes=classes)
    return Trial(measures, {"predict_seconds": perf_counter() - start})


def require_classifier(model: Any, X: Any) -> None:
    """Refuse what cannot predict, and what would gather a whole Dask collection to do so."""
    last = model[-1] if isinstance(model, Pipeline) else model
    if not hasattr(last, "predict"):
        raise ValueError(f"{type(last).__name__} does not predict. A classifier is needed.")
    last = last.estimator if isinstance(last, WithoutDuplicates) else last
    last = last[-1] if isinstance(last, Pipeline) else last
    if dask.is_dask_collection(X) and not isinstance(last, Classifier):
        raise ValueError(
            f"{type(last).__name__} cannot take Dask input. Wrap it in ChainClassifier, "
            "or compute X and Y first."
        )


def _widened(answers: Any, n_columns: int, value: float) -> Any:
    source = open_rows(answers)
    pad = partial(_pad, n_columns, value)
    return deliver(map_chunks(pad, source.chunks), source, pad(source.empty))


def _pad(n_columns: int, value: float, chunk: Matrix) -> Matrix:
    if issparse(chunk):
        return wrap_csr(chunk.data, chunk.indices, chunk.indptr, chunk.shape[1] + n_columns)
    return np.pad(chunk, ((0, 0), (0, n_columns)), constant_values=value)
