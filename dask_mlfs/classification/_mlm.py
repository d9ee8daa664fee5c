"""ML-MLM, the multi-label minimal learning machine."""

from typing import Any, Literal

import numpy as np

from dask_mlfs._blocks.chunks import map_chunks
from dask_mlfs._blocks.estimator import check_count, check_number, check_option
from dask_mlfs._blocks.graph import share
from dask_mlfs._blocks.run import require_memory, unscheduled
from dask_mlfs._core.arrays.csr import Array
from dask_mlfs._core.arrays.distances import index_points, scale_columns
from dask_mlfs._core.classification import mlm
from dask_mlfs._core.classification.decisions import rank_scores
from dask_mlfs._core.selection.scorers import find_scorer
from dask_mlfs._passes.classification.mlm import (
    CHOOSERS,
    Budget,
    draw_sample,
    find_alpha,
    regress,
    tune,
)
from dask_mlfs._passes.classification.training import Training
from dask_mlfs._passes.selection.scoring import Request, score_all_rows
from dask_mlfs._passes.survey import survey
from dask_mlfs.classification._base import Classifier, Fit

_FEW_ROWS = 500
_EXACT_ROWS = 6000
_MOST_REFERENCES = 3000
"""Their coefficients take 72 MB, which a worker of 1 GB can be sent."""
_TUNING_ROWS = 6000


