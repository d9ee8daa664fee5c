"""Turning scores into an order that rounding cannot change."""

from collections.abc import Iterator
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from dask_mlfs._core.arrays.csr import Array

_NOTHING = np.empty(0, np.int32)
_FIRST_LIMIT = 32
TIE = 1e-10
"""Scores this close, relatively, are equal: sums differ in their last digits with the chunking."""


def best_first(scores: Array, limit: int | None = None) -> Array:
    """Indices of the `limit` highest scores. Ties go to the lower index."""
    pool = np.arange(len(scores))
    if limit is not None and limit < len(scores):
        floor = np.partition(scores, -limit)[-limit]
        pool = np.flatnonzero(scores >= floor - 100 * TIE * abs(floor))
    order = pool[np.argsort(-scores[pool])]
    ordered = scores[order]
    tie_group = np.r_[0, np.cumsum(-np.diff(ordered) > TIE * np.abs(ordered[1:]))][: len(order)]
    return np.sort(tie_group * len(scores) + order)[:limit] % max(len(scores), 1)


def best_positive(scores: Array, limit: int) -> Array:
    """Like `best_first`, among the scores above zero."""
    positive = np.flatnonzero(scores > 0)
    return positive[best_first(scores[positive], limit)]


def ranking(order: Array, varying: Array, first: Array, last: Array) -> Array:
    """Each feature's rank from 1: the `first`, the others in `order`, constant ones, the `last`."""
    keys = np.where(varying, 0, 1)
    keys[last], keys[first] = 2, np.arange(-len(first), 0)
    order = order[np.argsort(keys[order], kind="stable")]
    ranks = np.empty(len(order), np.int64)
    ranks[order] = np.arange(1, len(order) + 1)
    return ranks


class Preference(NamedTuple):
    """A label's scores of some features. Those that it lacks have `other_scores`, or else 0."""

    label: int
    features: Array
    scores: Array
    others: Array = _NOTHING
    """Best first. Many labels share them."""
    other_scores: Array = _NOTHING

    def best(self, limit: int) -> tuple[Array, Array]:
        """The features of the highest positive scores, best first, and those scores."""
        head = slice(limit + len(self.features))
        unlisted = np.isin(self.others[head], self.features, invert=True, kind="sort")
        features = np.r_[self.features, self.others[head][unlisted]]
        scores = np.r_[self.scores, self.other_scores[head][unlisted]]
        ascending = features.argsort()
        chosen = ascending[best_positive(scores[ascending], limit)]
        return features[chosen], scores[chosen]

    @property
    def best_score(self) -> float:
        own = self.scores.max(initial=0)
        if self.other_scores[:1].max(initial=0) <= own:
            return own
        return self.best(1)[1].max(initial=0)

    def in_order(self) -> Iterator[int]:
        """Its features in order. Most labels are asked for few."""
        given, limit = 0, _FIRST_LIMIT
        while len(features := self.best(limit)[0]) > given:
            yield from features[given:].tolist()
            given, limit = len(features), 8 * limit


def take_turns(preferences: list[Preference], n_features: int, limit: int) -> Array:
    """Scores by which labels take turns to pick their best remaining feature, `limit` in all.

    The strongest label goes first. The n-th pick scores 1 / n, and a feature that no label picks
    scores 0.
    """
    scores, picked = np.zeros(n_features), 0
    preferences = sorted(preferences, key=attrgetter("label"))
    turns = best_first(np.array([each.best_score for each in preferences]))
    queues = [preferences[turn].in_order() for turn in turns]
    while queues:
        waiting = []
        for queue in queues:
            if picked == limit:
                return scores
            feature = next((feature for feature in queue if not scores[feature]), None)
            if feature is not None:
                picked += 1
                scores[feature] = 1 / picked
                waiting.append(queue)
        queues = waiting
    return scores
