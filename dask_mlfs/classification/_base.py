"""What all classifiers share: they check their input, fit one model of label scores, and answer."""

import warnings
from abc import abstractmethod
from collections.abc import Callable
from functools import partial
from itertools import islice
from typing import Any, Self

import dask
import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.metrics import accuracy_score
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from dask_mlfs._blocks.chunks import Chunks, Reduction, add_fields, map_chunks, map_reduce
from dask_mlfs._blocks.containers import in_order
from dask_mlfs._blocks.estimator import check_count, check_features, check_option, draw_seed
from dask_mlfs._blocks.graph import share
from dask_mlfs._blocks.inputs import Labels, deliver, open_labels, open_rows
from dask_mlfs._blocks.run import compute
from dask_mlfs._core import decisions
from dask_mlfs._core.cleaning import indicate_classes
from dask_mlfs._core.csr import Array, stack_rows
from dask_mlfs._core.thresholds import choose_rule, count_scores
from dask_mlfs._passes.training import Training, folds, open_training

_ANSWER_BYTES = 2**25
_N_FOLDS = 5
_ROWS_TO_TUNE = 20_000
_LEAST_ROWS_TO_TUNE = 20
_FEW_UNLABELLED = 0.02


class Classifier(ClassifierMixin, BaseEstimator):
    """A scikit-learn classifier whose answers are lazy on Dask input, and eager on any other.

    Parameters
    ----------
    thresholds : {"plain", "tuned"}
        "plain" is the method's own threshold. "tuned" sets one for each label, for the best mean of
        micro- and macro-F1 on held-out rows: up to five more fits, each without one fold.
        It changes nothing under 20 rows, or for three or more classes, of which the best wins.
    random_state : int, RandomState or None
        Seeds the folds and any sample of rows.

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

    thresholds: str
    random_state: Any

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from X and y.

        Parameters
        ----------
        X : array, sparse matrix or frame, in memory or in Dask, of shape (N, M)
        y : the same, of shape (N, L) with 0/1 or -1/+1, or of shape (N,) with classes
        """
        self._check_parameters()
        check_option(self.thresholds, "thresholds", ("plain", "tuned"))
        training = open_training(check_features(self, X, reset=True), open_labels(y))
        seed = draw_seed(self.random_state)
        self._fit_plainly(training, seed)
        if self._tunes(training):
            self._set_rule(self._count_held_out(training, seed), training)
        return self

    def tune_thresholds(self, X: Any, y: Any) -> Self:
        """Set the thresholds on rows that the fit has not seen."""
        check_is_fitted(self)
        if not self._has_thresholds:
            raise ValueError("Of three or more classes the best is predicted, with no threshold.")
        held_out = open_training(check_features(self, X, reset=False), self._open_known(y))
        self._set_rule(self._count_scores(held_out), held_out)
        return self

    def predict(self, X: Any) -> Any:
        """(N, L) of 0 and 1, or (N,) classes if y was 1-D."""
        check_is_fitted(self)
        rule = decisions.Rule(self.thresholds_, self.at_least_one_)
        tag = partial(decisions.indicators, rule, self.label_dtype_)
        return self._answer(X, tag if self.multilabel_ else self._as_classes().best)

    def predict_proba(self, X: Any) -> Any:
        """(N, L) label scores from 0 to 1 or, if y was 1-D, each class's share of them.

        The scores rank labels, and are not calibrated.
        """
        check_is_fitted(self)
        return self._answer(X, np.asarray if self.multilabel_ else self._as_classes().shares)

    def predict_top(self, X: Any, n: int = 5) -> Any:
        """(N, n) each row's best labels or classes, best first, as positions in `classes_`."""
        check_is_fitted(self)
        top = decisions.top_labels if self.multilabel_ else self._as_classes().top
        return self._answer(X, partial(top, check_count(n, "n")))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of rows whose labels are all right. It holds the predictions in memory."""
        [predicted] = dask.compute(self.predict(X))
        if self.multilabel_:
            y = stack_rows(compute(self._open_known(y).chunks.parts, "reading labels")).toarray()
        return float(accuracy_score(y, predicted, sample_weight=sample_weight))

    @abstractmethod
    def _check_parameters(self) -> None:
        """Refuse bad parameters before any data is read."""

    @abstractmethod
    def _fit(self, training: Training, seed: int) -> float:
        """Set the attributes that `_model` needs, and give the method's plain threshold."""

    @abstractmethod
    def _model(self) -> decisions.Model:
        """What workers need to score rows."""

    def _fit_plainly(self, training: Training, seed: int) -> None:
        labels = training.labels
        self.multilabel_ = labels.classes is None
        self.classes_ = np.arange(len(labels.names)) if labels.classes is None else labels.classes
        self.label_names_, self.label_counts_ = labels.names, training.positives
        self.label_dtype_ = labels.dtype.str
        self.at_least_one_ = False
        self.thresholds_ = np.where(training.positives > 0, self._fit(training, seed), 1.0)

    def _tunes(self, training: Training) -> bool:
        return (
            self.thresholds == "tuned"
            and self._has_thresholds
            and training.n_rows >= _LEAST_ROWS_TO_TUNE
        )

    def _count_held_out(self, training: Training, seed: int) -> Array:
        """`count_scores` for rows that the model which scores them has not seen."""
        counts = []
        for kept, held_out in islice(
            folds(training, _N_FOLDS, seed), -(-_N_FOLDS * _ROWS_TO_TUNE // training.n_rows)
        ):
            twin = clone(self)
            with warnings.catch_warnings(action="ignore", category=UserWarning):  # Said already.
                twin._fit_plainly(kept, seed)
            counts.append(twin._count_scores(held_out))
        return add_fields(counts)

    def _count_scores(self, rows: Training) -> Array:
        X, Y = (each.at_most(self._rows_in_a_chunk) for each in (rows.X, rows.Y))
        scores = self._map(X, np.asarray)
        return compute([map_reduce(Reduction(count_scores, add_fields), scores, Y)], "tuning")[0]

    def _set_rule(self, counts: Array, rows: Training) -> None:
        tagged = len(self.label_counts_) > 1 and rows.n_unlabelled <= _FEW_UNLABELLED * rows.n_rows
        thresholds, self.at_least_one_ = choose_rule(counts, tagged)
        self.thresholds_ = np.where(self.label_counts_ > 0, thresholds, 1.0)

    @property
    def _rows_in_a_chunk(self) -> int:
        return max(_ANSWER_BYTES // (8 * len(self.label_counts_)), 1)

    @property
    def _has_thresholds(self) -> bool:
        return self.multilabel_ or len(self.classes_) == 2

    def _as_classes(self) -> decisions.Classes:
        flipped = bool(self.label_names_[0] == self.classes_[0])
        return decisions.Classes(self.classes_, flipped, self.thresholds_[0])

    def _open_known(self, y: Any) -> Labels:
        """Other rows' labels, in the columns of the fit."""
        labels = open_labels(in_order(y, self.label_names_))
        if self.multilabel_ and labels.classes is None and len(labels.names) == len(self.classes_):
            return labels
        if (
            self.multilabel_
            or labels.classes is None
            or not set(labels.classes) <= set(self.classes_)
        ):
            raise ValueError(f"y must have the {len(self.classes_)} labels or classes of the fit.")
        return labels._replace(
            chunks=map_chunks(indicate_classes, open_rows(y).chunks, self.label_names_)
        )

    def _answer(self, X: Any, decide: Callable[[Array], Array]) -> Any:
        features = check_features(self, X, reset=False)
        chunks = features.chunks.at_most(self._rows_in_a_chunk)
        if not features.lazy:  # A chunk of features may be too little to share out, yet much work.
            chunks = chunks.at_most(1024 + chunks.bounds[-1] // 64)
        empty = decide(np.empty((0, len(self.label_counts_))))
        return deliver(self._map(chunks, decide), features, empty)

    def _map(self, X: Chunks, decide: Callable[[Array], Array]) -> Chunks:
        return map_chunks(decisions.answer, X, share(self._model()), self.label_counts_ > 0, decide)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "thresholds_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.classifier_tags.multi_label = True
        return tags
