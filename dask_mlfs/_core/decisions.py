"""From label scores, between 0 and 1, to what a classifier answers."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np

from dask_mlfs._core.csr import Array, Matrix, slice_rows

_SLAB_BYTES = 2**25
_SURE = 1 - 2.0**-53
_HOPELESS = 1e-300


class Model(Protocol):
    """A fitted classifier, as plain arrays."""

    @property
    def row_bytes(self) -> int:
        """The working memory that one row takes."""

    def scores(self, X: Matrix) -> Array:
        """(rows, L) from 0 to 1."""


class Rule(NamedTuple):
    """A row gets each label whose score is above its threshold."""

    thresholds: Array
    """(L,)"""
    at_least_one: bool
    """Whether a row with no such label gets its best one."""

    def apply(self, scores: Array) -> Array:
        """(rows, L) bool"""
        chosen = scores > self.thresholds
        if self.at_least_one:
            bare = np.flatnonzero(~chosen.any(axis=1))
            chosen[bare, scores[bare].argmax(axis=1)] = True
        return chosen


def answer(X: Matrix, model: Model, seen: Array, decide: Callable[[Array], Any]) -> Array:
    """Score a chunk in slabs of bounded size, and `decide` on each. Labels not `seen` come last."""
    step = max(_SLAB_BYTES // (model.row_bytes + 16 * len(seen)), 16)
    answers = []
    for start in range(0, X.shape[0], step):
        scores = model.scores(slice_rows(X, start, start + step)).clip(2 * _HOPELESS, _SURE)
        scores[:, ~seen] = _HOPELESS
        answers.append(decide(scores))
    return np.concatenate(answers) if answers else decide(np.empty((0, len(seen))))


def indicators(rule: Rule, dtype: str, scores: Array) -> Array:
    """(rows, L) 0/1"""
    return rule.apply(scores).astype(dtype)


def top_labels(count: int, scores: Array) -> Array:
    """(rows, count) the best labels, best first. Ties go to the lower index."""
    return np.argsort(-scores, axis=1, kind="stable")[:, :count].astype(np.int32)


class Classes(NamedTuple):
    """How a 1-D y became labels. Two classes are one label: the first class if `flipped`."""

    classes: Array
    flipped: bool
    threshold: float

    def shares(self, scores: Array) -> Array:
        """(rows, classes) that sum to 1, and are highest for the class that is predicted."""
        if len(self.classes) != 2:
            return scores / scores.sum(axis=1, keepdims=True)
        share = np.interp(scores[:, 0], [0, self.threshold, 1], [0, 0.5, 1])
        return np.column_stack([share, 1 - share] if self.flipped else [1 - share, share])

    def best(self, scores: Array) -> Array:
        """(rows,)"""
        return self.classes[self.shares(scores).argmax(axis=1)]

    def top(self, count: int, scores: Array) -> Array:
        """(rows, count) positions in `classes`."""
        return top_labels(count, self.shares(scores))
