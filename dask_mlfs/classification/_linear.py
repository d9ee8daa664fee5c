"""`LinearClassifier`."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, Literal, Self

import numpy as np
from scipy.sparse import csc_array, csr_array
from sklearn.utils.validation import check_is_fitted

from dask_mlfs._blocks.chunks import Chunks
from dask_mlfs._blocks.estimator import check_number, check_option, draw_seed
from dask_mlfs._blocks.inputs import open_weights
from dask_mlfs._core.arrays.csr import Array, Matrix, row_ids, wrap_csr
from dask_mlfs._core.arrays.scaling import Scaling, rounded
from dask_mlfs._core.classification.calibration import Calibration, calibrate, to_probabilities
from dask_mlfs._core.classification.decisions import NO_SCORE, SURE, Ranked, empty_rows
from dask_mlfs._core.classification.linear import LinearModel
from dask_mlfs._core.classification.svm import Objective, Pruning
from dask_mlfs._core.classification.thresholds import threshold_for_precision
from dask_mlfs._passes.classification.held_out import choose_held_out, rank_rows
from dask_mlfs._passes.classification.linear import Profile, profile_rows, standardize, train_linear
from dask_mlfs._passes.classification.training import Training
from dask_mlfs._passes.subsets import Subset
from dask_mlfs.classification._base import Classifier, Fit

_USUAL_COST = 0.25
_LEAST_TOTAL_COST = 100
"""Over all rows. With less, a dozen rows could not move a margin across zero."""
_SQUARED_LENGTH = 4
"""Of a row, on average, after its features are standardized."""
_TERM_BIAS_SCALE = 0.3
_PRUNED_MARGIN = 0.6
"""A term's weight is dropped if a row with that weight on every term would gain less than this."""
_LEAST_SHARE = 0.1
"""But not if it reaches this share of its label's largest."""
_FEW_TAGS = 500
"""A precision of 0.9 that is measured on this many is still uncertain by nearly three points."""
_NEVER = -1e5
"""The decision value of a label that no training row has."""


