"""DMMC-EFS, the two-layer ensemble of Taha et al. (2020)."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from dask_mlfs._blocks.estimator import check_count, check_number, check_option
from dask_mlfs._core.csr import Array
from dask_mlfs._core.ensemble import global_weights
from dask_mlfs._core.ranking import best_first
from dask_mlfs._core.redundancy import Choice, choose_conditional, choose_pairwise
from dask_mlfs._passes.gram import measure_candidates
from dask_mlfs._passes.survey import Corpus
from dask_mlfs.selection._base import MOST_AUTOMATIC, automatic_count
from dask_mlfs.selection._ensemble import PAPER_SCORERS, EnsembleSelector
from dask_mlfs.selection._served import strongest_labels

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
        Each as for `FilterSelector`. The default is the paper's five.
    n_partitions : int or "chunks"
        Partitions to deal the rows into; fewer are used if they would hold under 10 rows. With
        "chunks", each chunk of a Dask X is one, and data in memory is a single one.
    redundancy : {"conditional", "pairwise"}
        "conditional" takes, each time, the candidate that explains most about the labels given
        those already taken. "pairwise" is the paper's Algorithm 1: it goes down by global weight,
        and drops a candidate that is too like a kept one.
    n_features_to_select : int, float or "auto"
        A count, or a fraction of the features. If the rule keeps too few, the rest follow by global
        weight, redundant ones last. "auto" goes on while picks add clearly more than chance would,
        or under "pairwise" takes a fifth of the features that vary; in both cases 10 to 1,000.
    list_length : int, optional
        The features on each list; by default twice the number to select, and at least 1,000.
    merge_threshold : float
        Layer 1 merges lists whose cosine is above this.
    weight_threshold : float
        Candidates need a global weight above this.
    max_candidates : int, optional
        By default 2,500, or a quarter more than the number to select, but at most 13,000. Their
        Gram matrix takes 8 bytes for each pair, in the calling process.
    redundancy_threshold : float
        The symmetric uncertainty at which "pairwise" drops a candidate.
    random_state : int, RandomState or None
        Seeds the partitions and the rows that "relief" samples.

    Attributes
    ----------
    scores_ : ndarray of shape (M,)
        0 unless the rule kept the feature. For "conditional", the share of the labels' weighted
        variance that it added beyond chance, shaded by its global weight and capped by the pick
        before it. For "pairwise", its global weight.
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
        Pearson's r between each candidate and each label.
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
        random_state: Any = None,
    ) -> None:
        super().__init__(
            scorers,
            n_partitions,
            n_features_to_select=n_features_to_select,
            list_length=list_length,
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
        """The labels that a candidate goes with, or against, over half as strongly as its best."""
        return strongest_labels(self.label_correlations_[self.candidates_ == feature], limit)

    def _details(self, best: Array) -> dict[str, Any]:
        return {"weight": self.global_weights_[best], "labels": list(map(self.labels_served, best))}

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_option(self.redundancy, "redundancy", ("conditional", "pairwise"))
        check_number(self.merge_threshold, "merge_threshold", 0, 1)
        check_number(self.weight_threshold, "weight_threshold", 0, np.inf)
        check_number(self.redundancy_threshold, "redundancy_threshold", 0, 1)
        if self.max_candidates is not None:
            check_count(self.max_candidates, "max_candidates")

    def _rank(self, corpus: Corpus, k: int | None, seed: int) -> tuple[Array, Array, int]:
        most = k or MOST_AUTOMATIC
        length = max(2 * most, _LEAST_LIST_LENGTH)
        ensemble = self._combine(corpus, length, seed, self.merge_threshold)
        self.scorer_clusters_ = ensemble.clusters
        self.global_weights_ = global_weights(ensemble.tally, corpus.n_features)
        order = best_first(self.global_weights_)
        heavy = order[self.global_weights_[order] > self.weight_threshold]
        choice = self._choose(corpus, heavy, most)

        kept = self.candidates_[choice.kept]
        scores = np.zeros(corpus.n_features)
        scores[kept] = choice.scores
        dropped = choice.redundant_with >= 0
        self.redundant_with_ = np.full(corpus.n_features, -1)
        self.redundant_with_[self.candidates_[dropped]] = self.candidates_[
            choice.redundant_with[dropped]
        ]
        if k is None:
            distinct = int(corpus.columns.varying.sum() - dropped.sum())
            k = max(min(automatic_count(corpus, choice.n_useful), distinct), 1)
        rest = order[np.isin(order, kept, invert=True)]
        return (
            scores,
            np.r_[kept, rest[np.argsort(self.redundant_with_[rest] >= 0, kind="stable")]],
            k,
        )

    def _choose(self, corpus: Corpus, heavy: Array, k: int) -> Choice:
        """Set the candidates from the `heavy` features, best first, and run the rule on them."""
        room = self.max_candidates or min(max(_USUAL_CANDIDATES, k + k // 4), _MOST_CANDIDATES)
        heavy = heavy[:room]
        if self.redundancy == "pairwise":  # Its Gram matrix has a row for each level.
            heavy = heavy[
                : corpus.levels.marks(heavy)[1][: max(room, _MOST_CANDIDATES)].max(initial=0) + 1
            ]
        self.candidates_ = np.sort(heavy)
        if not len(heavy):
            self.label_correlations_ = np.empty((0, len(corpus.positives)), np.float32)
            return Choice(heavy, np.empty(0), heavy)
        weights = self.global_weights_[self.candidates_]
        if self.redundancy == "conditional":
            gram, moments = measure_candidates(corpus, self.candidates_)
            choice = choose_conditional(gram, moments, weights, k)
        else:
            marks, owners = corpus.levels.marks(self.candidates_)
            gram, moments = measure_candidates(corpus, self.candidates_, marks)
            order = self.candidates_.searchsorted(heavy)
            choice = choose_pairwise(
                gram, owners, corpus.n_rows, weights, order, k, self.redundancy_threshold
            )
        self.label_correlations_ = moments.correlations().astype(np.float32)
        return choice