class MLMLMClassifier(Classifier):
    """Predict a row's distance to each label set from its distances to reference points.

    A label's score is the weighted share of the label sets that hold it, where a set weighs its
    predicted distance to the power ``-power_``. Leave-one-out distances tune the power and the
    threshold.

    Parameters
    ----------
    n_references : int, "auto" or "all"
        "auto" takes all distinct rows if there are up to 6,000, and else 3,000.
        The calling process needs 8 K (K + U) bytes, about twice.
    reference_selection : {"random", "stratified", "spread"}
        How to choose when not all are taken: at random, with the labels taking turns, or each the
        furthest from those before.
    feature_weights : array of shape (M,), or a scorer, optional
        Weigh each feature's squared difference by this, or by the root of its score.
    power : float, optional
        By default, the one of 2^3, 2^3.05, ..., 2^6 with the least ranking loss; up to 2^9 if not
        all rows are reference points.
    thresholds : {"plain", "tuned"}
        "plain" is `threshold_` for every label. "tuned" sets one for each, for the best mean of
        micro- and macro-F1 on the leave-one-out scores, so it costs no further fit.
    random_state : int, RandomState or None
        Seeds the samples, which only data too large for an exact fit needs.

    Attributes
    ----------
    power_, threshold_, alpha_ : float
        The threshold gives as many labels as the training rows have, and alpha is the ridge.
    powers_, ranking_losses_ : ndarray
        The search for the power.
    n_references_, n_label_sets_, n_tuning_rows_ : int
        What the fit used.
    references_ : csr_array of shape (K, M)
    label_sets_ : csr_array of shape (U, L)
    label_set_counts_ : ndarray of shape (U,)
    coef_ : ndarray of shape (K, U)
    feature_scales_ : ndarray of shape (M,) or None
        The roots of the feature weights.
    classes_ : ndarray
        The classes of a 1-D y, or else one entry for each label.
    label_names_, label_counts_ : ndarray of shape (L,)
        Each label's name, and the number of training rows that have it.
    thresholds_ : ndarray of shape (L,)
        A row gets each label whose score is above its threshold.
    at_least_one_, needs_a_term_ : bool
        Whether a row with no such label gets its best one, and whether a row of zeros gets none.

    Examples
    --------
    >>> import dask_mlfs as mlfs
    >>> X = [[0, 0], [0, 1], [5, 5], [5, 6], [9, 0], [9, 1]]
    >>> Y = [[1, 0], [1, 0], [1, 1], [1, 1], [0, 1], [0, 1]]
    >>> mlfs.MLMLMClassifier().fit(X, Y).predict([[5, 5.5], [9, 0.5]])
    array([[1, 1],
           [0, 1]])
    """

    def __init__(
        self,
        n_references: int | Literal["auto", "all"] = "auto",
        *,
        reference_selection: Literal["random", "stratified", "spread"] = "random",
        feature_weights: Any = None,
        power: float | None = None,
        thresholds: Literal["plain", "tuned"] = "plain",
        random_state: Any = None,
    ) -> None:
        self.n_references = n_references
        self.reference_selection = reference_selection
        self.feature_weights = feature_weights
        self.power = power
        self.thresholds = thresholds
        self.random_state = random_state

    def _check_parameters(self) -> None:
        if self.n_references not in ("auto", "all"):
            check_count(self.n_references, 'n_references, unless "auto" or "all",')
        check_option(self.reference_selection, "reference_selection", ("random", *CHOOSERS))
        if self.power is not None:
            check_number(self.power, "power", 1e-3, 1e100)

    def _fit(self, training: Training, seed: int) -> Fit:
        is_small = training.features.is_small and training.labels.is_small
        with unscheduled(is_small and training.n_rows <= _FEW_ROWS):
            return self._regress_and_tune(training, seed)

    def _regress_and_tune(self, training: Training, seed: int) -> Fit:
        self.feature_scales_ = self._scales(training, seed)
        X = map_chunks(scale_columns, training.X, share(self.feature_scales_))
        sample = draw_sample(training, X, self._budget(training), self.reference_selection, seed)
        self.references_, self.label_sets_ = sample.references, sample.label_sets
        self.n_references_, self.n_label_sets_ = (
            self.references_.shape[0],
            self.label_sets_.shape[0],
        )
        self.n_tuning_rows_ = sample.tuning_X.shape[0]
        needed = 8 * self.n_references_ * (1.5 * self.n_references_ + 3 * self.n_label_sets_)
        require_memory(needed, f"{self.n_references_:,} reference points", "Lower n_references.")

        points = index_points(self.references_)
        self.alpha_ = find_alpha(self.references_, points)
        self.coef_, left_out, counts = regress(X, training.Y, sample, points, self.alpha_)
        self.label_set_counts_ = np.maximum(counts, 1)  # A lone label's set may have no row.

        doublings = 3 if sample.exact else 6
        grid = 8 * 2 ** np.linspace(0, doublings, doublings * mlm.STEPS_PER_DOUBLING + 1)
        self.powers_ = grid if self.power is None else np.array([float(self.power)])
        tuned = tune(left_out, sample.tuning_Y, self._label_sets(), self.powers_)
        self.ranking_losses_, self.power_, self.threshold_ = (
            tuned.losses,
            tuned.power,
            tuned.threshold,
        )
        return Fit(self.threshold_, rank_scores(tuned.scores, sample.tuning_Y, training.depth))

    def _model(self) -> mlm.Model:
        points = index_points(self.references_)
        return mlm.Model(self.feature_scales_, points, self.coef_, self._label_sets(), self.power_)

    def _label_sets(self) -> mlm.LabelSets:
        return mlm.LabelSets(self.label_sets_, self.label_set_counts_)

    def _budget(self, training: Training) -> Budget:
        if self.n_references == "auto":
            return Budget(_EXACT_ROWS, _MOST_REFERENCES, _MOST_REFERENCES, _TUNING_ROWS)
        count = training.n_rows if isinstance(self.n_references, str) else self.n_references
        few_rows = training.n_rows <= _EXACT_ROWS
        n_sets = _EXACT_ROWS if few_rows else min(max(count, 1000), _MOST_REFERENCES)
        return Budget(count, count, n_sets, max(_TUNING_ROWS, count))

    def _scales(self, training: Training, seed: int) -> Array | None:
        if self.feature_weights is None:
            return None
        if np.ndim(self.feature_weights):
            weights = np.asarray(self.feature_weights, float)
        else:
            data = survey(training.features, training.labels)
            request = Request([find_scorer(self.feature_weights)], data.n_features)
            weights = np.sqrt(score_all_rows(data, request, seed).by_feature.clip(0))
        if (
            weights.shape != (self.n_features_in_,)
            or not (np.isfinite(weights) & (weights >= 0)).all()
        ):
            raise ValueError(
                f"feature_weights must be {self.n_features_in_} numbers, none below 0."
            )
        return np.sqrt(weights / weights.mean()) if weights.any() else None
