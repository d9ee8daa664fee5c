"""Feature lists and the two layers of DMMC-EFS that combine them (Taha et al. 2020)."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from dask_mlfs._core.arrays.csr import Array
from dask_mlfs._core.selection.ranking import best_positive


class FeatureList(NamedTuple):
    """Some features, each once, with their weights."""

    features: Array
    weights: Array


class MergedLists(NamedTuple):
    """Layer 1's work on the lists of S scorers."""

    lists: list[FeatureList]
    clusters: Array
    """(S,) for each scorer, the first scorer of those that it was merged with."""
    similarity: Array
    """(S, S) the cosines before any merge."""


class Tally(NamedTuple):
    """Sums over lists, for the features that are on any. Every ensemble rule follows from them."""

    n_lists: int
    features: Array
    sums: Array
    """(3, features): the lists that hold each, its weights, and its weights times a_i / MSW_i."""

    def spread(self, n_features: int) -> Array:
        """`sums` for all features."""
        sums = np.zeros((3, n_features))
        sums[:, self.features] = self.sums
        return sums


def top_list(scores: Array, length: int, trim: bool) -> FeatureList:
    """The best features with a positive score, weighted by rank.

    Raw scores as weights would let the scorer with the flattest scores take over.
    """
    if scores.max() <= 0:  # A scorer of losses, for which 0 still means no evidence.
        scores = np.where(scores < 0, scores - 2 * scores.min(), 0)
    features = best_positive(scores, length)
    if trim:
        features = features[scores[features] >= (scores.mean() - scores.std()) * (1 - 1e-9)]
    return FeatureList(features, 1 - np.arange(len(features)) / length)


def cluster_lists(lists: Sequence[FeatureList], threshold: float) -> MergedLists:
    """Layer 1: while the two most similar lists have a cosine above `threshold`, merge them."""
    features = np.unique(np.concatenate([each.features for each in lists]))
    weights = np.zeros((len(lists), len(features)))
    for row, each in zip(weights, lists, strict=True):
        row[np.searchsorted(features, each.features)] = each.weights
    clusters = np.arange(len(lists))
    similarity = cosines = _cosines(weights)
    while pairs := list(combinations(np.unique(clusters), 2)):
        first, second = max(pairs, key=cosines.__getitem__)
        if cosines[first, second] <= threshold:
            break
        both = weights[[first, second]]
        weights[first] = both.sum(axis=0) / np.maximum(np.count_nonzero(both, axis=0), 1)  # Eq. 10
        clusters[clusters == second] = first
        cosines = _cosines(weights)
    merged = [FeatureList(features[row > 0], row[row > 0]) for row in weights[np.unique(clusters)]]
    return MergedLists(merged, clusters, similarity)


def tally_lists(lists: Sequence[FeatureList]) -> Tally:
    """The `Tally` of some lists."""
    tallies = []
    for features, weights in lists:
        scale = len(features) / weights.max() if len(features) else 0
        tallies.append(Tally(1, features, np.array([weights > 0, weights, weights * scale])))
    return merge_tallies(tallies)


def merge_tallies(parts: Sequence[Tally]) -> Tally:
    """The `Tally` of all the parts' lists."""
    n_lists, features, sums = zip(*parts, strict=True)
    distinct, group = np.unique(np.concatenate(features), return_inverse=True)
    totals = [np.bincount(group, row) for row in np.concatenate(sums, axis=1)]
    return Tally(sum(n_lists), distinct, np.array(totals))


def mean_weights(tally: Tally, n_features: int) -> Array:
    """ME-mean, eq. 6. It is also layer 2's ASW."""
    return tally.spread(n_features)[1] / tally.n_lists


def vote_shares(tally: Tally, n_features: int) -> Array:
    """ME-PV, eqs. 7 and 8."""
    return tally.spread(n_features)[0] / tally.n_lists


def global_weights(tally: Tally, n_features: int) -> Array:
    """Layer 2's dynamic global weight DSW, eqs. 11 to 13."""
    votes, _, scaled = tally.spread(n_features)
    return mean_weights(tally, n_features) * scaled / np.maximum(votes, 1)


def _cosines(weights: Array) -> Array:
    lengths = np.linalg.norm(weights, axis=1, keepdims=True)
    unit = weights / np.where(lengths > 0, lengths, 1)
    return np.round(unit @ unit.T, 12)
