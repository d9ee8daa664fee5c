"""How a tagger's steps are fitted. `train` ships the result, and `evaluate` and `compare` measure it.

It differs from `Pipeline.fit` in two ways. The rows that calibrate a `LinearClassifier` are kept from
the steps before it too. And tf-idf rows get length 1 again after a selector, so that the selected
terms alone can make them.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import dask
import numpy as np
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline, make_pipeline

from dask_mlfs._blocks.chunks import map_chunks
from dask_mlfs._blocks.estimator import draw_seed
from dask_mlfs._blocks.inputs import aligned, deliver, open_features, open_rows
from dask_mlfs._blocks.keep import keep_collection
from dask_mlfs._blocks.run import compute
from dask_mlfs._core.csr import to_csr
from dask_mlfs._core.scaling import unit_rows
from dask_mlfs._passes.held_out import choose_held_out
from dask_mlfs._passes.subsets import Subset
from dask_mlfs.classification import Classifier, LinearClassifier
from dask_mlfs.selection import Selector
from dask_mlfs.text import TextVectorizer


class UnitRows(BaseEstimator):
    """Scales each row to length 1. A saved tagger does without: its vectorizer does that."""

    def fit(self, X: Any, y: Any = None) -> Self:
        return self

    def transform(self, X: Any) -> Any:
        features = open_features(X)
        chunks = map_chunks(unit_rows, map_chunks(to_csr, features.chunks))
        return deliver(chunks, features, to_csr(features.empty).astype(float))


class SelectionRows(NamedTuple):
    """The rows that the steps before a classifier may see, and those that they may not."""

    X: Any
    Y: Any
    held_out: Subset | None = None


def fit_tagger(steps: Sequence[Any], X: Any, Y: Any, made_by: TextVectorizer | None) -> Pipeline:
    """Fit `steps` in place. If X holds terms already, they were `made_by` that vectorizer."""
    first, *others = steps
    if not isinstance(steps[-1], Classifier):
        return make_pipeline(*steps).fit(X, Y)
    if isinstance(first, TextVectorizer):
        terms = keep_collection(first.fit_transform(X))
        return make_pipeline(
            first, *(step for _, step in fit_tagger(others, terms, Y, first).steps)
        )
    *front, classifier = steps
    rows = selection_rows(classifier, X, Y) if front else SelectionRows(X, Y)
    if front:
        make_pipeline(*front).fit(rows.X, rows.Y)
        front += rescaling(front, made_by)
        X = keep_collection(apply_steps(front, X))
    return make_pipeline(*front, fit_classifier(classifier, X, Y, rows, made_by))


def selection_rows(classifier: Any, X: Any, Y: Any) -> SelectionRows:
    """All the rows, but for any that will calibrate the classifier."""
    if not isinstance(classifier, LinearClassifier):
        return SelectionRows(X, Y)
    chunks, _ = aligned(open_features(X).chunks, open_rows(Y).chunks)
    held_out = choose_held_out(chunks, draw_seed(classifier.random_state))
    if not held_out:
        return SelectionRows(X, Y)
    others = held_out.others()
    return SelectionRows(_take(X, others), _take(Y, others), held_out)


def rescaling(front: Sequence[Any], made_by: TextVectorizer | None) -> list[UnitRows]:
    """The step that follows a lone selector of tf-idf terms, or none."""
    selects = len(front) == 1 and isinstance(front[0], Selector)
    return [UnitRows()] if selects and made_by and made_by.weighting == "tfidf" else []


def apply_steps(steps: Sequence[Any], X: Any) -> Any:
    """X through fitted transformers."""
    for step in steps:
        X = step.transform(X)
    return X


def fit_classifier(
    classifier: Any, X: Any, Y: Any, rows: SelectionRows, made_by: TextVectorizer | None
) -> Any:
    """Fit the last step, on all the rows."""
    if not isinstance(classifier, Classifier):
        return classifier.fit(X, Y)
    return classifier._fit_in_tagger(X, Y, rows.held_out, is_text=made_by is not None)


def _take(data: Any, rows: Subset) -> Any:
    """A frame stays one, because the steps are to know its columns' names."""
    if not hasattr(data, "iloc") or data.ndim == 1:
        return keep_collection(rows.take(open_rows(data)))
    if not dask.is_dask_collection(data):
        return data[np.concatenate(compute(rows.masks.parts, "marking rows"))]
    import dask.dataframe as dd

    return dd.from_dask_array(rows.take(open_rows(data)), columns=data.columns)
