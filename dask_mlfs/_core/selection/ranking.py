"""Turning scores into an order that rounding cannot change."""

import numpy as np

from dask_mlfs._core.arrays.csr import Array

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


def ranking(order: Array, varying: Array) -> Array:
    """Each feature's rank from 1, following `order` but with constant features last."""
    order = order[np.argsort(~varying[order], kind="stable")]
    ranks = np.empty(len(order), np.int64)
    ranks[order] = np.arange(1, len(order) + 1)
    return ranks


def take_turns(preferences: list[tuple[float, Array]], n_features: int, limit: int) -> Array:
    """Scores by which labels take turns to pick their best remaining feature, `limit` in all.

    `preferences` holds each label's best score and its features in order. The strongest label goes
    first. The n-th pick scores 1 / n, and a feature that no label picks scores 0.
    """
    scores = np.zeros(n_features)
    turns = best_first(np.array([best for best, _ in preferences]))
    queues = [map(int, preferences[label][1]) for label in turns]
    picked = 0
    while queues and picked < limit:
        waiting = []
        for queue in queues:
            feature = next((feature for feature in queue if not scores[feature]), None)
            if feature is not None and picked < limit:
                picked += 1
                scores[feature] = 1 / picked
                waiting.append(queue)
        queues = waiting
    return scores
