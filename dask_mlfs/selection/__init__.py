"""Feature selectors, and the functions that they are made of."""

from dask_mlfs._core.selection.scorers import LabelScorer, RowScorer
from dask_mlfs._core.selection.tables import LabelTable
from dask_mlfs.selection._base import Selector
from dask_mlfs.selection._dmmc import DMMCEFS
from dask_mlfs.selection._ensemble import MeanEnsembleSelector, VoteEnsembleSelector
from dask_mlfs.selection._filter import FilterSelector, score_features
from dask_mlfs.selection._kruskal import KruskalFIDSelector
from dask_mlfs.selection._methods import make_selector
from dask_mlfs.selection._partition import partition
from dask_mlfs.selection._together import fit_together

__all__ = [
    "DMMCEFS",
    "FilterSelector",
    "KruskalFIDSelector",
    "LabelScorer",
    "LabelTable",
    "MeanEnsembleSelector",
    "RowScorer",
    "Selector",
    "VoteEnsembleSelector",
    "fit_together",
    "make_selector",
    "partition",
    "score_features",
]
