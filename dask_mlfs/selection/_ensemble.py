"""Several scorers on several partitions: the part that all ensembles share, ME-mean and ME-PV."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from dask_mlfs._blocks.estimator import check_count
from dask_mlfs._core.arrays.csr import Array
from dask_mlfs._core.selection.ensemble import mean_weights, vote_shares
from dask_mlfs._core.selection.ranking import best_first
from dask_mlfs._core.selection.scorers import find_scorer
from dask_mlfs._passes.selection.lists import Ensemble, combine_lists
from dask_mlfs._passes.selection.scoring import Request
from dask_mlfs._passes.selection.shared import Plan, recall_scores
from dask_mlfs._passes.survey import SurveyedData
from dask_mlfs.selection._base import Selector, automatic_count

PAPER_SCORERS = ("ig", "fscore", "relief", "mi", "npmi")
_LEAST_PARTITION_ROWS = 10


class EnsembleSelector(Selector):
    """Asks each scorer for a list of its best features in each partition."""

    def __init__(
        self,
        scorers: Sequence[Any] = PAPER_SCORERS,
        n_partitions: int | Literal["chunks"] = 4,
        *,
        n_features_to_select: int | float | str = "auto",
        list_length: int | None = None,
        include: Sequence[str | int] | None = None,
        exclude: Sequence[str | int] | None = None,
        random_state: Any = None,
    ) -> None:
        self.scorers = scorers
        self.n_partitions = n_partitions
        self.n_features_to_select = n_features_to_select
        self.list_length = list_length
        self.include = include
        self.exclude = exclude
        self.random_state = random_state

    def _check_parameters(self) -> None:
        if not isinstance(self.scorers, list | tuple) or not self.scorers:
            raise ValueError(f"scorers must be a list of one or more, not {self.scorers!r}.")
        for scorer in self.scorers:
            find_scorer(scorer)
        if self.n_partitions != "chunks":
            check_count(self.n_partitions, 'n_partitions, unless "chunks",')
        if self.list_length is not None:
            check_count(self.list_length, "list_length")

    def _stratifies(self) -> bool:
        return self.n_partitions not in (1, "chunks")

    def _plan(self, data: SurveyedData, seed: int) -> Plan | None:
        return self._own_plan(data, seed)

    def _own_plan(self, data: SurveyedData, seed: int) -> Plan:
        n_partitions = self.n_partitions
        if n_partitions != "chunks":
            n_partitions = min(n_partitions, max(data.n_rows // _LEAST_PARTITION_ROWS, 1))
        return Plan([find_scorer(each) for each in self.scorers], n_partitions, seed)

    def _combine(
        self, data: SurveyedData, length: int, seed: int, merge_above: float = 1
    ) -> Ensemble:
        plan = self._own_plan(data, seed)
        request = Request(plan.scorers, self.list_length or length)
        scores = recall_scores(data, plan, request.depth)
        ensemble = combine_lists(scores, request, merge_above)
        self.n_partitions_ = len(scores)
        self.scorer_names_ = np.array([scorer.name for scorer in request.scorers])
        self.scorer_similarity_ = ensemble.similarity
        return ensemble


class MeanEnsembleSelector(EnsembleSelector):
    """ME-mean: keep the features with the highest mean weight over all lists.

    Parameters
    ----------
    scorers : list
        Each is "ig", "mi", "fscore", "npmi", "npmi_paper", "chi2", "relief" or "kruskal"; a
        `LabelScorer` or a `RowScorer`; or a function of X and Y. The default is the paper's five.
    n_partitions : int or "chunks"
        Partitions to divide the rows into; fewer are used if they would hold under 10 rows. With
        "chunks", each chunk of a Dask X is one, and data in memory is a single one.
    n_features_to_select : int, float or "auto"
        A count, or a fraction of the features. "auto" is a fifth of those that vary, from 10 to
        1,000, or more if the rare features together tell more than chance.
    list_length : int, optional
        The features on each list; by default twice the number to select.
    include, exclude : list of str or int, optional
        Features that must, and must not, be selected, by name or by column. Included ones come
        first, and count as selected. An excluded word takes its pairs and its pieces with it.
    random_state : int, RandomState or None
        Seeds the partitions and the rows that "relief" samples.

    Attributes
    ----------
    scores_ : ndarray of shape (M,)
        Mean weights, from 0 to 1.
    ranking_ : ndarray of shape (M,)
        1 is best.
    n_features_, n_partitions_ : int
        How many features are selected, and how many partitions were used.
    scorer_names_ : ndarray of shape (S,)
    scorer_similarity_ : ndarray of shape (n_partitions_, S, S)
        The cosines of the scorers' lists.

    Examples
    --------
    >>> import dask_mlfs as mlfs
    >>> mlfs.MeanEnsembleSelector(["ig", "chi2"]).fit([[2, 1], [2, 0]], [0, 1]).scores_
    array([0., 1.])
    """

    def _rank(self, data: SurveyedData, k: int | None, seed: int) -> tuple[Array, Array, int]:
        k = k or automatic_count(data)
        weights = mean_weights(self._combine(data, 2 * k, seed).tally, data.n_features)
        return weights, best_first(weights), k


class VoteEnsembleSelector(EnsembleSelector):
    """ME-PV: keep the features that are on most lists. Mean weight breaks ties.

    Parameters
    ----------
    scorers : list
        Each is "ig", "mi", "fscore", "npmi", "npmi_paper", "chi2", "relief" or "kruskal"; a
        `LabelScorer` or a `RowScorer`; or a function of X and Y. The default is the paper's five.
    n_partitions : int or "chunks"
        Partitions to divide the rows into; fewer are used if they would hold under 10 rows. With
        "chunks", each chunk of a Dask X is one, and data in memory is a single one.
    n_features_to_select : int, float or "auto"
        A count, or a fraction of the features. "auto" is a fifth of those that vary, from 10 to
        1,000, or more if the rare features together tell more than chance.
    list_length : int, optional
        The features on each list; by default twice the number to select.
    include, exclude : list of str or int, optional
        Features that must, and must not, be selected, by name or by column. Included ones come
        first, and count as selected. An excluded word takes its pairs and its pieces with it.
    random_state : int, RandomState or None
        Seeds the partitions and the rows that "relief" samples.

    Attributes
    ----------
    scores_ : ndarray of shape (M,)
        The share of the lists that hold each feature.
    ranking_ : ndarray of shape (M,)
        1 is best.
    n_features_, n_partitions_ : int
        How many features are selected, and how many partitions were used.
    scorer_names_ : ndarray of shape (S,)
    scorer_similarity_ : ndarray of shape (n_partitions_, S, S)
        The cosines of the scorers' lists.

    Examples
    --------
    >>> import dask_mlfs as mlfs
    >>> mlfs.VoteEnsembleSelector(["ig", "chi2"]).fit([[2, 1], [2, 0]], [0, 1]).ranking_
    array([2, 1])
    """

    def _rank(self, data: SurveyedData, k: int | None, seed: int) -> tuple[Array, Array, int]:
        k = k or automatic_count(data)
        tally = self._combine(data, 2 * k, seed).tally
        votes = vote_shares(tally, data.n_features)
        by_weight = best_first(mean_weights(tally, data.n_features))
        return votes, by_weight[best_first(votes[by_weight])], k
