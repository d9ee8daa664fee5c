"""Which labels a feature serves."""

from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from dask_mlfs._blocks.inputs import open_features, open_labels
from dask_mlfs._blocks.names import names_of
from dask_mlfs._core.arrays.csr import Array, to_csr
from dask_mlfs._core.selection.redundancy import pearson
from dask_mlfs._core.selection.scorers import LabelScorer
from dask_mlfs._core.selection.tables import LabelTable
from dask_mlfs._markup import first_names
from dask_mlfs._passes.selection.marginal import marginal_gains
from dask_mlfs._passes.selection.scoring import Request, score_all_rows
from dask_mlfs._passes.survey import survey

_MOST_CORRELATIONS = 2**25


class Served(NamedTuple):
    """The labels that a feature speaks for, and those that it speaks against."""

    labels: Array
    against: Array

    @classmethod
    def by_sign(cls, correlations: Array) -> "Served":
        strongest = strongest_labels(correlations)
        is_for = correlations.ravel()[strongest] > 0
        return cls(strongest[is_for], strongest[~is_for])

    @classmethod
    def only(cls, label: int) -> "Served":
        """For one label, or for none if it is -1."""
        return cls(np.array([label] * (label >= 0), int), np.empty(0, int))


def served_labels(X: Any, Y: Any, label_names: Array) -> list[Served]:
    """Each feature's `strongest_labels` among those of a fit. Names match if both have them.

    With too many pairs for a table, it is the one label that each feature explains best.
    """
    labels = open_labels(Y)
    own, fitted = list(map(str, labels.names)), list(map(str, label_names))
    has_names = (
        labels.classes is not None or hasattr(Y, "columns") or names_of(Y).columns is not None
    )
    if has_names and len(fitted) > 1 and fitted != [f"y{label}" for label in range(len(fitted))]:
        if unknown := sorted(set(own) - set(fitted)):
            raise ValueError(f"Y has labels that the fit had not: {first_names(unknown)}.")
        place_of = {name: place for place, name in enumerate(fitted)}
        places = [place_of[name] for name in own]
    elif len(own) == len(fitted):
        places = list(range(len(own)))
    else:
        raise ValueError(f"Y must have the {len(fitted)} label(s) of the fit.")

    data = survey(open_features(X), labels, bin_values=False)
    if data.n_features * len(own) > _MOST_CORRELATIONS:
        best = marginal_gains(data)[0].best_label
        return [Served.only(places[label] if label >= 0 else -1) for label in best.tolist()]
    request = Request([LabelScorer("r", _pearson, counts=False)], data.n_features, by_label=True)
    correlations = np.zeros((data.n_features, len(fitted)))
    correlations[:, places] = score_all_rows(data, request, seed=0).by_label
    return list(map(Served.by_sign, correlations))


def strongest_labels(correlations: Array, limit: int = 3) -> Array:
    """The labels that a feature goes with, or against, over half as strongly as with its best."""
    strength = np.abs(correlations).ravel()
    strong = np.flatnonzero(2 * strength > strength.max(initial=0))
    return strong[np.argsort(-strength[strong], kind="stable")[:limit]]


def strongest_only(correlations: Array) -> csr_array:
    """Each row without the values that `strongest_labels` would not name."""
    kept = np.zeros_like(correlations)
    for own, row in zip(kept, correlations, strict=True):
        labels = strongest_labels(row)
        own[labels] = row[labels]
    return to_csr(kept)


def _pearson(table: LabelTable) -> Array:
    return pearson(table.joint_total, table.total, table.spread, table.positives, table.n_rows)
