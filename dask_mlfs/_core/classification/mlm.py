"""ML-MLM (Hämäläinen et al.): regress label distances on input distances, then weigh label sets.

K is the number of reference points. Equal label sets give equal columns of the label distances, so
only the U distinct ones are kept, with their counts.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, lapack
from scipy.sparse import csr_array, vstack

from dask_mlfs._core.arrays.csr import Array, Matrix, Rows, rows_of, slice_rows, wrap_csr
from dask_mlfs._core.arrays.distances import Points, index_points, scale_columns
from dask_mlfs._core.arrays.hashing import hash_rows
from dask_mlfs._core.arrays.products import add_dense_gram_rows
from dask_mlfs._core.classification.metrics import rank_errors
from dask_mlfs._core.jit import kernel

STEPS_PER_DOUBLING = 20
_ALPHA_QUANTILE = 0.001
_NO_DISTANCE = 1e-12
_LEAST_RIDGE_BY_ROWS = 1e-11
_CACHED_CELLS = 2**17


class LabelSets(NamedTuple):
    """The sets whose distances are predicted."""

    sets: csr_array
    """(U, L)"""
    counts: Array
    """(U,) the training rows that have each."""

    @property
    def votes(self) -> csr_array:
        """(L + 1, U) what a set's weight adds to each label, and last to the total."""
        every = csr_array(np.ones((1, len(self.counts))))
        return csr_array(vstack([self.sets.T, every]).multiply(self.counts), dtype=np.float64)


class Model(NamedTuple):
    """A fitted ML-MLM."""

    scales: Array | None
    references: Points
    coefficients: Array
    """(K, U)"""
    label_sets: LabelSets
    power: float

    @property
    def row_bytes(self) -> int:
        return 8 * (len(self.coefficients) + 3 * len(self.label_sets.counts))

    def scores(self, X: Matrix) -> Array:
        """(rows, L)"""
        distances = self.references.distances(scale_columns(X, self.scales)) @ self.coefficients
        return weigh_label_sets(distances, self.label_sets, self.power)


def weigh_label_sets(distances: Array, label_sets: LabelSets, power: float) -> Array:
    """(rows, L) the mean of the label sets, each weighted by its distance to the -`power`."""
    return _mean(label_sets.votes, np.exp(power * _closeness(distances)))


