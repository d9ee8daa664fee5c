"""Dropping repeated rows, from data or on the way into an estimator's `fit`."""

from collections.abc import Callable
from copy import deepcopy
from typing import Any, Self

import dask
import numpy as np
from sklearn.base import BaseEstimator, MetaEstimatorMixin, clone
from sklearn.utils import Tags, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from dask_mlfs._blocks.estimator import check_features
from dask_mlfs._blocks.inputs import (
    Source,
    deliver_rows,
    open_features,
    open_labels,
    open_rows,
    require_same_rows,
)
from dask_mlfs._blocks.run import compute
from dask_mlfs._core.arrays.csr import Array
from dask_mlfs._passes.duplicates import find_firsts
from dask_mlfs._passes.subsets import Subset


def drop_duplicates(X: Any, Y: Any, *, compare_labels: bool = False) -> tuple[Any, Any]:
    """Keep the first of each group of rows with equal features.

    X is read once, for an 8-byte hash of each row. Dask input gives lazy output.

    Parameters
    ----------
    X, Y : array, sparse matrix or frame, in memory or in Dask
        Y may be None.
    compare_labels : bool
        Whether rows must have equal labels too.

    Returns
    -------
    X, Y : the rows that are left, in order

    Examples
    --------
    >>> import dask_mlfs as mlfs
    >>> X, y = mlfs.drop_duplicates([[1, 0], [2, 2], [1, 0]], ["a", "b", "c"])
    >>> y.tolist()
    ['a', 'b']
    """
    return _drop(X, open_features(X), Y, compare_labels)


def _inner_has(name: str) -> Callable[[Any], bool]:
    return lambda self: hasattr(getattr(self, "estimator_", self.estimator), name)


class WithoutDuplicates(MetaEstimatorMixin, BaseEstimator):
    """Fit an estimator on the rows that `drop_duplicates` keeps. Every row gets a prediction.

    It wraps the estimator because a step of a `Pipeline` cannot drop rows of y.

    Parameters
    ----------
    estimator : a classifier or a regressor
    compare_labels : bool
        Whether duplicates must have equal labels too.

    Attributes
    ----------
    estimator_ : the fitted clone of `estimator`

    Examples
    --------
    >>> import dask_mlfs as mlfs
    >>> from sklearn.dummy import DummyClassifier
    >>> X, y = [[0], [0], [0], [1], [2]], ["spam", "spam", "spam", "ham", "ham"]
    >>> mlfs.WithoutDuplicates(DummyClassifier()).fit(X, y).predict([[0]]).tolist()
    ['ham']
    """

    def __init__(self, estimator: Any, compare_labels: bool = False) -> None:
        self.estimator = estimator
        self.compare_labels = compare_labels

    def fit(self, X: Any, y: Any) -> Self:
        """Drop the duplicates, then fit a clone of `estimator`. Dask input reaches it lazily."""
        features = check_features(self, X, reset=True)
        self.estimator_ = clone(self.estimator).fit(*_drop(X, features, y, self.compare_labels))
        return self

    @available_if(_inner_has("predict"))
    def predict(self, X: Any, **options: Any) -> Any:
        """The estimator's predictions."""
        return self._fitted().predict(X, **options)

    @available_if(_inner_has("predict_proba"))
    def predict_proba(self, X: Any) -> Any:
        """The estimator's probabilities."""
        return self._fitted().predict_proba(X)

    @available_if(_inner_has("predict_top"))
    def predict_top(self, X: Any, n: int = 5) -> Any:
        """The estimator's best labels."""
        return self._fitted().predict_top(X, n)

    @available_if(_inner_has("decision_function"))
    def decision_function(self, X: Any) -> Any:
        """The estimator's margins."""
        return self._fitted().decision_function(X)

    @available_if(_inner_has("score"))
    def score(self, X: Any, y: Any) -> float:
        """The estimator's score, on every row."""
        return self._fitted().score(X, y)

    @property
    def classes_(self) -> Array:
        """The estimator's classes."""
        return self._fitted().classes_

    def _fitted(self) -> Any:
        check_is_fitted(self, "estimator_")
        return self.estimator_

    def __sklearn_tags__(self) -> Tags:
        tags = deepcopy(get_tags(self.estimator))
        tags.input_tags.allow_nan = tags.array_api_support = False
        tags.transformer_tags = None
        return tags


def _drop(X: Any, features: Source, Y: Any, compare_labels: bool) -> tuple[Any, Any]:
    firsts = find_firsts(features.chunks, open_labels(Y).chunks if compare_labels else None)
    features = features._replace(chunks=features.chunks._replace(lengths=firsts.masks.lengths))
    return _keep(firsts, X, features), None if Y is None else _keep(firsts, Y, open_rows(Y))


def _keep(rows: Subset, data: Any, source: Source) -> Any:
    """Frames stay frames, because estimators record the names of their columns."""
    if not hasattr(data, "columns"):
        return deliver_rows(rows.of(source.chunks), source)
    if dask.is_dask_collection(data):
        kept = deliver_rows(rows.of(source.chunks), source)
        return kept.to_dask_dataframe(columns=data.columns)
    mask = np.concatenate(compute(rows.masks.parts, "marking rows"))
    require_same_rows([len(mask)], [len(data)])
    return data.iloc[mask]
