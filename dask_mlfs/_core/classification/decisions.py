"""From label scores, between 0 and 1, to what a classifier answers."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
from scipy.sparse import csr_array, issparse

from dask_mlfs._core.arrays.csr import (
    Array,
    Matrix,
    row_ids,
    row_sizes,
    slice_rows,
    stack_rows,
    wrap_csr,
)
from dask_mlfs._core.classification.shortlists import shortlist_scores

_SLAB_BYTES = 2**25
_FEW_LABELS = 64
SURE = 1 - 2.0**-53
NO_SCORE = 1e-300
"""Below any real score. A label that has it is never given."""


class LabelScoreModel(Protocol):
    """A fitted classifier, as plain arrays. It may have a `shortlist` that is faster than these."""

    @property
    def row_bytes(self) -> int:
        """The working memory that one row takes."""

    def scores(self, X: Matrix) -> Array:
        """(rows, L) from 0 to 1."""


class Predictor(NamedTuple):
    """A model, and what it may not say.

    Labels not `seen` get `NO_SCORE`. So does all of an empty row, if a tag `needs_a_term`.
    """

    model: LabelScoreModel
    seen: Array
    needs_a_term: bool

    def answer(self, decide: Callable[[Array], Any], X: Matrix) -> Array:
        """`decide` on the (rows, L) scores of each slab of X."""
        answers = list(map(decide, self._scores_by_slab(X)))
        return np.concatenate(answers) if answers else decide(np.empty((0, len(self.seen))))

    def shortlist(self, count: int, thresholds: Array | None, X: Matrix) -> csr_array:
        """The scores of each row's `count` best labels, in order, and of any over `thresholds`."""
        floors = np.full(len(self.seen), np.inf) if thresholds is None else thresholds
        if not hasattr(self.model, "shortlist"):
            lists = [shortlist_scores(each, count, floors) for each in self._scores_by_slab(X)]
            return _stack_lists(lists, len(floors))
        lists = self.model.shortlist(X, count, floors)
        is_void = ~self.seen[lists.indices] | (self.needs_a_term & empty_rows(X))[row_ids(lists)]
        lists.data = np.where(is_void, NO_SCORE, lists.data.clip(2 * NO_SCORE, SURE))
        return lists

    def best_classes(self, classes: "Classes", count: int, X: Matrix) -> csr_array:
        """The shares of each row's `count` likeliest classes, in order."""
        floors = np.full(len(classes.classes), np.inf)
        shares = map(classes.shares, self._scores_by_slab(X))
        return _stack_lists([shortlist_scores(each, count, floors) for each in shares], len(floors))

    def top(self, count: int, X: Matrix) -> Array:
        """(rows, count) the best labels, best first."""
        lists = self.shortlist(count, None, X)
        return lists.indices.reshape(X.shape[0], min(count, len(self.seen)))

    def tags(self, thresholds: Array, at_least_one: bool, X: Matrix) -> csr_array:
        """The scores that are above their thresholds, best first.

        With `at_least_one`, a row that has none gets its best.
        """
        lists = self.shortlist(1, thresholds, X)
        rows, firsts = row_ids(lists), lists.indptr[:-1]
        chosen = lists.data > thresholds[lists.indices]
        if at_least_one:
            is_bare = np.bincount(rows, chosen, len(firsts)) == 0
            chosen[firsts] |= is_bare & (lists.data[firsts] > NO_SCORE)
        [kept] = chosen.nonzero()
        kept = kept[np.lexsort((-lists.data[kept], rows[kept]))]
        indptr = rows[kept].searchsorted(np.arange(X.shape[0] + 1))
        return wrap_csr(lists.data[kept], lists.indices[kept], indptr, len(thresholds))

    def _scores_by_slab(self, X: Matrix) -> Iterator[Array]:
        step = max(_SLAB_BYTES // (self.model.row_bytes + 16 * len(self.seen)), 16)
        for start in range(0, X.shape[0], step):
            slab = slice_rows(X, start, start + step)
            scores = self.model.scores(slab).clip(2 * NO_SCORE, SURE)
            scores[:, ~self.seen] = NO_SCORE
            if self.needs_a_term:
                scores[empty_rows(slab)] = NO_SCORE
            yield scores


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


def empty_rows(X: Matrix) -> Array:
    """(rows,) bool"""
    return row_sizes(X) == 0 if issparse(X) else ~X.any(axis=1)


def rank_scores(scores: Array, Y: csr_array, depth: int) -> Ranked:
    """Keep each row's `depth` best labels."""
    return rank_lists(shortlist_scores(scores, depth, np.full(Y.shape[1], np.inf)), Y, None)


def rank_lists(lists: csr_array, Y: csr_array, weights: Array | None) -> Ranked:
    """From shortlists of one length."""
    n_rows, n_labels = Y.shape
    weights = np.ones(n_rows) if weights is None else weights
    listed, true = (row_ids(each) * np.int64(n_labels) + each.indices for each in (lists, Y))
    shape = n_rows, lists.nnz // max(n_rows, 1)
    by_row = (each.reshape(shape) for each in (lists.indices, lists.data, np.isin(listed, true)))
    return Ranked._make([*by_row, weights, weights @ Y])


def merge_ranked(parts: Sequence[Ranked]) -> Ranked:
    """The rows of all the parts."""
    *by_row, positives = zip(*([part for part in parts if len(part.weights)] or parts), strict=True)
    return Ranked._make([*map(np.concatenate, by_row), sum(positives)])


def top_labels(count: int, scores: Array) -> Array:
    """(rows, count) the best labels, best first. Ties go to the lower index."""
    if count > _FEW_LABELS:
        return np.argsort(-scores, axis=1, kind="stable")[:, :count].astype(np.int32)
    lists = shortlist_scores(scores, count, np.full(scores.shape[1], np.inf))
    return lists.indices.reshape(len(scores), min(count, scores.shape[1]))


def _stack_lists(parts: list[csr_array], n_labels: int) -> csr_array:
    return stack_rows(parts) if parts else csr_array((0, n_labels))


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
