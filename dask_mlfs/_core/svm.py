"""A linear SVM with squared hinge loss, as scikit-learn's `LinearSVC`, by Newton's method.

LIBLINEAR would need a copy of the rows for each link of a chain, and keeps its random state in a
global. Here all links read one matrix, and each step visits only the rows inside the margin.
"""

import numpy as np
from scipy.sparse import csr_array

from dask_mlfs._core.csr import Array, Rows, rows_of
from dask_mlfs._core.jit import kernel

_TOLERANCE = 0.01
"""The gradient's size bounds the distance to the best weights. This is relative to their size."""
_MOST_STEPS = 200


def fit_svm(X: csr_array, ends: Array, positive: Array, constant: int, cost: float) -> Array:
    """Weights for the entries of each row before its place in `ends`. X has a `constant` column."""
    rows, signs = rows_of(X), np.where(positive, 1.0, -1.0)
    ends = ends.astype(np.uint64)
    # Starting from "always the commoner answer" leaves only the rarer rows inside the margin.
    weights, every = np.zeros(X.shape[1]), np.arange(len(signs))
    weights[constant] = 1 if positive.mean() > 0.5 else -1
    margins = np.full(len(signs), weights[constant])
    for _ in range(_MOST_STEPS):
        inside = np.flatnonzero(signs * margins < 1)
        gradient = weights.copy()
        _add_rows(rows, ends, inside, 2 * cost * (margins - signs)[inside], gradient)
        if np.linalg.norm(gradient) <= _TOLERANCE * (np.linalg.norm(weights) + 1e-3):
            break
        direction = _newton_direction(rows, ends, inside, gradient, 2 * cost)
        change = _multiply_rows(rows, ends, every, direction)
        step = _line_search(
            1 - signs * margins,
            signs * change,
            float(weights @ direction),
            float(direction @ direction),
            2 * cost,
        )
        weights += step * direction
        margins += step * change
    return weights


@kernel
def _newton_direction(X: Rows, ends: Array, inside: Array, gradient: Array, cost: float) -> Array:
    """Solve (I + cost X.T X) d = -gradient roughly, by conjugate gradients."""
    diagonal = np.ones(len(gradient))
    for row in inside:
        for entry in range(X.indptr[row], ends[row]):
            diagonal[X.indices[entry]] += 0.01 * cost * X.data[entry] ** 2
    direction, residual = np.zeros(len(gradient)), -gradient
    search = residual / diagonal
    size = first_size = residual @ search
    for _ in range(len(gradient)):
        image = search.copy()
        _add_rows(X, ends, inside, cost * _multiply_rows(X, ends, inside, search), image)
        step = size / (search @ image)
        direction += step * search
        residual -= step * image
        size, last_size = residual @ (residual / diagonal), size
        if size <= 0.02 * first_size:
            break
        search = residual / diagonal + size / last_size * search
    return direction


@kernel
def _line_search(slack: Array, change: Array, slope: float, curvature: float, cost: float) -> float:
    """The step at which a convex, piecewise quadratic loss is least."""
    step, low, high = 1.0, 0.0, np.inf
    for _ in range(30):
        first, second = slope + step * curvature, curvature
        for row in range(len(slack)):
            left = slack[row] - step * change[row]
            if left > 0:
                first -= cost * change[row] * left
                second += cost * change[row] ** 2
        if abs(first) <= 1e-4 * second * step:
            break
        low, high = (step, high) if first < 0 else (low, step)
        step -= first / second
        if not low < step < high:
            step = (low + high) / 2
    return step


@kernel
def _multiply_rows(X: Rows, ends: Array, rows: Array, vector: Array) -> Array:
    products = np.empty(len(rows))
    for place, row in enumerate(rows):
        total = 0.0
        for entry in range(X.indptr[row], ends[row]):
            total += X.data[entry] * vector[X.indices[entry]]
        products[place] = total
    return products


@kernel
def _add_rows(X: Rows, ends: Array, rows: Array, weights: Array, totals: Array) -> None:
    for place, row in enumerate(rows):
        weight = weights[place]
        for entry in range(X.indptr[row], ends[row]):
            totals[X.indices[entry]] += weight * X.data[entry]
