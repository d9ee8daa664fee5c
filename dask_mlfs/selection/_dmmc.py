"""DMMC-EFS, the two-layer ensemble of Taha et al. (2020)."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from scipy.sparse import issparse

from dask_mlfs._blocks.estimator import check_count, check_number, check_option
from dask_mlfs._core.arrays.csr import Array, to_dense, wrap_csr
from dask_mlfs._core.selection.conditional import choose_conditional
from dask_mlfs._core.selection.ensemble import global_weights
from dask_mlfs._core.selection.ranking import best_first
from dask_mlfs._core.selection.redundancy import Choice, choose_pairwise
from dask_mlfs._core.selection.worth import worth
from dask_mlfs._passes.selection.gram import measure_candidates
from dask_mlfs._passes.selection.marginal import count_for_rare, marginal_gains
from dask_mlfs._passes.selection.shared import Plan
from dask_mlfs._passes.survey import SurveyedData
from dask_mlfs.selection._base import USUAL_MOST, automatic_count
from dask_mlfs.selection._ensemble import PAPER_SCORERS, EnsembleSelector
from dask_mlfs.selection._served import Served, strongest_labels, strongest_only

_VALUES_FOR_A_CELL = 8
"""With more non-zeros for each cell of that table, the screen saves less than its read costs."""
_LARGE_TABLE = 2**22
"""Features times labels. Above it, screening the features costs less than scoring them all."""
_MOST_LABELS = 1280
"""The picks serve this many of the commonest labels. A thousand picks could serve no more."""
_ROWS_FOR_A_PICK, _FEWEST_PICKS = 10, 200
"""With fewer rows for each, further picks would fit the noise that the earlier ones leave."""
_LEAST_LIST_LENGTH = 1000
_USUAL_CANDIDATES = 2500
_MOST_CANDIDATES = 13_000
"""Their Gram matrix takes 1.4 GB."""


class DMMCEFS(EnsembleSelector):
    """Select features that several scorers agree on, and that add to each other.

    Each scorer lists its best features in each stratified partition of the rows. Layer 1 merges
    the lists that are alike, so that similar scorers do not outvote the rest. Layer 2 gives each
    feature a global weight over all lists. A redundancy rule then picks among the heaviest.

    Parameters
    ----------
    scorers : list
        Each is "ig", "mi", "fscore", "npmi", "npmi_paper", "chi2", "relief" or "kruskal"; a
        `LabelScorer` or a `RowScorer`; or a function of X and Y. The default is the paper's five.
    n_partitions : int or "chunks"
        Partitions to divide the rows into; fewer are used if they would hold under 10 rows. With
        "chunks", each chunk of a Dask X is one, and data in memory is a single one.
    redundancy : {"conditional", "pairwise"}
        "conditional" takes, each time, the candidate that explains most about the labels given
        those already taken. It makes a pick for every ten rows, from 200 to 1,000, and then
        features follow by what each is worth alone.
        "pairwise" is the paper's Algorithm 1: it goes down by global weight,
        and drops a candidate that is too like a kept one.
    n_features_to_select : int, float or "auto"
        A count, or a fraction of the features. If the rule keeps too few, the rest follow by global
        weight, redundant ones last. "auto" goes on while picks add clearly more than chance would,
        or under "pairwise" takes a fifth of the features that vary, up to 1,000. It takes more if
        the rare features together tell more than chance, as the terms of text do.
    list_length : int, optional
        The features on each list; by default twice the number of picks, and at least 1,000.
    merge_threshold : float
        Layer 1 merges lists whose cosine is above this.
    weight_threshold : float
        Candidates need a global weight above this.
    max_candidates : int, optional
        By default 2,500, or a quarter more than the number of picks, but at most 13,000. Their
        Gram matrix takes 8 bytes for each pair, in the calling process.
    redundancy_threshold : float
        The symmetric uncertainty at which "pairwise" drops a candidate.
    include, exclude : list of str or int, optional
        Features that must, and must not, be selected, by name or by column. Included ones come
        first, and count as selected. An excluded word takes its pairs and its pieces with it.
    random_state : int, RandomState or None
        Seeds the partitions and the rows that "relief" samples.

    Attributes
    ----------
    scores_ : ndarray of shape (M,)
        0 unless the rule kept the feature. For "conditional", the share of the labels' weighted
        variance that it added beyond chance, shaded by its global weight and capped by the pick
        before it. Features after the picks go on from the last pick's score, in proportion to what
        each is worth alone. For "pairwise", its global weight.
    ranking_ : ndarray of shape (M,)
        1 is best.
    n_features_ : int
        How many features are selected.
    global_weights_ : ndarray of shape (M,)
        Layer 2's dynamic global weights.
    redundant_with_ : ndarray of shape (M,)
        For a dropped candidate, the kept feature that made it redundant; otherwise -1.
    candidates_ : ndarray of shape (C,)
        The features that the rule chose from, ascending.
    label_correlations_ : ndarray of shape (C, L)
        Pearson's r between each candidate and each label. In a tagger, and above 1,280 labels, it
        is a `csr_array` of each candidate's strongest three.
    best_labels_ : ndarray of shape (M,)
        If features follow the picks, the label that each explains best, or -1.
    n_partitions_ : int
    scorer_names_ : ndarray of shape (S,)
    scorer_similarity_ : ndarray of shape (n_partitions_, S, S)
        The cosines of the scorers' lists.
    scorer_clusters_ : ndarray of shape (n_partitions_, S)
        Scorers that layer 1 merged share a number. `merged_scorers` gives them by name.

    Examples
    --------
    The first two columns are copies, so only one of them is kept.

    >>> import dask_mlfs as mlfs
    >>> X = [[1, 1, 0], [1, 1, 1], [0, 0, 1], [0, 0, 0]]
    >>> Y = [[1, 0], [1, 1], [0, 1], [0, 0]]
    >>> selector = mlfs.DMMCEFS(n_features_to_select=2, random_state=0).fit(X, Y)
    >>> selector.get_support()
    array([ True, False,  True])
    >>> selector.redundant_with_
    array([-1,  0, -1])
    >>> selector.labels_served(2)
    array([1])
    """

    label_correlations_: Any

    def __init__(
        self,
        scorers: Sequence[Any] = PAPER_SCORERS,
        n_partitions: int | Literal["chunks"] = 4,
        redundancy: Literal["conditional", "pairwise"] = "conditional",
        *,
        n_features_to_select: int | float | str = "auto",
        list_length: int | None = None,
        merge_threshold: float = 0.7,
        weight_threshold: float = 0.0,
        max_candidates: int | None = None,
        redundancy_threshold: float = 0.3,
        include: Sequence[str | int] | None = None,
        exclude: Sequence[str | int] | None = None,
        random_state: Any = None,
    ) -> None:
        super().__init__(
            scorers,
            n_partitions,
            n_features_to_select=n_features_to_select,
            list_length=list_length,
            include=include,
            exclude=exclude,
            random_state=random_state,
        )
        self.redundancy = redundancy
        self.merge_threshold = merge_threshold
        self.weight_threshold = weight_threshold
        self.max_candidates = max_candidates
        self.redundancy_threshold = redundancy_threshold

    def merged_scorers(self) -> list[list[tuple[str, ...]]]:
        """For each partition, the groups of scorers whose lists layer 1 made into one."""
        return [
            [tuple(self.scorer_names_[clusters == each].tolist()) for each in np.unique(clusters)]
            for clusters in self.scorer_clusters_
        ]

    def labels_served(self, feature: int, limit: int = 3) -> Array:
        """The labels that a candidate goes with, or against, over half as strongly as its best.

        For a feature that was selected after the picks, it is the best label alone.
        """
        row = self.candidates_.searchsorted(feature)
        if feature in self.candidates_[row : row + 1]:
            return strongest_labels(to_dense(self.label_correlations_[row : row + 1]), limit)
        best = self.best_labels_[[feature]] if hasattr(self, "best_labels_") else np.empty(0, int)
        return best[best >= 0].astype(int)

    def _details(self, best: Array) -> dict[str, Any]:
        return {"weight": self.global_weights_[best]}

    def _served(self, features: Array) -> list[Served]:
        row_of = {feature: row for row, feature in enumerate(self.candidates_.tolist())}
        best = getattr(self, "best_labels_", np.full(self.n_features_in_, -1))
        return [
            Served.by_sign(to_dense(self.label_correlations_[[row_of[feature]]]))
            if feature in row_of
            else Served.only(int(best[feature]))
            for feature in features.tolist()
        ]

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_option(self.redundancy, "redundancy", ("conditional", "pairwise"))
        check_number(self.merge_threshold, "merge_threshold", 0, 1)
        check_number(self.weight_threshold, "weight_threshold", 0, np.inf)
        check_number(self.redundancy_threshold, "redundancy_threshold", 0, 1)
        if self.max_candidates is not None:
            check_count(self.max_candidates, "max_candidates")

    def _plan(self, data: SurveyedData, seed: int) -> Plan | None:
        is_reduced = self._n_screened(data) or len(data.positives) > _MOST_LABELS
        return None if is_reduced else super()._plan(data, seed)

    def _n_screened(self, data: SurveyedData) -> int | None:
        """How many features the scorers see, if a table of all of them would be large."""
        built_in = all(isinstance(scorer, str) for scorer in self.scorers)
        wanted = 2 * max(self.max_candidates or _USUAL_CANDIDATES, self.list_length or 0)
        cells = data.n_features * len(data.positives)
        worth_a_read = cells > max(_LARGE_TABLE, data.columns.present.sum() / _VALUES_FOR_A_CELL)
        large = worth_a_read and data.n_features > 2 * wanted
        return wanted if self.redundancy == "conditional" and built_in and large else None

    def _rank(self, data: SurveyedData, k: int | None, seed: int) -> tuple[Array, Array, int]:
        conditional = self.redundancy == "conditional"
        # This comes first, so that its read serves the screen too.
        for_rare = 0 if k else count_for_rare(data, above=USUAL_MOST)
        most_picks = min(max(data.n_rows // _ROWS_FOR_A_PICK, _FEWEST_PICKS), USUAL_MOST)
        most = min(k or most_picks, most_picks) if conditional else k or max(for_rare, USUAL_MOST)
        choice = self._weigh_and_choose(data, most, seed)
        picks, dropped = self.candidates_[choice.kept], choice.redundant_with >= 0
        scores = np.zeros(data.n_features)
        scores[picks] = choice.scores
        self.redundant_with_ = np.full(data.n_features, -1)
        stand_ins = self.candidates_[choice.redundant_with[dropped]]
        self.redundant_with_[self.candidates_[dropped]] = stand_ins
        self.redundant_with_[data.included] = -1

        if k is None:
            k = automatic_count(data, choice.n_useful)
            if not (conditional and (k > most_picks or data.for_tagger)):
                k = max(min(k, int(data.columns.varying.sum() - dropped.sum())), 1)
        if conditional and k > most_picks:
            return scores, self._continue(data, picks, k, scores), k
        rest = _without(best_first(self.global_weights_), picks)
        redundant_last = np.argsort(self.redundant_with_[rest] >= 0, kind="stable")
        return scores, np.r_[picks, rest[redundant_last]], k

    def _continue(self, data: SurveyedData, picks: Array, k: int, scores: Array) -> Array:
        """All the features, with those after the `picks` by their worth alone. It fills `scores`.

        Redundant ones count too: among thousands of terms, a classifier gains from the overlap.
        """
        gains = marginal_gains(data)[0]
        worths = worth(gains, data.positives, data.n_rows)
        rest = _without(best_first(worths), picks)
        later = rest[: k - len(picks)]
        own = worths[later]
        if len(picks) and own.any():
            scores[later] = scores[picks[-1]] * own / own.max()
        self.redundant_with_[later] = -1
        self.best_labels_ = gains.best_label
        return np.r_[picks, rest]

    def _weigh_and_choose(self, data: SurveyedData, k: int, seed: int) -> Choice:
        """Run both layers and then the rule, on the features that pass the screen if any."""
        features = np.arange(data.n_features)
        self.global_weights_ = np.zeros(data.n_features)
        n_labels, common = len(data.positives), np.sort(best_first(data.positives, _MOST_LABELS))
        if len(common) < n_labels:
            data = data.with_labels(common)
        if count := self._n_screened(data):
            features = np.sort(best_first(marginal_gains(data)[0].by_feature, count))
            features = np.union1d(features, data.included)
            data = data.narrow(features)
        ensemble = self._combine(data, max(2 * k, _LEAST_LIST_LENGTH), seed, self.merge_threshold)
        self.scorer_clusters_ = ensemble.clusters
        self.global_weights_[features] = weights = global_weights(ensemble.tally, len(features))
        candidates, choice = self._choose(data, weights, k)
        self.candidates_ = features[candidates]
        if len(data.positives) < n_labels:
            own = strongest_only(self.label_correlations_)
            self.label_correlations_ = wrap_csr(
                own.data, common[own.indices].astype(np.int32), own.indptr, n_labels
            )
        return choice

    def _choose(self, data: SurveyedData, weights: Array, k: int) -> tuple[Array, Choice]:
        """The candidates, which are the heaviest features, and the rule's choice among them."""
        most = self.max_candidates or min(max(_USUAL_CANDIDATES, k + k // 4), _MOST_CANDIDATES)
        heavy = best_first(weights, most)
        heavy = heavy[weights[heavy] > self.weight_threshold]
        included = data.included[data.columns.varying[data.included]][:most]
        heavy = np.r_[included, _without(heavy, included)]
        if self.redundancy == "pairwise":  # Its Gram matrix has a row for each level.
            owner_of_level = data.levels.indicator_slots(heavy)[1]
            last_that_fits = owner_of_level[: max(most, _MOST_CANDIDATES)].max(initial=0)
            heavy = heavy[: last_that_fits + 1]
        candidates = np.sort(heavy)
        if not len(heavy):
            self.label_correlations_ = np.empty((0, len(data.positives)), np.float32)
            return candidates, Choice(heavy, np.empty(0), heavy)
        if self.redundancy == "conditional":
            gram, moments = measure_candidates(data, candidates)
            choice = choose_conditional(
                gram, moments, weights[candidates], k, candidates.searchsorted(included)
            )
        else:
            indicators, owners = data.levels.indicator_slots(candidates)
            gram, moments = measure_candidates(data, candidates, indicators)
            order, limit = np.asarray(candidates.searchsorted(heavy)), self.redundancy_threshold
            choice = choose_pairwise(
                gram, owners, data.n_rows, weights[candidates], order, k, limit, len(included)
            )
        self.label_correlations_ = moments.correlations().astype(np.float32)
        return candidates, choice

    def _narrow(self, kept: Array) -> None:
        super()._narrow(kept)
        rows = np.flatnonzero(np.isin(self.candidates_, kept))
        correlations = self.label_correlations_[rows]
        self.label_correlations_ = (
            correlations if issparse(correlations) else strongest_only(correlations)
        )
        self.candidates_ = kept.searchsorted(self.candidates_[rows])
        self.global_weights_ = self.global_weights_[kept].astype(np.float32)
        self.redundant_with_ = np.full(len(kept), -1)
        if hasattr(self, "best_labels_"):
            self.best_labels_ = self.best_labels_[kept]


def _without(features: Array, picks: Array) -> Array:
    return features[np.isin(features, picks, invert=True)]
