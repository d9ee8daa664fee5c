"""What all classifiers share: they check their input, fit one model of label scores, and answer."""

from abc import abstractmethod
from collections.abc import Callable
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from dask_mlfs._blocks.chunks import map_chunks
from dask_mlfs._blocks.estimator import check_count, check_features, draw_seed
from dask_mlfs._blocks.graph import share
from dask_mlfs._blocks.inputs import deliver, open_labels
from dask_mlfs._core import decisions
from dask_mlfs._core.csr import Array
from dask_mlfs._passes.training import Training, open_training

_ANSWER_BYTES = 2**25


class Classifier(ClassifierMixin, BaseEstimator):
    """A scikit-learn classifier whose answers are lazy on Dask input, and eager on any other.

    Attributes
    ----------
    classes_ : ndarray
        The classes of a 1-D y, or else 0 to L - 1.
    label_names_ : ndarray of shape (L,)
    label_counts_ : ndarray of shape (L,)
        The training rows that have each label. A label with none is never predicted.
    thresholds_ : ndarray of shape (L,)
        A row gets each label whose score is above its threshold.
    at_least_one_ : bool
        Whether a row with no such label gets its best one.
    """

    random_state: Any

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from X and y.

        Parameters
        ----------
        X : array, sparse matrix or frame, in memory or in Dask, of shape (N, M)
        y : the same, of shape (N, L) with 0/1 or -1/+1, or of shape (N,) with classes
        """
        self._check_parameters()
        training = open_training(check_features(self, X, reset=True), open_labels(y))
        labels = training.labels
        self.multilabel_ = labels.classes is None
        self.classes_ = np.arange(len(labels.names)) if self.multilabel_ else labels.classes
        self.label_dtype_ = labels.dtype.str
        self.label_names_, self.label_counts_ = labels.names, training.positives
        threshold = self._fit(training, draw_seed(self.random_state))
        self.at_least_one_ = False
        self.thresholds_ = np.where(training.positives > 0, threshold, 1.0)
        return self

    def predict(self, X: Any) -> Any:
        """(N, L) of 0 and 1, or (N,) classes if y was 1-D."""
        rule = self._rule()
        if self.multilabel_:
            return self._answer(X, partial(decisions.indicators, rule, self.label_dtype_))
        return self._answer(X, partial(decisions.best_class, rule, self._flipped, self.classes_))

    def predict_proba(self, X: Any) -> Any:
        """(N, L) label scores from 0 to 1 or, if y was 1-D, each class's share of them.

        The scores rank labels, and are not calibrated.
        """
        rule = self._rule()
        shares = partial(decisions.class_shares, rule, self._flipped)
        return self._answer(X, np.asarray if self.multilabel_ else shares)

    def predict_top(self, X: Any, n: int = 5) -> Any:
        """(N, n) each row's best labels, best first, as positions in `label_names_`."""
        check_is_fitted(self)
        return self._answer(X, partial(decisions.top_labels, check_count(n, "n")))

    @abstractmethod
    def _check_parameters(self) -> None:
        """Refuse bad parameters before any data is read."""

    @abstractmethod
    def _fit(self, training: Training, seed: int) -> float:
        """Set the attributes that `_model` needs, and give the method's plain threshold."""

    @abstractmethod
    def _model(self) -> decisions.Model:
        """What workers need to score rows."""

    @property
    def _flipped(self) -> bool:
        return bool(self.label_names_[0] == self.classes_[0])

    def _rule(self) -> decisions.Rule:
        check_is_fitted(self)
        return decisions.Rule(self.thresholds_, self.at_least_one_)

    def _answer(self, X: Any, decide: Callable[[Array], Array]) -> Any:
        features, seen = check_features(self, X, reset=False), self.label_counts_ > 0
        chunks = features.chunks.at_most(max(_ANSWER_BYTES // (8 * len(seen)), 1))
        if not features.lazy:
            chunks = chunks.at_most(1024 + features.chunks.bounds[-1] // 64)
        answers = map_chunks(decisions.answer, chunks, share(self._model()), seen, decide)
        return deliver(answers, features, decide(np.empty((0, len(seen)))))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "thresholds_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.classifier_tags.multi_label = True
        return tags
