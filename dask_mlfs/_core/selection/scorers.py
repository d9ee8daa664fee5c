"""What a scorer is, the built-in ones, and how per-label scores become one score a feature."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from dask_mlfs._core.arrays.csr import Array
from dask_mlfs._core.selection import label_scores
from dask_mlfs._core.selection.ranking import Preference, best_positive, take_turns
from dask_mlfs._core.selection.relief import POOL_ROWS, POOL_VALUES, relief
from dask_mlfs._core.selection.tables import LabelTable, Margins

AGGREGATES = ("sum", "mean", "max", "round_robin")


@dataclass(frozen=True)
class LabelScorer:
    """A score for each feature and label, from counts and sums. It is exact on data of any size.

    Parameters
    ----------
    name : str
    score : callable
        Takes a `LabelTable` for some of the labels and gives an array of shape (labels, M). Higher
        is better. Constant features and labels are set to 0 afterwards, even where it gives NaN.
    aggregate : {"sum", "mean", "max", "round_robin"}
        How the labels' scores become one.
    counts, sums : bool
        Whether `score` reads the table's joint counts, and its joint sums. Each costs time.
    trim : bool
        Whether its lists in an ensemble omit scores below the mean less one standard deviation.
    pairwise : bool
        Whether each score depends on its own column of the table alone. Among thousands of labels,
        `score` is then given only the pairs that occur, and one label for each number of rows.

    Examples
    --------
    >>> import dask_mlfs as mlfs
    >>> recall = mlfs.LabelScorer("recall", lambda t: t.joint_present / t.positives[:, None])
    >>> mlfs.score_features([[1, 1], [1, 0], [0, 0]], [1, 1, 0], recall)
    array([1. , 0.5])
    """

    name: str
    score: Callable[[LabelTable], Array]
    aggregate: str = "sum"
    counts: bool = True
    sums: bool = True
    trim: bool = False
    pairwise: bool = False

    def __post_init__(self) -> None:
        if self.aggregate not in AGGREGATES:
            raise ValueError(f"aggregate must be one of {AGGREGATES}, not {self.aggregate!r}.")


@dataclass(frozen=True)
class RowScorer:
    """A score for each feature, from the rows of a partition, gathered in one worker's memory.

    Parameters
    ----------
    name : str
    score : callable
        Takes X, as a `scipy.sparse.csr_array`, and Y, with a 0/1 column for each label that varies.
        Gives M scores; higher is better. Of a tuple, as from scikit-learn, the first item counts.
    max_rows : int, optional
        Score a seeded sample of about this many rows of each partition, not all of them.
    sparse_labels : bool
        Pass Y as a `csr_array` too. By default it is dense, as scikit-learn's functions need.
    max_values : int, optional
        Lower `max_rows` until the sample holds about this many values that are not zero.
    """

    name: str
    score: Callable[[csr_array, Any], Any]
    max_rows: int | None = None
    sparse_labels: bool = False
    max_values: int | None = None


@dataclass(frozen=True)
class RankScorer:
    """Kruskal-Wallis H between clusters of label sets. Its ranks need a reduction of their own."""

    name: str


Scorer = LabelScorer | RowScorer | RankScorer

BUILT_IN: dict[str, Scorer] = {
    scorer.name: scorer
    for scorer in (
        LabelScorer("ig", label_scores.mutual_information, sums=False, pairwise=True),
        LabelScorer(
            "mi", label_scores.mutual_information, "max", sums=False, trim=True, pairwise=True
        ),
        LabelScorer("fscore", label_scores.anova_f, "mean", counts=False, pairwise=True),
        LabelScorer("npmi", label_scores.weighted_npmi, sums=False, pairwise=True),
        LabelScorer("npmi_paper", label_scores.pmi_share, sums=False),
        LabelScorer("chi2", label_scores.chi_squared, counts=False, pairwise=True),
        RowScorer("relief", relief, POOL_ROWS, sparse_labels=True, max_values=POOL_VALUES),
        RankScorer("kruskal"),
    )
}


def find_scorer(scorer: Any) -> Scorer:
    """The scorer that a name, a function of X and Y, or a scorer stands for."""
    if isinstance(scorer, Scorer):
        return scorer
    if callable(scorer):
        return RowScorer(getattr(scorer, "__name__", type(scorer).__name__), scorer)
    if not isinstance(scorer, str) or scorer not in BUILT_IN:
        raise ValueError(
            f"Unknown scorer {scorer!r}. Use one of {', '.join(BUILT_IN)}, a function of X and Y, "
            "a LabelScorer or a RowScorer."
        )
    return BUILT_IN[scorer]


def reads_levels(scorer: Scorer) -> bool:
    """Whether it needs common features to be cut at their quantiles."""
    return isinstance(scorer, LabelScorer) and scorer.counts


class Folded(NamedTuple):
    """One scorer's results on some of the labels."""

    scores: Array | None
    """(M,) their sum or maximum."""
    preferences: list[Preference]
    """For round-robin."""
    by_label: list[Array]
    """If asked for, the scores themselves, as slabs of (labels, M)."""


