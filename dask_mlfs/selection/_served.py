"""Which labels a feature serves."""

from typing import Any

import numpy as np

from dask_mlfs._blocks.inputs import open_features, open_labels
from dask_mlfs._core.csr import Array
from dask_mlfs._core.scorers import LabelScorer
from dask_mlfs._core.tables import LabelTable
from dask_mlfs._passes.scoring import Request, score_corpus
from dask_mlfs._passes.survey import survey


def correlate(X: Any, Y: Any) -> Array:
    """(M, L) Pearson's r, in two reads."""
    corpus = survey(open_features(X), open_labels(Y), grade=False)
    request = Request([LabelScorer("r", _pearson, counts=False)], corpus.n_features, by_label=True)
    correlations = score_corpus(corpus, request, seed=0).by_label
    assert correlations is not None
    return correlations


def strongest_labels(correlations: Array, limit: int = 3) -> Array:
    """The labels that a feature goes with, or against, over half as strongly as with its best."""
    strength = np.abs(correlations).ravel()
    strongest = np.argsort(-strength, kind="stable")[:limit]
    return strongest[2 * strength[strongest] > strength.max(initial=0)]


def _pearson(table: LabelTable) -> Array:
    positives = table.positives[:, None]
    share = positives / table.n_rows
    spreads = positives * (1 - share) * table.spread
    return (table.joint_total - share * table.total) / np.sqrt(spreads)
