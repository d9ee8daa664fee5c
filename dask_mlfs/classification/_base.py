"""What all classifiers share: they check their input, fit one model of label scores, and answer."""

import warnings
from abc import abstractmethod
from collections.abc import Callable
from functools import partial
from itertools import islice
from typing import Any, NamedTuple, Self

import dask
import numpy as np
from scipy.sparse import csr_array
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from dask_mlfs._blocks.chunks import Chunks, map_chunks
from dask_mlfs._blocks.containers import in_order
from dask_mlfs._blocks.estimator import (
    check_count,
    check_features,
    check_option,
    draw_seed,
    keep_label_names,
    require_varying_labels,
)
from dask_mlfs._blocks.graph import share
from dask_mlfs._blocks.inputs import (
    LabelSource,
    Source,
    aligned,
    deliver,
    open_features,
    open_labels,
    open_rows,
)
from dask_mlfs._blocks.run import compute, unscheduled
from dask_mlfs._core.arrays.cleaning import indicate_classes
from dask_mlfs._core.arrays.csr import Array, Matrix, stack_rows, wrap_csr
from dask_mlfs._core.classification import decisions
from dask_mlfs._core.classification.decisions import Ranked, merge_ranked
from dask_mlfs._core.classification.thresholds import choose_thresholds
from dask_mlfs._passes.classification.held_out import rank_rows, rows_in_a_chunk
from dask_mlfs._passes.classification.training import Training, folds, open_training
from dask_mlfs._passes.metrics import Scoring
from dask_mlfs._passes.subsets import Subset, mark

_N_FOLDS = 5
_ROWS_TO_TUNE = 20_000
_LEAST_ROWS_TO_TUNE = 20
_FEW_UNLABELLED = 0.02
_MANY_LABELS = 10_000
"""With more, a dense row of labels is mostly waste."""


