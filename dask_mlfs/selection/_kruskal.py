"""The Kruskal-Wallis filter with the FID cut, of Linja et al."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from dask_mlfs._blocks.estimator import check_count, check_number
from dask_mlfs._blocks.run import compute
from dask_mlfs._core.arrays.csr import Array
from dask_mlfs._core.selection.fid import fid_curve, fit_bend
from dask_mlfs._core.selection.ranking import best_first
from dask_mlfs._passes.partitions import as_one
from dask_mlfs._passes.selection.groups import find_groups
from dask_mlfs._passes.selection.ranks import score_ranks
from dask_mlfs._passes.survey import SurveyedData
from dask_mlfs.selection._base import Selector


class KruskalFIDSelector(Selector):
    """Keep the features whose ranks differ most between clusters of label sets.

    The label sets are clustered, each feature gets the Kruskal-Wallis H of those clusters, and the
    Feature Importance Detector (FID) decides how many to keep: it fits a curve to the sorted
    scores, and cuts where the curve falls below `cutoff`.

    Parameters
    ----------
    cutoff : float
        From 0, which keeps every feature that varies, to 1, which keeps the best alone.
    n_features_to_select : int, float or "auto"
        A count or a fraction of the features overrides the cut.
    n_clusters : int, optional
        By default the useful number from 2 to 50 with the best silhouette; but classes, and up to
        three distinct label sets, are each a group as they are.
    include, exclude : list of str or int, optional
        Features that must, and must not, be selected, by name or by column. Included ones come
        first, and count as selected. An excluded word takes its pairs and its pieces with it.
    random_state : int, RandomState or None
        Seeds the clustering, and the rows that it samples beyond 10,000 distinct label sets.

    Attributes
    ----------
    scores_ : ndarray of shape (M,)
        The tie-corrected H.
    ranking_ : ndarray of shape (M,)
        1 is best.
    n_features_ : int
        How many features are selected.
    n_clusters_ : int
    cluster_centers_ : ndarray of shape (n_clusters_, L)
        Label sets, as 0 and 1. A row belongs to the first of those nearest to its own.
    cluster_counts_, silhouettes_ : ndarray
        Each number of clusters that was tried, and its silhouette. Empty if none was needed.
    fid_b_ : float
        How sharply the curve bends: 0 is a straight line.
    fid_curve_ : ndarray
        The fitted curve at each rank, from 1 down to 0, for the features that vary.

    Examples
    --------
    >>> import dask_mlfs as mlfs
    >>> X = [[1, 5, 1], [2, 0, 2], [3, 6, 1], [4, 7, 2]]
    >>> selector = mlfs.KruskalFIDSelector().fit(X, [[1, 1], [1, 1], [0, 0], [0, 0]])
    >>> selector.scores_
    array([2.4, 2.4, 0. ])
    >>> selector.get_support()
    array([ True,  True, False])
    """

    def __init__(
        self,
        cutoff: float = 0.01,
        *,
        n_features_to_select: int | float | str = "auto",
        n_clusters: int | None = None,
        include: Sequence[str | int] | None = None,
        exclude: Sequence[str | int] | None = None,
        random_state: Any = None,
    ) -> None:
        self.cutoff = cutoff
        self.n_features_to_select = n_features_to_select
        self.n_clusters = n_clusters
        self.include = include
        self.exclude = exclude
        self.random_state = random_state

    def n_features_at(self, cutoff: float) -> int:
        """How many features another cutoff would keep: those with `ranking_` up to this.

        Examples
        --------
        >>> import dask_mlfs as mlfs
        >>> selector = mlfs.KruskalFIDSelector().fit([[1, 5, 1], [2, 0, 2], [3, 6, 1]], [0, 0, 1])
        >>> selector.n_features_at(0), selector.n_features_at(1)
        (3, 1)
        """
        check_is_fitted(self, "fid_curve_")
        return max(int((self.fid_curve_ >= check_number(cutoff, "cutoff", 0, 1)).sum()), 1)

    def _check_parameters(self) -> None:
        check_number(self.cutoff, "cutoff", 0, 1)
        if self.n_clusters is not None:
            check_count(self.n_clusters, "n_clusters")

    def _rank(self, data: SurveyedData, k: int | None, seed: int) -> tuple[Array, Array, int]:
        if (key := ("kruskal", seed, self.n_clusters)) not in data.memo:
            groups = find_groups(data, seed, self.n_clusters)
            [scores] = compute(score_ranks(data, as_one(data), groups), "ranking")
            data.memo[key] = groups, scores
        groups, scores = data.memo[key]
        self.n_clusters_ = groups.n_groups
        self.cluster_centers_ = groups.label_sets(data.positives == data.n_rows)
        self.cluster_counts_ = np.arange(len(groups.silhouettes)) + 2
        self.silhouettes_ = groups.silhouettes.copy()

        varying = scores[data.columns.varying]
        self.fid_b_ = fit_bend(varying)
        self.fid_curve_ = fid_curve(len(varying), self.fid_b_)
        return scores, best_first(scores), k or self.n_features_at(self.cutoff)