def score_table(scorer: LabelScorer, table: LabelTable) -> Array:
    """(labels, M) with 0 for constant features and labels."""
    shape = (len(table.positives), len(table.present))
    informative = table.margins.informative[table.labels]
    if not informative.any() or not shape[1]:
        return np.zeros(shape)
    with np.errstate(divide="ignore", invalid="ignore"):
        scores = _checked(scorer, scorer.score(table), shape)
    scores[~informative] = 0
    scores[:, np.flatnonzero(table.spread == 0)] = 0
    return scores


def fold_table(scorer: LabelScorer, table: LabelTable, depth: int, keep: bool) -> Folded:
    """Score a table, and keep only what `finish` needs to find the `depth` best features."""
    scores, informative = score_table(scorer, table), table.margins.informative[table.labels]
    by_label = [scores] if keep else []
    if scorer.aggregate == "round_robin":
        _require_finite(scorer, scores)
        best = [best_positive(row, depth).astype(np.int32) for row in scores]
        rows = zip(table.labels.tolist(), best, scores, strict=True)
        return Folded(
            None, [Preference(label, own, row[own]) for label, own, row in rows], by_label
        )
    start = -np.inf if scorer.aggregate == "max" else 0
    counted = scores if informative.all() else scores[informative]
    return Folded(_combine(scorer).reduce(counted, axis=0, initial=start), [], by_label)


def merge_folded(scorer: LabelScorer, parts: Sequence[Folded]) -> Folded:
    """Join the results of neighbouring ranges of labels."""
    totals = [part.scores for part in parts if part.scores is not None]
    return Folded(
        _combine(scorer).reduce(totals) if totals else None,
        [preferences for part in parts for preferences in part.preferences],
        [slab for part in parts for slab in part.by_label],
    )


def finish(scorer: LabelScorer, folded: Folded, margins: Margins, depth: int) -> Array:
    """One score for each feature, once every label is folded in."""
    if folded.scores is None:
        return take_turns(folded.preferences, len(margins.present), depth)
    if not margins.informative.any():
        return np.zeros(len(margins.present))
    _require_finite(scorer, folded.scores)
    if scorer.aggregate == "mean":
        return folded.scores / margins.informative.sum()
    return folded.scores


def score_rows(scorer: RowScorer, X: csr_array, Y: csr_array, varying: Array) -> Array:
    """Run a `RowScorer`. A NaN, which scikit-learn gives where it has no evidence, scores 0."""
    Y = Y[:, Y.sum(axis=0) % max(Y.shape[0], 1) > 0].astype(np.int64)
    if not Y.shape[1]:
        return np.zeros(X.shape[1])
    result = scorer.score(
        X.astype(np.float64).sorted_indices(), Y if scorer.sparse_labels else Y.toarray()
    )
    scores = np.ravel(result[0] if isinstance(result, tuple) else result)
    return np.where(varying, np.nan_to_num(_checked(scorer, scores, varying.shape)), 0.0)


def _combine(scorer: LabelScorer) -> np.ufunc:
    return np.maximum if scorer.aggregate == "max" else np.add


def _checked(scorer: Scorer, scores: Any, shape: tuple[int, ...]) -> Array:
    scores = np.require(scores, np.float64, ["W", "E"])
    if scores.shape != shape:
        raise ValueError(
            f"Scorer {scorer.name!r} gave shape {scores.shape}, but {shape} is needed."
        )
    return scores


def _require_finite(scorer: Scorer, scores: Array) -> None:
    if not np.isfinite(scores).all():
        feature = np.nonzero(~np.isfinite(scores))[-1][0]
        raise ValueError(f"Scorer {scorer.name!r} gave NaN or infinity for feature {feature}.")
