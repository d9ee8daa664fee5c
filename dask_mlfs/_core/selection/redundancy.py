"""What DMMC-EFS knows of its C candidates, and the paper's own rule for picking among them."""

from typing import NamedTuple

import numpy as np

from dask_mlfs._core.arrays.csr import Array
from dask_mlfs._core.selection.information import symmetric_uncertainty
from dask_mlfs._core.selection.ranking import TIE


class Moments(NamedTuple):
    """Of the candidates and the labels, over all rows."""

    n_rows: int
    positives: Array
    """(L,)"""
    present: Array
    """(C,)"""
    total: Array
    """(C,)"""
    squares: Array
    """(C,)"""
    cross: Array
    """(L, C) Y.T @ X"""

    @property
    def label_spread(self) -> Array:
        """Each label's sum of squares about its mean; infinite if constant, so it adds nothing."""
        spread = self.positives * (1 - self.positives / self.n_rows)
        return np.where(spread > 0, spread, np.inf)

    @property
    def spread(self) -> Array:
        return np.maximum(self.squares - self.total**2 / self.n_rows, 1e-15 * self.squares)

    @property
    def centred_cross(self) -> Array:
        return self.cross - np.outer(self.positives / self.n_rows, self.total)

    def correlations(self) -> Array:
        """(C, L) Pearson's r."""
        return pearson(self.cross, self.total, self.spread, self.positives, self.n_rows).T


def pearson(joint: Array, total: Array, spread: Array, positives: Array, n_rows: int) -> Array:
    """(labels, features) r, from each feature's `joint` sum over a label's rows. 0 if constant."""
    shares = positives[:, None] / n_rows
    scale = np.sqrt(n_rows * shares * (1 - shares) * spread)
    return np.divide(joint - shares * total, scale, out=np.zeros(scale.shape), where=scale > 0)


class Choice(NamedTuple):
    """Candidates are given by their place in the Gram matrix."""

    kept: Array
    """In the order in which they were picked."""
    scores: Array
    """For each kept candidate; never rising."""
    redundant_with: Array
    """(C,) the kept candidate that made each dropped one redundant, or -1."""
    n_useful: int | None = None
    """How many of the picks stood out from chance, if the rule can tell."""


def choose_pairwise(
    gram: Array,
    owners: Array,
    n_rows: int,
    weights: Array,
    order: Array,
    k: int,
    limit: float,
    n_included: int,
) -> Choice:
    """Algorithm 1: go down `order`, and keep what stays under `limit` with all that is kept.

    `gram` counts pairs of levels, and `owners` gives each level's candidate, ascending. The first
    `n_included` are kept in any case.
    """
    counts = gram.diagonal().copy()
    bounds = np.searchsorted(owners, np.arange(len(weights) + 1))
    redundant_with = np.full(len(weights), -1)
    kept: list[int] = []
    for place, candidate in enumerate(order):
        if len(kept) < k and (place < n_included or redundant_with[candidate] < 0):
            own = slice(bounds[candidate], bounds[candidate + 1])
            shared = symmetric_uncertainty(gram[own], counts[own], counts, bounds[:-1], n_rows)
            kept.append(candidate)
            redundant_with[(shared >= limit - TIE) & (redundant_with < 0)] = candidate
            redundant_with[kept] = -1
    return Choice(np.array(kept, int), weights[kept], redundant_with)
