"""Classifier chains. Link l sees the features and labels 0 to l - 1.

Each kind of base is a record whose `links` is a generator: it yields a label's scores for a slab of
rows, and is sent the chain's decision on that label. So one loop runs any base, or a vote.
"""

from collections.abc import Generator, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array, hstack
from scipy.special import expit

from dask_mlfs._core.arrays.csr import Array, Matrix, to_csr
from dask_mlfs._core.arrays.distances import Points
from dask_mlfs._core.arrays.levels import Levels
from dask_mlfs._core.classification.bayes import label_weights
from dask_mlfs._core.jit import kernel

Links = Generator[Array, Array, None]
N_NEIGHBOURS = 5


class Linear(NamedTuple):
    """Linear links, on the features or, given `levels`, on their 0/1 slots."""

    weights: Array
    """(inputs + 1 + L, L) for the inputs, a constant, and the earlier labels."""
    levels: Levels | None = None
    label_pairs: csr_array | None = None
    """Counts from which naive Bayes' weights for the earlier labels follow, in place of those."""

    @property
    def row_bytes(self) -> int:
        return 16 * self.weights.shape[1]

    def links(self, X: Matrix) -> Links:
        X = X if self.levels is None else self.levels.indicate(to_csr(X))
        bias, earlier = self.weights[X.shape[1]], self.weights[X.shape[1] + 1 :]
        margins = X @ self.weights[: X.shape[1]] + bias
        pairs = self.label_pairs
        for label in range(margins.shape[1]):
            chosen = yield expit(margins[:, label])
            if chosen.any():
                margins[chosen] += earlier[label] if pairs is None else label_weights(pairs, label)


class Neighbours(NamedTuple):
    """Links that count a label among the nearest training rows."""

    points: Points
    Y: csr_array

    @property
    def row_bytes(self) -> int:
        return 32 * self.Y.shape[0]

    def links(self, X: Matrix) -> Links:
        # Distances that differ by rounding alone become ties, which go to the earlier row.
        digits, exponents = np.frexp(np.square(self.points.distances(X)))
        squares = np.ldexp(np.round(digits * 2**30), exponents - 30)
        for column in self.Y.T.tocsr():
            held = column.toarray().ravel()
            chosen = yield _share_among_nearest(squares, held, min(N_NEIGHBOURS, len(held)))
            squares[:, column.indices] += 1
            squares[chosen] += 1 - 2 * held


class Foreign(NamedTuple):
    """Links that are scikit-learn classifiers, or the score of a label that never varied."""

    estimators: Sequence[Any]
    dense: bool

    @property
    def row_bytes(self) -> int:
        return 16 * len(self.estimators)

    def links(self, X: Matrix) -> Links:
        earlier = np.zeros((X.shape[0], len(self.estimators)))
        for label, estimator in enumerate(self.estimators):
            inputs = _link_inputs(X, earlier[:, :label], self.dense)
            earlier[:, label] = yield _foreign_scores(estimator, inputs)


class Chain(NamedTuple):
    """One base, or a vote: the median score is above a half just when most scores are."""

    bases: Sequence[Linear | Neighbours | Foreign]
    n_labels: int

    @property
    def row_bytes(self) -> int:
        return sum(base.row_bytes for base in self.bases)

    def scores(self, X: Matrix) -> Array:
        """(rows, L)"""
        scores = np.empty((self.n_labels, X.shape[0]))
        voters = [base.links(X) for base in self.bases]
        chosen: Any = None
        for row in scores:
            row[:] = np.sort([voter.send(chosen) for voter in voters], axis=0)[len(voters) // 2]
            chosen = row > 0.5
        return scores.T.copy()


def with_labels(X: csr_array, Y: csr_array) -> csr_array:
    """What linear links see: X, a constant and Y, side by side in each row."""
    constant = csr_array(np.ones((X.shape[0], 1), np.int8))
    return hstack([X, constant, Y], format="csr")


def fit_foreign_link(X: Matrix, Y: csr_array, label: int, estimator: Any, dense: bool) -> Any:
    """One of `Foreign.estimators`."""
    from sklearn.base import clone

    y = Y[:, [label]].toarray().ravel()
    if y.min() == y.max():
        return float(y[0])
    return clone(estimator).fit(_link_inputs(X, Y[:, :label], dense), y)


def _link_inputs(X: Matrix, earlier: Matrix, dense: bool) -> Matrix:
    inputs = hstack([to_csr(X), to_csr(earlier)], format="csr", dtype=np.float64)
    if dense:
        return inputs.toarray()
    inputs.indices, inputs.indptr = inputs.indices.astype(np.int32), inputs.indptr.astype(np.int32)
    return inputs.sorted_indices()


def _foreign_scores(estimator: Any, X: Matrix) -> Array:
    if isinstance(estimator, float):
        return np.full(X.shape[0], estimator)
    if hasattr(estimator, "predict_proba"):
        return estimator.predict_proba(X)[:, 1]
    if hasattr(estimator, "decision_function"):
        return expit(estimator.decision_function(X))
    return estimator.predict(X).astype(float)


@kernel
def _share_among_nearest(squares: Array, held: Array, count: int) -> Array:
    shares = np.empty(len(squares))
    nearest, votes = np.empty(count), np.empty(count)
    for row, own in enumerate(squares):
        nearest[:], limit = np.inf, np.inf
        for other in range(len(own)):
            if own[other] < limit:
                place = count - 1
                while place and nearest[place - 1] > own[other]:
                    nearest[place], votes[place] = nearest[place - 1], votes[place - 1]
                    place -= 1
                nearest[place], votes[place] = own[other], held[other]
                limit = nearest[-1]
        shares[row] = votes.sum() / count
    return shares
