"""Classifier chains."""

import warnings
from typing import Any, Literal

import numpy as np
from scipy.sparse import issparse
from sklearn.base import clone, is_classifier

from dask_mlfs._blocks.estimator import check_count, check_number
from dask_mlfs._blocks.run import compute, require_memory
from dask_mlfs._core.arrays.distances import index_points
from dask_mlfs._core.arrays.levels import MAX_LEVELS, Levels, find_levels
from dask_mlfs._core.arrays.scaling import Scaling
from dask_mlfs._core.classification.chain import Chain, Foreign, Linear, Neighbours
from dask_mlfs._passes.classification import chain
from dask_mlfs._passes.classification.linear import Profile, profile_rows, standardize
from dask_mlfs._passes.classification.training import Training
from dask_mlfs._passes.survey import SurveyedData, survey
from dask_mlfs.classification._base import Classifier, Fit

BASES: tuple[str, ...] = ("svm", "knn", "nb", "vote")


class ChainClassifier(Classifier):
    """One model for each label, which sees the features and the labels before it.

    Links train in parallel, on the true earlier labels, and predict in order.

    Parameters
    ----------
    base : {"svm", "knn", "nb", "vote"} or a scikit-learn classifier
        A linear SVM; the 5 nearest neighbours; naive Bayes on the features' levels; or the
        majority of those three at each link.
    C : float or "auto"
        The SVM's cost of errors. "auto" is 8 over the rows' mean squared length, so that it suits
        counts and tf-idf alike, and it standardizes features that are not like terms. With tuned
        thresholds it is 2 over that length: a lower cost ranks better, and only its scores'
        distance from the plain threshold suffers.
    max_rows : int, optional
        The SVM and naive Bayes learn from every row. The others need their rows in one worker, and
        take a stratified sample of at most this many. By default the neighbours take up to 125 MB
        of rows, and warn if that is not all, and a scikit-learn base takes every row.
    thresholds : {"plain", "tuned"}
        "plain" is a score of a half. "tuned" sets one for each label, for the best mean of micro-
        and macro-F1 on held-out rows, which takes up to five more fits.
    random_state : int, RandomState or None
        Seeds the folds on which thresholds are tuned, and any sample of rows.

    Attributes
    ----------
    n_rows_used_ : int
    svm_weights_ : ndarray of shape (M + 1 + L, L)
        For the features, a constant, and the earlier labels.
    bayes_weights_ : ndarray of shape (levels + 1, L)
    bayes_label_pairs_ : csr_array of shape (L + 1, L + 1)
        The rows that have both of two labels, from which the weights of earlier labels follow. The
        first label is one that every row has.
    bayes_levels_ : tuple of ndarray
    neighbours_, neighbour_labels_ : csr_array
    estimators_ : list
        For a scikit-learn base. A label that never varied has its value in place of a classifier.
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
    >>> mlfs.ChainClassifier("svm").fit(X, Y).predict([[0, 3]])
    array([[0, 1]])
    """

    def __init__(
        self,
        base: Any = "svm",
        *,
        C: float | Literal["auto"] = "auto",
        max_rows: int | None = None,
        thresholds: Literal["plain", "tuned"] = "plain",
        random_state: Any = None,
    ) -> None:
        self.base = base
        self.C = C
        self.max_rows = max_rows
        self.thresholds = thresholds
        self.random_state = random_state

    def _check_parameters(self) -> None:
        if self.base not in BASES and not (hasattr(self.base, "fit") and is_classifier(self.base)):
            raise ValueError(f"base must be one of {BASES} or a classifier, not {self.base!r}.")
        if self.C != "auto":
            check_number(self.C, 'C, unless "auto",', 1e-12, 1e12)
        if self.max_rows is not None:
            check_count(self.max_rows, "max_rows")

    def _require_memory(self, n_features: int, n_labels: int) -> None:
        if self.base in ("svm", "vote", "nb"):
            n_inputs = n_features + n_labels * (self.base != "nb")
            advice = 'Select fewer features or labels, or use "linear".'
            require_memory(16 * n_inputs * n_labels, "The chain's weights", advice, on_workers=True)

    def _fit(self, training: Training, seed: int) -> Fit:
        profile = profile_rows(training)
        self.needs_a_term_, self.n_rows_used_ = profile.needs_a_term, training.n_rows
        if self.base in ("svm", "vote"):
            self.svm_weights_ = chain.train_svm(training, profile, *self._scale(training, profile))
        if self.base == "svm":
            return Fit(0.5)
        data = survey(training.features, training.labels, stratify=self.base != "nb")
        if self.base != "nb":
            self._fit_in_memory(data, not issparse(training.features.empty), seed)
        if self.base in ("nb", "vote"):
            levels = find_levels(data.columns, data.sample, MAX_LEVELS)
            self.bayes_weights_, self.bayes_label_pairs_ = chain.train_bayes(
                data._replace(levels=levels)
            )
            self.bayes_levels_ = tuple(levels)
        return Fit(0.5)

    def _fit_in_memory(self, data: SurveyedData, dense: bool, seed: int) -> None:
        step = chain.sampling_step(data, self.max_rows, self.base in BASES, dense)
        self.n_rows_used_ = -(-data.n_rows // step)
        if step > 1 and not self.max_rows:
            warnings.warn(
                f"The chain trains on a stratified sample of {self.n_rows_used_:,} of the "
                f"{data.n_rows:,} rows, as nearest neighbours cost time for each. Set max_rows "
                "to "
                'choose the size, or use base="svm" or "nb" for all rows.',
                stacklevel=6,
            )
        X, Y = chain.gather_rows(data, step, seed)
        if self.base in ("knn", "vote"):
            self.neighbours_, self.neighbour_labels_ = compute([X, Y], "gathering")
        if self.base not in BASES:
            self.dense_input_ = dense
            self.estimators_ = chain.train_foreign(data, X, Y, _seeded(self.base, seed), dense)

    def _scale(self, training: Training, profile: Profile) -> tuple[Scaling, float, float]:
        """For the SVM: a scaling, the rows' mean squared length after it, and the cost."""
        if self.C != "auto":
            return Scaling(), profile.sums.squared_length, self.C
        if profile.are_terms:
            scaling, length = (
                Scaling(factors=np.ones(len(profile.sums.columns))),
                profile.sums.squared_length,
            )
        else:
            scaling, length = standardize(training, profile)
        stiffness = 2 if self.thresholds == "tuned" else 8
        # The cost applies to the earlier labels too, so extreme features are scaled instead.
        cost = float(np.clip(stiffness / (length or 1), 0.01, stiffness))
        return scaling.times(stiffness / cost / (length or 1)), stiffness / cost, cost

    def _model(self) -> Chain:
        bases: list[Linear | Neighbours | Foreign] = []
        if hasattr(self, "svm_weights_"):
            bases.append(Linear(self.svm_weights_))
        if hasattr(self, "bayes_weights_"):
            # A model of format 1 has the weights of the earlier labels among the others.
            pairs = getattr(self, "bayes_label_pairs_", None)
            bases.append(Linear(self.bayes_weights_, Levels(*self.bayes_levels_), pairs))
        if hasattr(self, "neighbours_"):
            bases.append(Neighbours(index_points(self.neighbours_), self.neighbour_labels_))
        if hasattr(self, "estimators_"):
            bases.append(Foreign(self.estimators_, self.dense_input_))
        return Chain(bases, len(self.label_counts_))


def _seeded(estimator: Any, seed: int) -> Any:
    parameters = estimator.get_params().items()
    unset = [name for name, value in parameters if name.endswith("random_state") and value is None]
    return clone(estimator).set_params(**dict.fromkeys(unset, seed))
