"""From each partition's scores to its lists, through layer 1, and up a tree to one tally."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dask_mlfs._blocks.graph import Lazy, call, tree
from dask_mlfs._blocks.run import compute
from dask_mlfs._core.arrays.csr import Array
from dask_mlfs._core.selection.ensemble import (
    Tally,
    cluster_lists,
    merge_tallies,
    tally_lists,
    top_list,
)
from dask_mlfs._core.selection.scorers import LabelScorer
from dask_mlfs._passes.selection.scoring import Request, Scores


class Ensemble(NamedTuple):
    """The lists of S scorers in P partitions."""

    tally: Tally
    clusters: Array
    """(P, S)"""
    similarity: Array
    """(P, S, S)"""


def combine_lists(scores: Sequence[Lazy], request: Request, merge_above: float) -> Ensemble:
    """Finish the second read. Lists whose cosine passes `merge_above` count as one."""
    partitions = [call(_layer_one, each, request, merge_above) for each in scores]
    return compute([tree(_layer_two, partitions)], "scoring")[0]


def _layer_one(scores: list[Scores], request: Request, merge_above: float) -> Ensemble:
    # Equation 10 depends on the order of merges, so it cannot be part of the tree.
    lists = [
        top_list(own.by_feature, request.depth, isinstance(scorer, LabelScorer) and scorer.trim)
        for scorer, own in zip(request.scorers, scores, strict=True)
    ]
    merged, clusters, similarity = cluster_lists(lists, merge_above)
    return Ensemble(tally_lists(merged), clusters[None], similarity[None])


def _layer_two(parts: list[Ensemble]) -> Ensemble:
    tallies, clusters, similarity = zip(*parts, strict=True)
    return Ensemble(merge_tallies(tallies), np.concatenate(clusters), np.concatenate(similarity))
