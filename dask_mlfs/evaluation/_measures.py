"""From tallies to the figures that people quote."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from dask_mlfs._core.arrays.csr import Array
from dask_mlfs._core.classification.metrics import RankTally, SetTally

CONVENTIONS = ("sklearn", "linja")


class Measures(NamedTuple):
    """What `measure` found. A field is None if it needs an input that was not given.

    `precision`, `recall`, `f1` and `support` have one value for each of `label_names`.
    `precision_at` maps each n to its precision.
    """

    label_names: Array
    micro_precision: float | None = None
    micro_recall: float | None = None
    micro_f1: float | None = None
    macro_precision: float | None = None
    macro_recall: float | None = None
    macro_f1: float | None = None
    jaccard: float | None = None
    hamming_loss: float | None = None
    ranking_loss: float | None = None
    coverage: float | None = None
    precision_at: dict[int, float] | None = None
    precision: Array | None = None
    recall: Array | None = None
    f1: Array | None = None
    support: Array | None = None

    def summary(self) -> dict[str, float]:
        """The single numbers that were measured, with keys like ``precision_at_3``."""
        scalars = {name: each for name, each in self._asdict().items() if isinstance(each, float)}
        return scalars | {f"precision_at_{n}": p for n, p in (self.precision_at or {}).items()}


def summarize(
    label_names: Array,
    sets: SetTally | None,
    ranks: RankTally | None,
    top: Sequence[int] = (),
    zero_division: float = 0,
    convention: str = "sklearn",
) -> Measures:
    """The `Measures` of all the rows that were tallied."""
    linja = convention == "linja"
    return Measures(
        label_names,
        **(_of_sets(sets, zero_division, linja) if sets else {}),
        **(_of_ranks(ranks, top, linja) if ranks else {}),
    )


def _of_sets(sets: SetTally, zero_division: float, linja: bool) -> dict[str, Any]:
    empty_jaccard = 1 if linja else zero_division
    found: dict[str, Any] = {
        "jaccard": (sets.jaccard + empty_jaccard * sets.n_both_empty) / sets.n_rows,
        "hamming_loss": sets.n_errors / sets.n_decisions,
        "support": sets.actual,
    }
    totals = {
        "precision": sets.predicted,
        "recall": sets.actual,
        "f1": (sets.predicted + sets.actual) / 2,
    }
    for name, total in totals.items():
        found[name] = _ratio(sets.hits, total, zero_division)
        found[f"macro_{name}"] = float(found[name].mean())
        found[f"micro_{name}"] = float(_ratio(sets.hits.sum(), total.sum(), zero_division))
    return found


def _of_ranks(ranks: RankTally, top: Sequence[int], linja: bool) -> dict[str, Any]:
    n_rows = max(ranks.n_labelled, 1) if linja else ranks.n_rows
    coverage = ranks.coverage - ranks.n_labelled if linja else ranks.coverage
    hits = zip(top, ranks.top_hits.tolist(), strict=True)
    return {
        "ranking_loss": float(ranks.ranking_loss / n_rows),
        "coverage": float(coverage / n_rows),
        "precision_at": {n: count / (n * ranks.n_rows) for n, count in hits},
    }


def _ratio(part: Array, whole: Array, zero_division: float) -> Array:
    return np.divide(part, whole, out=np.full(part.shape, float(zero_division)), where=whole > 0)