class LinearClassifier(Classifier):
    """One linear SVM for each label, with calibrated probabilities. It learns from every row.

    Some rows are held out for most of the fit. They calibrate the scores and set
    the thresholds, and then join the other rows. `train` keeps them from the selector too.

    Parameters
    ----------
    C : float or "auto"
        The cost of errors, on the scaled features. "auto" is 0.25, and more under 400 rows.
    thresholds : {"tuned", "plain"}
        "tuned" sets one for each label, for the best mean of micro- and macro-F1 on the held-out
        rows. "plain" is a probability of a half. Of 1-D classes, the likeliest is always predicted.
    precision : float, optional
        In place of `thresholds`, give as many tags as possible while this share of them is right.
        A row may then get none. More rows are held out for it: a quarter, up to 20,000.
    scale : {"auto", "rows", "features", "none"}
        "rows" scales each row to length 1, as suits text, and gives an empty row no label.
        "features" standardizes each feature. "auto" is "rows" for features that are like terms:
        at least 20, none below 0, mostly 0, and of like size. It is "features" for any others.
    balance : float
        Errors on a label's rarer side cost more, by the ratio of the two sides to this power.
    random_state : int, RandomState or None
        Chooses the held-out rows.

    Attributes
    ----------
    coef_ : csc_array of shape (L, M)
    intercept_ : ndarray of shape (L,)
        With `coef_`, it gives the decision values, from rows of length 1 if `unit_rows_`.
    unit_rows_ : bool
    calibration_curve_ : ndarray of shape (2, knots)
        Decision values, and the log-odds that they stand for.
    expected_recall_ : float
        With `precision`, the share of the held-out rows' labels that passed the threshold.
    n_held_out_ : int
        The rows that calibrated the scores. Under about 150 rows there are none, and the log-odds
        are four times the SVM's margin.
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
    >>> X = [[3, 0], [3, 3], [0, 3], [0, 0]]
    >>> Y = [[1, 0], [1, 1], [0, 1], [0, 0]]
    >>> mlfs.LinearClassifier().fit(X, Y).predict([[0, 3]])
    array([[0, 1]])
    """

    def __init__(
        self,
        C: float | Literal["auto"] = "auto",
        thresholds: Literal["tuned", "plain"] = "tuned",
        *,
        precision: float | None = None,
        scale: Literal["auto", "rows", "features", "none"] = "auto",
        balance: float = 0.3,
        random_state: Any = 0,
    ) -> None:
        self.C = C
        self.thresholds = thresholds
        self.precision = precision
        self.scale = scale
        self.balance = balance
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from X and y.

        Parameters
        ----------
        X : array, sparse matrix or frame, in memory or in Dask, of shape (N, M)
        y : the same, of shape (N, L) with 0/1 or -1/+1, or (N,) with classes or lists of tags
        sample_weight : array of shape (N,), in memory or in Dask, optional
            A row of weight 2 counts as two rows, and one of weight 0 as none.
        """
        training = self._open(X, y)
        if sample_weight is not None:
            training = training._replace(weights=open_weights(sample_weight, training.X))
        return self._fit_and_tune(training, draw_seed(self.random_state))

    def decision_function(self, X: Any) -> Any:
        """(N, L) values that are linear in the features, and 0 at a probability of a half.

        For two classes they are (N,), and above 0 for the second.
        """
        check_is_fitted(self)
        if self.multilabel_ or len(self.classes_) != 2:
            return self._apply(X, self._model()._replace(curve=None).scores, is_wide=True)
        sign = -1 if self._as_classes().flipped else 1
        return self._apply(X, partial(_one_column, self._model()._replace(curve=None), sign))

    @property
    def coef_(self) -> csc_array:
        """`weights_` is stored by feature, which is how a prediction reads it."""
        return self.weights_.T

    def _check_parameters(self) -> None:
        if self.C != "auto":
            check_number(self.C, 'C, unless "auto",', 1e-12, 1e12)
        check_option(self.scale, "scale", ("auto", "rows", "features", "none"))
        check_number(self.balance, "balance", 0, 1)
        if self.precision is not None:
            check_number(self.precision, "precision", 0.01, 0.999)

    def _fit(self, training: Training, seed: int) -> Fit:
        if self.precision and not self.multilabel_:
            raise ValueError(
                "precision needs labels. Of 1-D classes, the likeliest is always predicted."
            )
        if training.pilot:
            rows = training.pilot
            assert rows.held_out is not None
            [first], _ = self._solve(rows.only(rows.held_out.others()))
            [last], profile = self._solve(training._replace(held_out=None))
        else:
            rows = training._replace(
                held_out=training.held_out or self._choose_held_out(training.X, seed)
            )
            models, profile = self._solve(rows)
            first, last = models[0], models[-1]
        self.label_counts_ = np.where(profile.positives > 0, training.positives, 0)
        self.unit_rows_ = last.unit_rows
        self.needs_a_term_ = profile.needs_a_term or self.scale == "rows"
        calibration, scores = Calibration.usual(len(profile.positives)), None
        self.n_held_out_ = sum(rows.held_out.sizes) if rows.held_out else 0
        if rows.held_out:
            calibration, scores = self._calibrate(first, rows.only(rows.held_out), profile)
        elif self.precision:
            raise ValueError(
                f"precision is set on held-out rows, and {training.n_rows} rows are too few to "
                "hold any out."
            )
        self._keep_model(last, calibration)
        return Fit(0.5, scores)

    def _solve(self, training: Training) -> tuple[list[LinearModel], Profile]:
        """The model of all the rows, after that of the rows that are not held out, if any are."""
        profile = profile_rows(training)
        if not profile.sums.weight:
            raise ValueError("sample_weight is zero for every row.")
        scaling, squared_length = self._scaling(training, profile)
        pruning = Pruning()
        if scaling.unit_rows:
            terms_in_a_row = profile.sums.present.sum() / profile.sums.weight
            pruning = Pruning(
                _LEAST_SHARE, _PRUNED_MARGIN / float(rounded(terms_in_a_row + 1)) ** 0.5
            )
        objective = self._objective(profile, scaling)
        solved = train_linear(training, profile, scaling, objective, squared_length, pruning)
        return [LinearModel(*scaling.undo(each), scaling.unit_rows) for each in solved], profile

    def _scaling(self, training: Training, profile: Profile) -> tuple[Scaling, float]:
        """With the rows' mean squared length after it."""
        if self.scale == "rows" or (self.scale == "auto" and profile.are_terms):
            return Scaling(unit_rows=True), 1
        if self.scale == "none":
            return Scaling(), profile.sums.squared_length
        scaling, squared_length = standardize(training, profile)
        return scaling.times(_SQUARED_LENGTH / (squared_length or 1)), _SQUARED_LENGTH

    def _objective(self, profile: Profile, scaling: Scaling) -> Objective:
        total = profile.sums.weight
        cost = max(_USUAL_COST, _LEAST_TOTAL_COST / total) if self.C == "auto" else self.C
        sides = np.array([total - profile.positives, profile.positives]).clip(1e-9 * total)
        costs = rounded(cost * (sides.max(axis=0) / sides) ** self.balance)
        # A row that has nothing to do with a label then starts on its margin, and needs no step.
        prior_bias = np.where(sides[1] > sides[0], 1.0, -1.0)
        bias_scale = _TERM_BIAS_SCALE if scaling.unit_rows else 1
        return Objective(len(profile.sums.columns), costs, prior_bias, bias_scale, chained=False)

    def _calibrate(
        self, model: LinearModel, rows: Training, profile: Profile
    ) -> tuple[Calibration, Ranked]:
        """With the held-out rows' calibrated scores."""
        seen = self.label_counts_ > 0
        model = model._replace(biases=np.where(seen, model.biases, _NEVER))
        ranked = rank_rows(rows, partial(_best_margins, model, self.needs_a_term_, rows.depth))
        scored = ranked.scores > _NEVER / 2
        shares = np.maximum(profile.positives / profile.sums.weight, 1e-9)
        calibration = calibrate(ranked, scored, shares)
        scores = to_probabilities(calibration.decisions(ranked), calibration.curve)
        return calibration, ranked.rescored(np.where(scored, scores.clip(max=SURE), NO_SCORE))

    def _keep_model(self, model: LinearModel, calibration: Calibration) -> None:
        weights = model.weights
        values = weights.data * calibration.slopes[weights.indices]
        self.weights_ = wrap_csr(values, weights.indices, weights.indptr, weights.shape[1])
        if self.unit_rows_:  # Three digits are plenty, and a file takes them in two bytes.
            self.weights_.data = self.weights_.data.astype(np.float16).astype(np.float32)
        biases = model.biases * calibration.slopes + calibration.offsets
        self.intercept_ = np.where(self.label_counts_ > 0, biases, _NEVER)
        self.calibration_curve_ = calibration.curve

    def _rank_held_out(self, training: Training, seed: int) -> None:
        """Rows that were too few to hold out are too few to tune on."""

    def _tunes(self, training: Training) -> bool:
        return (self.thresholds == "tuned" or bool(self.precision)) and self.multilabel_

    def _choose_held_out(self, X: Chunks, seed: int) -> Subset | None:
        return choose_held_out(X, seed, generously=bool(self.precision))

    def _set_thresholds(self, held_out: Ranked) -> None:
        if not self.precision:
            super()._set_thresholds(held_out)
            return
        threshold, self.expected_recall_ = threshold_for_precision(held_out, self.precision)
        self.thresholds_ = np.where(self.label_counts_ > 0, threshold, 1.0)
        self.at_least_one_ = False
        n_tags = np.count_nonzero(held_out.scores > threshold)
        if n_tags < _FEW_TAGS:
            outcome = "new rows may miss it by several points" if n_tags else "no tag will be given"
            warnings.warn(
                f"{n_tags} tags of the held-out rows reach a precision of {self.precision}, so "
                f"{outcome}. Ask for less, or train on more rows.",
                stacklevel=2,
            )

    def _ranker(self) -> Callable[[Matrix], Array]:
        return self._model()._replace(curve=None).scores if self.multilabel_ else self._scorer()

    def _model(self) -> LinearModel:
        return LinearModel(self.weights_, self.intercept_, self.unit_rows_, self.calibration_curve_)


def _best_margins(model: LinearModel, needs_a_term: bool, count: int, X: Matrix) -> csr_array:
    lists = model.shortlist(X, count, np.full(len(model.biases), np.inf))
    if needs_a_term:
        lists.data[empty_rows(X)[row_ids(lists)]] = _NEVER
    return lists


def _one_column(model: LinearModel, sign: int, X: Matrix) -> Array:
    return sign * model.scores(X)[:, 0]