class Fit(NamedTuple):
    """What a method's fit tells besides its attributes."""

    threshold: float
    """The method's plain threshold."""
    held_out: Ranked | None = None
    """Scores on rows that the scoring model had not seen, if the fit found some on its way."""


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
        The classes of a 1-D y, or else 0 to L - 1. Scikit-learn would take one or two labels for a
        binary problem, so each of those has a row of [0, 1].
    n_samples_ : int
        The training rows.
    label_names_ : ndarray of shape (L,)
    label_counts_ : ndarray of shape (L,)
        The training rows that have each label. A label with none is never predicted.
    thresholds_ : ndarray of shape (L,)
        A row gets each label whose score is above its threshold.
    at_least_one_ : bool
        Whether a row with no such label gets its best one.
    needs_a_term_ : bool
        Whether a row of zeros gets no label. It is set for the terms of text.
    """

    thresholds: str
    random_state: Any
    label_names_: Array
    needs_a_term_ = False

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from X and y.

        Parameters
        ----------
        X : array, sparse matrix or frame, in memory or in Dask, of shape (N, M)
        y : the same, of shape (N, L) with 0/1 or -1/+1, or (N,) with classes or lists of tags
        """
        return self._fit_and_tune(self._open(X, y), draw_seed(self.random_state))

    def tune_thresholds(self, X: Any, y: Any) -> Self:
        """Set the thresholds on rows that the fit has not seen."""
        check_is_fitted(self)
        if not self._has_thresholds:
            raise ValueError("Of three or more classes the best is predicted, with no threshold.")
        held_out = open_training(check_features(self, X, reset=False), self._open_known(y))
        self.at_least_one_ = self._tags_every_row(held_out)
        self._set_thresholds(self._rank_rows(held_out))
        return self

    def predict(self, X: Any) -> Any:
        """(N, L) of 0 and 1, or (N,) classes if y was 1-D. Above 10,000 labels it is sparse."""
        check_is_fitted(self)
        if not self.multilabel_:
            return self._apply(X, partial(self._predictor().answer, self._as_classes().best))
        return self._predict_labels(X, is_dense=len(self.label_counts_) <= _MANY_LABELS)

    def predict_proba(self, X: Any) -> Any:
        """(N, L) label scores from 0 to 1 or, if y was 1-D, each class's share of them.

        Those of `LinearClassifier` are calibrated probabilities. The others only rank labels.
        """
        check_is_fitted(self)
        return self._apply(X, self._scorer(), is_wide=True)

    def predict_top(self, X: Any, n: int = 5) -> Any:
        """(N, n) each row's best labels or classes, best first, by their position."""
        check_is_fitted(self)
        count, predictor = check_count(n, "n"), self._predictor()
        if self.multilabel_:
            return self._apply(X, partial(predictor.top, count))
        return self._apply(X, partial(predictor.answer, partial(self._as_classes().top, count)))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of rows whose labels are all right. It holds the predictions in memory."""
        from sklearn.metrics import accuracy_score

        [predicted] = dask.compute(self.predict(X))
        if self.multilabel_:
            y = stack_rows(compute(self._open_known(y).chunks.parts, "reading labels"))
        return float(accuracy_score(y, predicted, sample_weight=sample_weight))

    @abstractmethod
    def _check_parameters(self) -> None:
        """Refuse bad parameters before any data is read."""

    @abstractmethod
    def _fit(self, training: Training, seed: int) -> Fit:
        """Set the attributes that `_model` needs."""

    @abstractmethod
    def _model(self) -> decisions.LabelScoreModel:
        """What workers need to score rows."""

    def _require_memory(self, n_features: int, n_labels: int) -> None:
        """Refuse a model that cannot fit. A tagger asks before it selects any feature."""

    def _open(self, X: Any, y: Any) -> Training:
        self._check_parameters()
        check_option(self.thresholds, "thresholds", ("plain", "tuned"))
        return open_training(check_features(self, X, reset=True), open_labels(y))

    def _fit_in_tagger(
        self, X: Any, y: Any, held_out: Subset | None, pilot_X: Any, is_text: bool
    ) -> Self:
        """`fit`, given the rows that the selector of `pilot_X`, or else of X, has not seen."""

        def with_held_out(rows: Training) -> Training:
            own = held_out and mark(aligned(rows.X, held_out.masks)[1])
            return rows._replace(held_out=own, is_text=is_text)

        training = with_held_out(self._open(X, y))
        if pilot_X is not None:
            pilot = open_training(open_features(pilot_X), training.labels)
            training = training._replace(pilot=with_held_out(pilot))
        return self._fit_and_tune(training, draw_seed(self.random_state))

    def _fit_and_tune(self, training: Training, seed: int) -> Self:
        require_varying_labels(training.positives, training.n_rows)
        self._require_memory(self.n_features_in_, len(training.positives))
        held_out = self._fit_plainly(training, seed).held_out
        if self._tunes(training):
            self.at_least_one_ = self._tags_every_row(training)
            if held_out := held_out or self._rank_held_out(training, seed):
                self._set_thresholds(held_out)
        return self

    def _fit_plainly(self, training: Training, seed: int) -> Fit:
        labels = training.labels
        self.multilabel_ = labels.classes is None
        self.classes_ = (
            label_classes(len(labels.names)) if labels.classes is None else labels.classes
        )
        keep_label_names(self, labels)
        self.label_counts_, self.n_samples_ = training.positives, training.n_rows
        self.label_dtype_ = labels.dtype.str
        self.at_least_one_, self.needs_a_term_ = False, training.is_text
        fit = self._fit(training, seed)
        self.thresholds_ = np.where(self.label_counts_ > 0, fit.threshold, 1.0)
        return fit

    def _tunes(self, training: Training) -> bool:
        return (
            self.thresholds == "tuned"
            and self._has_thresholds
            and training.n_rows >= _LEAST_ROWS_TO_TUNE
        )

    def _rank_held_out(self, training: Training, seed: int) -> Ranked | None:
        """The scores of some folds, each from a model that was fitted without it."""
        ranked = []
        for kept, held_out in islice(
            folds(training, _N_FOLDS, seed), -(-_N_FOLDS * _ROWS_TO_TUNE // training.n_rows)
        ):
            twin = clone(self)
            with warnings.catch_warnings(action="ignore", category=UserWarning):  # Said already.
                twin._fit_plainly(kept, seed)
            ranked.append(twin._rank_rows(held_out))
        return merge_ranked(ranked)

    def _tags_every_row(self, rows: Training) -> bool:
        return len(self.label_counts_) > 1 and rows.n_unlabelled <= _FEW_UNLABELLED * rows.n_rows

    def _set_thresholds(self, held_out: Ranked) -> None:
        thresholds = choose_thresholds(held_out, self.at_least_one_)
        self.thresholds_ = np.where(self.label_counts_ > 0, thresholds, 1.0)

    @property
    def _has_thresholds(self) -> bool:
        return self.multilabel_ or len(self.classes_) == 2

    def _as_classes(self) -> decisions.Classes:
        flipped = bool(self.label_names_[0] == self.classes_[0])
        return decisions.Classes(self.classes_, flipped, self.thresholds_[0])

    def _open_known(self, y: Any) -> LabelSource:
        """Other rows' labels, in the columns of the fit."""
        known = self.label_names_ if self.multilabel_ else None
        labels = open_labels(in_order(y, self.label_names_), known)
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

    def _predictor(self, to_tag: bool = False) -> decisions.Predictor:
        """Scores that are used `to_tag` leave out the rows that may get no label."""
        needs_a_term = to_tag and self.multilabel_ and self.needs_a_term_
        return decisions.Predictor(self._model(), self.label_counts_ > 0, needs_a_term)

    def _tagger(self, top: int | None = None) -> Callable[[Matrix], csr_array]:
        """From a chunk of X to the scores of its tags, or of its `top` best labels, best first."""
        if not self.multilabel_:
            return partial(self._predictor().best_classes, self._as_classes(), top or 1)
        if top:
            count = min(top, int(np.count_nonzero(self.label_counts_)))
            return partial(self._predictor().shortlist, count, None)
        return partial(self._predictor(to_tag=True).tags, self.thresholds_, self.at_least_one_)

    def _scorer(self) -> Callable[[Matrix], Array]:
        """From a chunk of X to what `predict_proba` gives."""
        decide = np.asarray if self.multilabel_ else self._as_classes().shares
        return partial(self._predictor().answer, decide)

    def _ranker(self) -> Callable[[Matrix], Array]:
        """Like `_scorer`, but any values in the same order will do."""
        return self._scorer()

    def _predict_labels(self, X: Any, is_dense: bool) -> Any:
        indicate = partial(_indicators, self._tagger(), self.label_dtype_, is_dense)
        return self._apply(X, indicate, is_wide=is_dense)

    def _answers_to_measure(self, X: Any) -> tuple[Any, Scoring]:
        check_is_fitted(self)
        predicted = self._predict_labels(X, is_dense=False) if self.multilabel_ else self.predict(X)
        rows = _shared_out(check_features(self, X, reset=False))
        return predicted, Scoring(rows, self._ranker())

    def _rank_rows(self, rows: Training) -> Ranked:
        return rank_rows(rows, partial(self._predictor(to_tag=True).shortlist, rows.depth, None))

    def _apply(self, X: Any, function: Callable[[Matrix], Matrix], is_wide: bool = False) -> Any:
        """`is_wide` says that the function gives a value for each label."""
        features = check_features(self, X, reset=False)
        chunks = _shared_out(features)
        if is_wide:
            chunks = chunks.at_most(rows_in_a_chunk(len(self.label_counts_)))
        empty = function(np.empty((0, self.n_features_in_))) if features.lazy else None
        with unscheduled(features.is_small and len(chunks.parts) == 1):
            return deliver(map_chunks(_call, share(function), chunks), features, empty)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "thresholds_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.classifier_tags.multi_label = True
        return tags


def label_classes(n_labels: int) -> Array:
    """`classes_` for a 2-D Y."""
    return np.arange(n_labels) if n_labels > 2 else np.tile([0, 1], (n_labels, 1))


def _shared_out(features: Source) -> Chunks:
    """A chunk of features in memory may be too little to share out, and yet much work."""
    chunks = features.chunks
    return chunks if features.lazy else chunks.at_most(1024 + chunks.bounds[-1] // 64)


def _indicators(
    tag: Callable[[Matrix], csr_array], dtype: str, is_dense: bool, X: Matrix
) -> Matrix:
    tags = tag(X)
    indicators = wrap_csr(np.ones(tags.nnz, np.int8), tags.indices, tags.indptr, tags.shape[1])
    return (indicators.toarray() if is_dense else indicators.sorted_indices()).astype(dtype)


def _call(function: Callable[[Matrix], Matrix], X: Matrix) -> Matrix:
    return function(X)
