"""One scorer on all the rows."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from dask_mlfs._blocks.estimator import draw_seed
from dask_mlfs._blocks.inputs import open_features, open_labels
from dask_mlfs._blocks.run import compute, unscheduled
from dask_mlfs._core.arrays.csr import Array
from dask_mlfs._core.selection.ranking import best_first
from dask_mlfs._core.selection.scorers import LabelScorer, Scorer, find_scorer, reads_levels
from dask_mlfs._passes.selection.scoring import Request, score_all_rows
from dask_mlfs._passes.selection.shared import Plan, recall_scores
from dask_mlfs._passes.survey import SurveyedData, survey
from dask_mlfs.selection._base import Selector, automatic_count, is_small_table


def score_features(
    X: Any,
    Y: Any,
    scorer: Any = "ig",
    *,
    aggregate: str | None = None,
    per_label: bool = False,
    random_state: Any = 0,
) -> Array:
    """Score each feature against the labels, in two reads of the data. Higher is better.

    Parameters
    ----------
    X : array, sparse matrix or frame, in memory or in Dask, of shape (N, M)
    Y : the same, of shape (N, L) with 0/1 or -1/+1, or of shape (N,) with classes
    scorer : str, callable, LabelScorer or RowScorer
        "ig", "mi", "fscore", "npmi", "npmi_paper", "chi2", "relief" or "kruskal"; a `LabelScorer`
        or a `RowScorer`; or a function of X and Y.
    aggregate : {"sum", "mean", "max", "round_robin"}, optional
        How a per-label scorer's scores become one; by default in the scorer's own way.
    per_label : bool
        Give each label's scores, not their aggregate.
    random_state : int, RandomState or None
        Seeds the rows that "relief" samples, and the clusters of "kruskal".

    Returns
    -------
    ndarray of shape (M,), or (M, L) with `per_label`

    Examples
    --------
    >>> import dask_mlfs as mlfs
    >>> mlfs.score_features([[2, 1], [2, 0]], [0, 1]).round(3)
    array([0.   , 0.693])
    """
    chosen = _configured(scorer, aggregate, per_label)
    features, labels = open_features(X), open_labels(Y)
    with unscheduled(is_small_table(features, labels)):
        data = survey(features, labels, bin_values=reads_levels(chosen))
        request = Request([chosen], data.n_features, per_label)
        scores = score_all_rows(data, request, draw_seed(random_state))
    return scores.by_feature if scores.by_label is None else scores.by_label


class FilterSelector(Selector):
    """Keep the features that one scorer ranks highest.

    Parameters
    ----------
    scorer : str, callable, LabelScorer or RowScorer
        "ig", "mi", "fscore", "npmi", "npmi_paper", "chi2", "relief" or "kruskal", or one of your
        own. A function of X and Y is taken as a `RowScorer` on all the rows.
    aggregate : {"sum", "mean", "max", "round_robin"}, optional
        How a per-label scorer's scores become one; by default in the scorer's own way. With
        "round_robin" the labels take turns to pick, and the n-th pick scores 1 / n.
    n_features_to_select : int, float or "auto"
        A count, or a fraction of the features. "auto" is a fifth of those that vary, from 10 to
        1,000, or more if the rare features together tell more than chance.
    keep_label_scores : bool
        Store `label_scores_`, which takes 8 M L bytes.
    include, exclude : list of str or int, optional
        Features that must, and must not, be selected, by name or by column. Included ones come
        first, and count as selected. An excluded word takes its pairs and its pieces with it.
    random_state : int, RandomState or None
        Seeds the rows that "relief" samples, and the clusters of "kruskal".

    Attributes
    ----------
    scores_ : ndarray of shape (M,)
    ranking_ : ndarray of shape (M,)
        1 is best. Ties go to the lower index, and constant features come last.
    n_features_ : int
        How many features are selected.
    label_scores_ : ndarray of shape (M, L)
        With `keep_label_scores`.

    Examples
    --------
    >>> import dask_mlfs as mlfs
    >>> X = [[1, 0, 1], [1, 1, 0], [0, 1, 1], [0, 0, 0]]
    >>> Y = [[1, 0], [1, 1], [0, 1], [0, 0]]
    >>> mlfs.FilterSelector("ig", n_features_to_select=2).fit(X, Y).get_support()
    array([ True,  True, False])
    """

    def __init__(
        self,
        scorer: Any = "ig",
        aggregate: str | None = None,
        *,
        n_features_to_select: int | float | str = "auto",
        keep_label_scores: bool = False,
        include: Sequence[str | int] | None = None,
        exclude: Sequence[str | int] | None = None,
        random_state: Any = None,
    ) -> None:
        self.scorer = scorer
        self.aggregate = aggregate
        self.n_features_to_select = n_features_to_select
        self.keep_label_scores = keep_label_scores
        self.include = include
        self.exclude = exclude
        self.random_state = random_state

    def _check_parameters(self) -> None:
        _configured(self.scorer, self.aggregate, self.keep_label_scores)

    def _needs_bins(self) -> bool:
        return reads_levels(find_scorer(self.scorer))

    def _plan(self, data: SurveyedData, seed: int) -> Plan:
        return Plan([_configured(self.scorer, self.aggregate, self.keep_label_scores)], 1, seed)

    def _narrow(self, kept: Array) -> None:
        super()._narrow(kept)
        if self.keep_label_scores:
            self.label_scores_: Any = self.label_scores_[kept]

    def _rank(self, data: SurveyedData, k: int | None, seed: int) -> tuple[Array, Array, int]:
        k = k or automatic_count(data)
        scored = recall_scores(data, self._plan(data, seed), k, self.keep_label_scores)
        [[scores]] = compute(scored, "scoring")
        if self.keep_label_scores:
            self.label_scores_ = scores.by_label
        return scores.by_feature, best_first(scores.by_feature), k


def _configured(name: Any, aggregate: str | None, per_label: bool) -> Scorer:
    scorer = find_scorer(name)
    if isinstance(scorer, LabelScorer):
        return scorer if aggregate is None else replace(scorer, aggregate=aggregate)
    if aggregate is not None or per_label:
        raise ValueError(
            f"Scorer {scorer.name!r} scores all labels at once, so it has no per-label scores "
            "to aggregate or keep."
        )
    return scorer
