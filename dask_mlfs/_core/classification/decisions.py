"""From label scores, between 0 and 1, to what a classifier answers."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
from scipy.sparse import csr_array, issparse

from dask_mlfs._core.arrays.csr import Array, Matrix, slice_rows
from dask_mlfs._core.jit import kernel

_SLAB_BYTES = 2**25
_FEW_LABELS = 64
SURE = 1 - 2.0**-53
NO_SCORE = 1e-300
"""Below any real score. A label that has it is never given."""


class LabelScoreModel(Protocol):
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
            bare = np.flatnonzero(~chosen.any(axis=1) & (scores.max(axis=1) > NO_SCORE))
            chosen[bare, scores[bare].argmax(axis=1)] = True
        return chosen


class Ranked(NamedTuple):
    """The best few labels of rows whose true labels are known, best first."""

    labels: Array
    scores: Array
    hits: Array
    """(rows, few) like the two before: whether the row has the label."""
    weights: Array
    """(rows,)"""
    positives: Array
    """(L,) the weight of the rows that have each label, among their best or not."""

    def rescored(self, scores: Array) -> "Ranked":
        """The same labels with other scores, best first again."""
        order = np.argsort(-scores, axis=1, kind="stable")
        labels, scores, hits = (
            np.take_along_axis(a, order, 1) for a in (self.labels, scores, self.hits)
        )
        return self._replace(labels=labels, scores=scores, hits=hits)


def answer(
    model: LabelScoreModel,
    seen: Array,
    needs_a_term: bool,
    decide: Callable[[Array], Any],
    X: Matrix,
) -> Array:
    """Score a chunk in slabs of bounded size, and `decide` on each.

    Labels not `seen` get `NO_SCORE`. So does all of an empty row, if a tag `needs_a_term`.
    """
    answers = []
    for slab in _slabs(X, model.row_bytes + 16 * len(seen)):
        scores = model.scores(slab).clip(2 * NO_SCORE, SURE)
        scores[:, ~seen] = NO_SCORE
        if needs_a_term:
            scores[empty_rows(slab)] = NO_SCORE
        answers.append(decide(scores))
    return np.concatenate(answers) if answers else decide(np.empty((0, len(seen))))


def _slabs(X: Matrix, row_bytes: int) -> Iterator[Matrix]:
    """Runs of rows whose working memory is bounded."""
    step = max(_SLAB_BYTES // row_bytes, 16)
    return (slice_rows(X, start, start + step) for start in range(0, X.shape[0], step))


def empty_rows(X: Matrix) -> Array:
    """(rows,) bool"""
    return np.diff(X.indptr) == 0 if issparse(X) else ~X.any(axis=1)


def rank_scores(scores: Array, Y: csr_array, depth: int, weights: Array | None = None) -> Ranked:
    """Keep each row's `depth` best labels."""
    weights = np.ones(len(scores)) if weights is None else weights
    labels = top_labels(depth, scores)
    hits = np.take_along_axis(Y.toarray() > 0, labels, 1)
    return Ranked(labels, np.take_along_axis(scores, labels, 1), hits, weights, weights @ Y)


def merge_ranked(parts: Sequence[Ranked]) -> Ranked:
    """The rows of all the parts."""
    *by_row, positives = zip(*parts, strict=True)
    return Ranked._make([*map(np.concatenate, by_row), sum(positives)])


def indicators(rule: Rule, dtype: str, scores: Array) -> Array:
    """(rows, L) 0/1"""
    return rule.apply(scores).astype(dtype)


def top_labels(count: int, scores: Array) -> Array:
    """(rows, count) the best labels, best first. Ties go to the lower index."""
    if count > _FEW_LABELS:
        return np.argsort(-scores, axis=1, kind="stable")[:, :count].astype(np.int32)
    return _top_labels(np.require(scores, float, ["C", "W"]), min(count, scores.shape[1]))


@kernel
def _top_labels(scores: Array, count: int) -> Array:
    """Each row's best are kept in order as it is read. Few labels get past the last of them."""
    top = np.empty((len(scores), count), np.int32)
    for row in range(len(scores)):
        own, best = scores[row], top[row]
        for label in range(len(own)):
            if label < count or own[label] > own[best[-1]]:
                place = min(label, count - 1)
                while place and own[best[place - 1]] < own[label]:
                    best[place] = best[place - 1]
                    place -= 1
                best[place] = label
    return top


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
