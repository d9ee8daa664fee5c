"""A weighted sample of the rows that lack a rare label, which stands for all of them in its SVM.

Only rows that are like the label's own come near its margin. So each label has a *query*: the mean
of its rows, in its most telling terms. Rows that match the query are drawn by priority sampling
(Duffield, Lund and Thorup 2007), the likelier the better they match. A fixed few rows stand for all
that do not match. Each row is weighted by the inverse of its chance, so the SVM's objective is
estimated without bias. A label's sample does not depend on which labels it is drawn with.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from dask_mlfs._core.arrays.csr import Array, Rows, row_ids, rows_of, take_columns, wrap_csr
from dask_mlfs._core.arrays.hashing import GOLDEN_GAMMA, scramble
from dask_mlfs._core.classification.shards import Shard, stack_shards
from dask_mlfs._core.jit import kernel

LEAST_MATCH = 0.02
"""The cosine with a query from which a row matches it."""
_POWER = 2
_POSTINGS_PER_DRAW = 20


class Draws(NamedTuple):
    """Each label's rows of the highest priority so far. Label l has a heap at `bounds[l]`."""

    bounds: Array
    priorities: Array
    sizes: Array
    """How well each row matches. Its priority is that over a uniform number."""
    keys: Array
    """Those of the rows, or -1."""

    @classmethod
    def empty(cls, counts: Array) -> "Draws":
        """The lowest priority of a heap is not in the sample. It tells the others' chances."""
        bounds = np.r_[0, (counts + 1).cumsum()]
        priorities, sizes = np.zeros((2, bounds[-1]), np.float32)
        return cls(bounds, priorities, sizes, np.full(bounds[-1], -1))

    def sample(self) -> tuple[Array, Array, Array]:
        """The label, the key and the weight of each row in the sample."""
        labels = np.repeat(np.arange(len(self.bounds) - 1), np.diff(self.bounds))
        drawn = self.keys >= 0
        drawn[self.bounds[:-1]] = False
        weights = self.priorities[self.bounds[labels[drawn]]] / self.sizes[drawn]
        return labels[drawn], self.keys[drawn], weights.clip(1)


def add_positives(shards: Iterable[Shard], found: Shard | None, labels: Array) -> Shard:
    """The rows that have any of `labels`, with those alone in Y."""
    parts = [found] if found else []
    for shard in shards:
        own = shard._replace(Y=take_columns(shard.Y, labels))
        parts.append(own.only(np.flatnonzero(np.diff(own.Y.indptr))))
    return stack_shards(parts)


def make_queries(positives: Shard, present: Array, n_draws: Array) -> csr_array:
    """(M, labels) each mean's largest terms, for as long as few rows in all hold them."""
    means = csr_array(positives.Y.T.tocsr() @ positives.X)
    labels = row_ids(means)
    means.data /= np.sqrt(np.bincount(labels, means.data**2))[labels]
    _keep_largest(
        rows_of(means), present, _POSTINGS_PER_DRAW * n_draws, values := means.data.copy()
    )
    queries = wrap_csr(values.astype(np.float32), means.indices, means.indptr, means.shape[1])
    queries.eliminate_zeros()
    return queries.T.tocsr()


def add_draws(shards: Iterable[Shard], draws: Draws, labels: Array, queries: csr_array) -> Draws:
    """`draws`, after the rows of more shards have had their chance."""
    draws = Draws(*(field.copy() for field in draws))
    for shard in shards:
        own = rows_of(take_columns(shard.Y, labels))
        _draw(rows_of(shard.X), own, shard.keys.copy(), labels.copy(), rows_of(queries), draws)
    return draws


def add_drawn_rows(shards: Iterable[Shard], found: Shard | None, draws: Draws) -> Shard:
    """The rows that were drawn, by key. Their labels are left out."""
    keys, parts = np.unique(draws.keys), [found] if found else []
    for shard in shards:
        is_drawn = keys[keys.searchsorted(shard.keys).clip(max=len(keys) - 1)] == shard.keys
        parts.append(shard._replace(Y=shard.Y[:, :0]).only(np.flatnonzero(is_drawn)))
    return stack_shards(parts)


@kernel
def _keep_largest(means: Rows, present: Array, budgets: Array, values: Array) -> None:
    for label, budget in enumerate(budgets):
        start = np.int64(means.indptr[label])
        for entry in start + np.argsort(-values[start : means.indptr[label + 1]], kind="mergesort"):
            postings = present[means.indices[entry]]
            if postings <= budget:
                budget -= postings
            else:
                values[entry] = 0


@kernel
def _draw(X: Rows, Y: Rows, keys: Array, labels: Array, queries: Rows, draws: Draws) -> None:
    matches, touched = np.zeros(len(labels), np.float32), np.empty(len(labels) + 1, np.uint32)
    for row, key in enumerate(keys):
        n_touched = np.uint32(0)
        for entry in range(X.indptr[row], X.indptr[row + 1]):
            feature, value = X.indices[entry], X.data[entry]
            for posting in range(queries.indptr[feature], queries.indptr[feature + 1]):
                label = touched[n_touched] = queries.indices[posting]
                n_touched += np.uint32(matches[label] == 0 and n_touched < len(labels))
                matches[label] += value * queries.data[posting]
        for entry in range(Y.indptr[row], Y.indptr[row + 1]):
            matches[Y.indices[entry]] = 0
        for label in touched[:n_touched]:
            match, matches[label] = matches[label], 0
            if match >= LEAST_MATCH:
                bits = scramble(np.uint64(key) + np.uint64(labels[label]) * GOLDEN_GAMMA)
                size = match**_POWER
                priority = np.float32(size * 2.0**24 / (np.int64(bits >> np.uint64(40)) + 1))
                if priority > draws.priorities[draws.bounds[label]]:
                    _replace_lowest(draws, label, priority, size, key)


@kernel
def _replace_lowest(draws: Draws, label: int, priority: np.float32, size: float, key: int) -> None:
    bounds, priorities, sizes, keys = draws
    start, stop = bounds[label], bounds[label + 1]
    at = start
    while 2 * at - start + 1 < stop:
        child = 2 * at - start + 1
        if child + 1 < stop and priorities[child + 1] < priorities[child]:
            child += 1
        if priorities[child] >= priority:
            break
        priorities[at], sizes[at], keys[at] = priorities[child], sizes[child], keys[child]
        at = child
    priorities[at], sizes[at], keys[at] = priority, size, key
