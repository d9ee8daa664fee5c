"""The two rules by which DMMC-EFS picks among its C candidates, from their Gram matrix."""

from typing import NamedTuple

import numpy as np

from dask_mlfs._core.csr import Array
from dask_mlfs._core.information import symmetric_uncertainty
from dask_mlfs._core.jit import kernel
from dask_mlfs._core.ranking import TIE

RIDGE = 5.0
"""Rows' worth of shrinkage: it keeps a word seen in two documents from explaining a label."""
CHANCE_DISCOUNT = 3.0
"""Times what a random feature would explain of a label. Over many labels, that much adds up."""
WEIGHT_POWER = 0.125
"""How far the scorers' agreement on a candidate counts beside its gain."""
_LEAST_CREDIT = 0.01
"""The share of a gain that the discount spares, so that small data still has an order."""
_WORTH_KEEPING = 0.35
"""A gain, after the discount, over what a random feature would explain before it."""
_COPY = 0.999
"""The squared correlation at which a candidate is a copy. The ridge alone would let some in."""
_PANEL = 512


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
        return self.centred_cross.T / np.sqrt(np.outer(self.spread, self.label_spread))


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
    gram: Array, owners: Array, n_rows: int, weights: Array, order: Array, k: int, limit: float
) -> Choice:
    """Algorithm 1: go down `order`, and keep what stays under `limit` with all that is kept.

    `gram` counts pairs of levels, and `owners` gives each level's candidate, ascending.
    """
    counts = gram.diagonal().copy()
    bounds = np.searchsorted(owners, np.arange(len(weights) + 1))
    redundant_with = np.full(len(weights), -1)
    kept: list[int] = []
    for candidate in order:
        if len(kept) < k and redundant_with[candidate] < 0:
            own = slice(bounds[candidate], bounds[candidate + 1])
            shared = symmetric_uncertainty(gram[own], counts[own], counts, bounds[:-1], n_rows)
            kept.append(candidate)
            redundant_with[(shared >= limit - TIE) & (redundant_with < 0)] = candidate
            redundant_with[kept] = -1
    return Choice(np.array(kept, int), weights[kept], redundant_with)


def choose_conditional(gram: Array, moments: Moments, weights: Array, k: int) -> Choice:
    """Forward selection: take the candidate that explains most of what the labels have left.

    This is a pivoted Cholesky factorisation of the scaled, centred `gram`, which it overwrites.
    A label weighs the inverse of its standard deviation, between counting rows and counting labels.
    A score is the share of the labels' weighted variance that the pick explained beyond chance,
    shaded by its weight.
    """
    scale = np.sqrt(moments.present / moments.squares)
    for row, total, own_scale in zip(gram, moments.total, scale, strict=True):
        row -= total / moments.n_rows * moments.total
        row *= own_scale * scale
    spread = moments.spread * scale**2
    left = spread + RIDGE
    cross = np.ascontiguousarray(
        moments.centred_cross * scale / moments.label_spread[:, None] ** 0.25
    )
    unexplained = np.sqrt(np.where(np.isfinite(moments.label_spread), moments.label_spread, 0))
    variance, prior = unexplained.sum(), (weights / weights.max()) ** WEIGHT_POWER

    def gains_after(by_label: Array, by_candidate: Array) -> Array:
        discounts = CHANCE_DISCOUNT * unexplained / moments.n_rows
        return prior * _project_out(cross, by_label, by_candidate, 1 / left, discounts)

    gains = initial_gains = gains_after(np.zeros(len(cross)), np.zeros(len(gram)))
    noise = 1e-13 * gains.max()

    available = np.ones(len(gram), bool)
    copy_of, rival = np.full(len(gram), -1), np.full(len(gram), -1)
    largest_overlap = np.zeros(len(gram))
    panel = np.empty((min(k, _PANEL), len(gram)))
    # Later panels change `gram`, so copies are found now.
    copies = [
        np.flatnonzero(row**2 >= _COPY * own * spread)
        for row, own in zip(gram, spread, strict=True)
    ]
    kept: list[int] = []
    scores, useful = [], []
    while len(kept) < k and (best := gains.max(where=available, initial=0)) > noise:
        pick = int((available & (gains >= best * (1 - TIE))).argmax())
        filled = len(kept) % _PANEL
        if kept and not filled:
            for start in range(0, len(gram), _PANEL):
                gram[start : start + _PANEL] -= panel[:, start : start + _PANEL].T @ panel
        pivot = np.sqrt(left[pick])
        panel[filled] = (gram[pick] - panel[:filled, pick] @ panel[:filled]) / pivot
        kept.append(pick)
        scores.append(best)
        useful.append(best * moments.n_rows >= _WORTH_KEEPING * unexplained.sum())

        available[pick] = False
        copy_of[copies[pick][available[copies[pick]]]] = pick
        available[copies[pick]] = False
        overlap = panel[filled] ** 2
        rival[overlap > largest_overlap * (1 + TIE)] = pick
        np.maximum(largest_overlap, overlap, out=largest_overlap)
        left = np.maximum(left - overlap, RIDGE)
        by_label = cross[:, pick] / pivot
        unexplained = np.maximum(unexplained - by_label**2, 0)
        gains = gains_after(by_label, panel[filled])

    # Redundant, as against merely weak: the picks took half of what it had to offer.
    redundant_with = np.where(available & (2 * gains < initial_gains), rival, copy_of)
    shares = np.minimum.accumulate(scores) / (variance or 1)
    return Choice(np.array(kept, int), shares, redundant_with, [*useful, False].index(False))


@kernel
def _project_out(
    cross: Array, by_label: Array, by_candidate: Array, scales: Array, discounts: Array
) -> Array:
    """``cross -= outer(by_label, by_candidate)``, and each column's discounted gain."""
    gains = np.zeros(len(by_candidate))
    for label, weight in enumerate(by_label):
        row, discount = cross[label], discounts[label]
        for candidate in range(len(row)):
            row[candidate] -= weight * by_candidate[candidate]
            gain = row[candidate] ** 2 * scales[candidate]
            gains[candidate] += max(gain - discount, _LEAST_CREDIT * gain)
    return gains
