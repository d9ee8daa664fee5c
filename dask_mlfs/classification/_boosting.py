"""AdaBoost.MH."""

from typing import Any, Literal

from dask_mlfs._blocks.estimator import check_count
from dask_mlfs._blocks.run import require_memory
from dask_mlfs._core.classification.boosting import Stumps
from dask_mlfs._passes.classification.boosting import boost
from dask_mlfs._passes.classification.training import Training
from dask_mlfs._passes.survey import survey
from dask_mlfs.classification._base import Classifier, Fit


class AdaBoostMHClassifier(Classifier):
    """Real AdaBoost.MH: each round adds one stump, with an output for each side and label.

    A feature that is non-zero in at most half of the rows is tested for presence, and any other
    against up to 31 of its quantiles. The fit is exact on data of any size.

    Parameters
    ----------
    n_estimators : int
        Rounds. Each reads the chunks' kept indices once. Fewer run if the rows become separated.
    thresholds : {"plain", "tuned"}
        "plain" is a score of a half. "tuned" sets one for each label, for the best mean of micro-
        and macro-F1 on held-out rows, which takes up to five more fits.
    random_state : int, RandomState or None
        Seeds the folds on which thresholds are tuned.

    Attributes
    ----------
    stump_features_ : ndarray of shape (T,)
    stump_cuts_ : ndarray of shape (T,)
        The value from which a row is on the upper side, or NaN if any but zero is.
    stump_outputs_ : ndarray of shape (T, 2, L)
        For the lower and the upper side. A score is the logistic function of twice their sum.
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
    >>> X = [[1, 0], [1, 1], [0, 1], [0, 0]]
    >>> mlfs.AdaBoostMHClassifier(10).fit(X, X).predict([[0, 1]])
    array([[0, 1]])
    """

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        thresholds: Literal["plain", "tuned"] = "plain",
        random_state: Any = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.thresholds = thresholds
        self.random_state = random_state

    def _check_parameters(self) -> None:
        check_count(self.n_estimators, "n_estimators")

    def _require_memory(self, n_features: int, n_labels: int) -> None:
        advice = 'Select fewer features or labels, or use "linear".'
        require_memory(16 * n_features * n_labels, "AdaBoost's weighted counts", advice)

    def _fit(self, training: Training, seed: int) -> Fit:
        stumps = boost(survey(training.features, training.labels), self.n_estimators)
        self.stump_features_, self.stump_cuts_, self.stump_outputs_ = stumps
        return Fit(0.5)

    def _model(self) -> Stumps:
        return Stumps(self.stump_features_, self.stump_cuts_, self.stump_outputs_)