def ranking_losses(distances: Array, Y: csr_array, label_sets: LabelSets, powers: Array) -> Array:
    """The summed ranking loss at each of `powers`, which double every `STEPS_PER_DOUBLING`."""
    losses, votes = np.zeros(len(powers)), rows_of(label_sets.votes)
    step = max(_CACHED_CELLS // distances.shape[1] // 16, 1) * 16
    for start in range(0, len(distances), step):
        # Only the order of the scores counts here, and float32's exponential is far quicker.
        # It is taken at an eighth of the power, where it does not underflow.
        closeness = _closeness(distances[start : start + step]).astype(np.float32)
        truth = slice_rows(Y, start, start + step)
        for first in range(min(STEPS_PER_DOUBLING, len(powers))):
            own = slice(first, None, STEPS_PER_DOUBLING)
            roots = np.exp(np.float32(min(powers[first] / 8, 1e30)) * closeness)
            for index, scores in enumerate(_doubling_scores(votes, roots, len(powers[own]))):
                losses[own][index] += rank_errors(truth, scores, in_order=True)[0].sum()
    return losses


def cardinality_threshold(scores: Array, n_positives: int) -> float:
    """The threshold above which lie as many scores as there are positives."""
    ordered = np.sort(np.r_[0, scores.ravel(), 1])[::-1]
    return float(ordered[n_positives : n_positives + 2].mean())


def lowest_distances(references: Points, rows: csr_array, start: int) -> Array:
    """Of the distances from some reference points to all later ones, those that alpha may need."""
    distances = references.distances(rows)
    pairs = distances[~np.tri(len(distances), distances.shape[1], start, bool)]
    needed = int(_ALPHA_QUANTILE * _n_pairs(distances.shape[1])) + 2
    return np.partition(pairs, needed)[:needed].copy() if needed < len(pairs) else pairs


def find_alpha(lowest: list[Array], n_references: int) -> float:
    """The ridge: a low quantile of the distances between reference points, by Hazen's rule."""
    distances = np.sort(np.concatenate(lowest))
    if not len(distances):
        return 1.0
    position = _ALPHA_QUANTILE * _n_pairs(n_references) - 0.5
    return float(np.interp(position, np.arange(len(distances)), distances))


def sum_distances(
    X: csr_array, Y: csr_array, known: tuple[Points, csr_array], own: range, step: int
) -> tuple[Array, Array, Array]:
    """For the reference points in `own`: rows of the upper triangle of Dx.T @ Dx, and Dy.T @ Dx.

    Also the rows that have each known label set. Distances are made for `step` rows at a time.
    """
    references, label_sets = known
    targets = index_points(label_sets)
    gram = np.zeros((len(own), len(references.squares) - own.start))
    cross = np.zeros((label_sets.shape[0], len(own)))
    hashes = hash_rows(Y)
    order = hashes.argsort()
    for start in range(0, len(order), step):
        rows = order[start : start + step]
        inputs = references.distances(X[rows])
        add_dense_gram_rows(inputs, own.start, gram)
        # Rows with one label set have the same targets, so their inputs are added up first.
        firsts = np.unique(hashes[rows], return_index=True)[1]
        groups = wrap_csr(
            np.ones(len(rows)), np.arange(len(rows)), np.r_[firsts, len(rows)], len(rows)
        )
        inputs = (groups @ inputs)[:, own.start : own.stop]
        cross += targets.distances(Y[rows[firsts]]).T @ inputs
    return gram, cross, count_label_sets(Y, label_sets)


def count_label_sets(Y: csr_array, label_sets: csr_array) -> Array:
    """The rows that have each set."""
    hashes, wanted = np.sort(hash_rows(Y)), hash_rows(label_sets)
    return hashes.searchsorted(wanted, "right") - hashes.searchsorted(wanted, "left")


def solve_by_rows(inputs: Array, targets: Array, alpha: float) -> tuple[Array, Array] | None:
    """`Ridge`'s coefficients and its leave-one-out distances, with less work if N is near K.

    With G = Dx Dx.T + alpha I, I - H is alpha / G, so one factor gives both. None if G is so
    near to singular that repeated rows would cost digits.
    """
    if alpha < _LEAST_RIDGE_BY_ROWS * np.vdot(inputs, inputs):
        return None
    factor = _factorise(blas.dsyrk(1.0, inputs.T, trans=True, lower=True), alpha)
    root = lapack.dtrtri(factor, lower=True, overwrite_c=True)[0]
    # The leverages need this inverse anyway, and products with it are quicker than solves.
    half = blas.dtrmm(1.0, root, targets.T, side=1, lower=True, trans_a=True)
    residuals = blas.dtrmm(1.0, root, half, side=1, lower=True, overwrite_b=True).T
    coefficients = blas.dgemm(1.0, inputs.T, residuals.T, trans_b=True)
    residuals /= np.einsum("ij,ij->j", root, root)[:, None]
    return coefficients, np.subtract(targets, residuals, out=targets)


class Ridge:
    """The regression of label distances on input distances. It overwrites what it is given."""

    def __init__(self, gram: Array, cross: Array, alpha: float) -> None:
        """`gram` is (K, K), and `cross` is (U, K)."""
        self._factor = _factorise(gram.T, alpha)
        self.coefficients = lapack.dpotrs(self._factor, cross.T, lower=True, overwrite_b=True)[0]

    def leave_one_out(self, inputs: Array, targets: Array) -> Array:
        """For some training rows, the label distances that a fit without each would predict."""
        fitted = inputs @ self.coefficients
        whitened = blas.dtrsm(1.0, self._factor, inputs.T, lower=True, overwrite_b=True)
        leverage = np.einsum("ij,ij->j", whitened, whitened)[:, None]
        fitted -= leverage * targets
        fitted /= np.maximum(1 - leverage, 1e-12)
        return fitted


def _factorise(gram: Array, alpha: float) -> Array:
    """Overwrite the lower triangle, in Fortran's order, with its Cholesky factor."""
    # Near-equal points on a large scale would leave alpha below the matrix's rounding.
    gram[np.diag_indices_from(gram)] += max(alpha, 1e-14 * gram.trace(), 1e-300)
    return lapack.dpotrf(gram, lower=True, overwrite_a=True, clean=False)[0]


def _closeness(distances: Array) -> Array:
    """(U, rows) log(least distance / distance): at most 0, so that no power overflows."""
    logs = np.log(np.maximum(np.abs(distances.T, order="C"), _NO_DISTANCE))
    return np.subtract(logs.min(axis=0), logs, out=logs)


def _mean(votes: csr_array, weights: Array) -> Array:
    totals = votes @ weights
    return np.divide(totals[:-1].T, totals[-1:].T, order="C")


@kernel
def _doubling_scores(votes: Rows, roots: Array, count: int) -> Array:
    """(count, rows, L) `_mean` of the (U, rows) `roots` to the 8th power, the 16th, and so on."""
    n_labels, n_rows = len(votes.indptr) - 2, roots.shape[1]
    scores, totals = np.empty((count, n_rows, n_labels)), np.empty((n_labels + 1, n_rows))
    weights = roots.astype(np.float64)
    flat = weights.reshape(-1)
    for cell in range(len(flat)):
        flat[cell] = flat[cell] ** 4
    for doubling in range(count):
        for cell in range(len(flat)):
            flat[cell] *= flat[cell]
        totals[:] = 0
        for label in range(n_labels + 1):
            for entry in range(votes.indptr[label], votes.indptr[label + 1]):
                own, times = votes.indices[entry], votes.data[entry]
                for row in range(n_rows):
                    totals[label, row] += times * weights[own, row]
        for row in range(n_rows):
            for label in range(n_labels):
                scores[doubling, row, label] = totals[label, row] / totals[n_labels, row]
    return scores


def _n_pairs(count: int) -> int:
    return count * (count - 1) // 2
