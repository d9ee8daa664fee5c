"""One model on one fold."""

from collections.abc import Callable
from functools import partial
from time import perf_counter
from typing import Any, NamedTuple

import dask
import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from dask_mlfs._blocks.chunks import map_chunks
from dask_mlfs._blocks.inputs import deliver, open_rows
from dask_mlfs._blocks.steps import flatten
from dask_mlfs._core.arrays.csr import Array, Matrix, to_csr, wrap_csr
from dask_mlfs._passes.metrics import Scoring
from dask_mlfs.classification import Classifier
from dask_mlfs.evaluation._folds import Fold
from dask_mlfs.evaluation._measure import measure_opened, open_truth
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
    predicted, scoring = _answers(model, X)
    if n_unseen:
        predicted = _widened(predicted, n_unseen)
    # A rare class may be among the test rows alone. It scores 0.
    labels = open_truth(Y, getattr(model, "classes_", None) if scoring else None)
    width = len(labels.names)
    if scoring and labels.classes is not None:
        columns = labels.classes.searchsorted(model.classes_)
        scoring = scoring._replace(score=partial(_placed, scoring.score, columns, width, 0))
    elif scoring and n_unseen:
        known = slice(-n_unseen)
        scoring = scoring._replace(score=partial(_placed, scoring.score, known, width, -np.inf))
    measures = measure_opened(labels, predicted, scoring)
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


def _answers(model: Any, X: Any) -> tuple[Any, Scoring | None]:
    """Its predictions and its scores. Of our own classifiers, neither is rows times labels."""
    *front, last = flatten([model])
    if isinstance(last, Classifier):
        for step in front:
            X = step.transform(X)
        return last._answers_to_measure(X)
    scores = model.predict_proba(X) if hasattr(model, "predict_proba") else None
    # A list is scikit-learn's multi-output form, with one array for each label.
    has_scores = not isinstance(scores, list | None)
    return model.predict(X), Scoring(open_rows(scores).chunks) if has_scores else None


def _placed(
    score: Callable[[Matrix], Matrix], columns: Any, width: int, others: float, rows: Matrix
) -> Array:
    scores = np.full((rows.shape[0], width), others, float)
    scores[:, columns] = score(rows)
    return scores


def _widened(predicted: Any, n_columns: int) -> Any:
    source = open_rows(predicted)
    pad = partial(_pad, n_columns)
    return deliver(map_chunks(pad, source.chunks), source, pad(source.empty))


def _pad(n_columns: int, chunk: Matrix) -> Matrix:
    chunk = to_csr(chunk)
    return wrap_csr(chunk.data, chunk.indices, chunk.indptr, chunk.shape[1] + n_columns)
