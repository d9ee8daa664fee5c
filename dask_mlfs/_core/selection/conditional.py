"""The conditional rule: take the candidate that explains most of what the labels have left.

It is a pivoted Cholesky factorisation of the candidates' scaled, centred Gram matrix. A label
weighs the inverse of its standard deviation, which is between counting rows and counting labels.

Gains nearly always fall as picks are made. So picks come from a shortlist of the best candidates
while they beat every gain outside it, and the others are then updated in one matrix product.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import solve_triangular

from dask_mlfs._core.arrays.csr import Array
from dask_mlfs._core.jit import kernel, unordered_kernel
from dask_mlfs._core.selection.ranking import TIE, best_first
from dask_mlfs._core.selection.redundancy import Choice, Moments

RIDGE = 5.0
"""Rows' worth of shrinkage: it keeps a word seen in two documents from explaining a label."""
CHANCE_DISCOUNT = 3.0
"""Times what a random feature would explain of a label. Over many labels, that much adds up."""
WEIGHT_POWER = 0.125
"""How far the scorers' agreement on a candidate counts beside its gain."""
LEAST_CREDIT = 0.01
"""The share of a gain that the discount spares, so that small data still has an order."""
_WORTH_KEEPING = 0.35
"""A gain, after the discount, over what a random feature would explain before it."""
_COPY = 0.999
"""The squared correlation at which a candidate is a copy. The ridge alone would let some in."""
_SHORTLIST = 128
_EVEN_LABELS = 100
"""Picks cannot serve many more labels than this. So rarer ones weigh no more than the last."""


class _Residuals(NamedTuple):
    """What the picks so far leave of C candidates and L labels."""

    cross: Array
    """(C, L) their cross-products."""
    left: Array
    """(C,) each candidate's sum of squares, with the ridge."""
    unexplained: Array
    """(L,) each label's."""
    prior: Array
    """(C,) what a candidate's gain is multiplied by, or 0 once it is taken or is a copy."""
    n_rows: int

    def only(self, candidates: Array) -> Self:
        """A copy for some candidates. It shares `unexplained`."""
        cross, left, prior = (each[candidates] for each in (self.cross, self.left, self.prior))
        return self._replace(cross=cross, left=left, prior=prior)


@dataclass
class _Picks:
    """The first `count` rows of each array are filled."""

    candidates: Array
    gains: Array
    by_chance: Array
    """What a random feature would have explained instead."""
    factors: Array
    """(k, C) rows of the Cholesky factor."""
    count: int = 0


def choose_conditional(
    gram: Array, moments: Moments, weights: Array, k: int, first: Array
) -> Choice:
    """Pick up to `k` candidates, starting with those that must be `first`. `gram` is overwritten.

    A score is the share of the labels' weighted variance that the pick explained beyond chance,
    shaded by its weight.
    """
    scale = np.sqrt(moments.present / moments.squares)
    for row, total, own_scale in zip(gram, moments.total, scale, strict=True):
        row -= total / moments.n_rows * moments.total
        row *= own_scale * scale
    spread = moments.spread * scale**2
    label_spread = np.where(np.isfinite(moments.label_spread), moments.label_spread, 0)
    least = np.sort(label_spread)[::-1][:_EVEN_LABELS][-1]
    deviations = np.sqrt(np.maximum(moments.label_spread, least))
    cross = moments.centred_cross * scale / np.sqrt(deviations)[:, None]
    unexplained = label_spread / deviations
    variance, prior = unexplained.sum(), (weights / (weights.max() or 1)) ** WEIGHT_POWER
    residuals = _Residuals(cross.T.copy(), spread + RIDGE, unexplained, prior, moments.n_rows)

    picks = _Picks(np.empty(k, int), np.empty(k), np.empty(k), np.empty((k, len(gram))))
    redundant_with = np.full(len(gram), -1)
    gains = initial_gains = _gains(residuals)
    noise = 1e-13 * gains.max()
    waiting = first[:k].tolist()
    while picks.count < k and (waiting or gains.max() > noise):
        if waiting:  # A shortlist of one leaves no choice.
            shortlist, bar = np.array([waiting.pop(0)]), np.inf
        else:
            best = best_first(gains, _SHORTLIST + 1)
            shortlist = np.sort(best[:_SHORTLIST])
            bar = max(gains[best[_SHORTLIST:]].max(initial=0), noise)
        for pick in _pick_from_shortlist(gram, spread, residuals, shortlist, bar, picks):
            prior[pick] = 0
            copies = _are_copies(gram[pick], spread[pick], spread) & (prior > 0)
            redundant_with[copies], prior[copies] = pick, 0
        gains = _gains(residuals)

    made = slice(picks.count)
    kept, scores = picks.candidates[made], picks.gains[made]
    scores[: len(first)] = scores.max(initial=0)  # Later scores are capped by these.
    # Redundant, as against merely weak: the picks took half of what it had to offer.
    redundant = np.flatnonzero((prior > 0) & (2 * gains < initial_gains))
    if len(redundant):
        overlaps = picks.factors[made, redundant] ** 2
        redundant_with[redundant] = kept[(overlaps >= overlaps.max(0) * (1 - TIE)).argmax(axis=0)]
    useful = [*(scores >= _WORTH_KEEPING * picks.by_chance[made]), False]
    shares = np.minimum.accumulate(scores) / (variance or 1)
    return Choice(kept, shares, redundant_with, useful.index(False))


def _pick_from_shortlist(
    gram: Array, spread: Array, residuals: _Residuals, shortlist: Array, bar: float, picks: _Picks
) -> Array:
    """Make at least one pick, add them to `picks`, and project them out of `residuals`."""
    earlier = picks.factors[: picks.count]
    own_gram, own_spread = gram[np.ix_(shortlist, shortlist)], spread[shortlist]
    copies = _are_copies(own_gram, own_spread[:, None], own_spread)
    own_gram -= earlier[:, shortlist].T @ earlier[:, shortlist]
    most = min(len(picks.gains) - picks.count, len(shortlist))
    places, *found, factors, by_label = _pick(
        own_gram, copies, residuals.only(shortlist), bar, most
    )

    new, made = shortlist[places], slice(picks.count, picks.count + len(places))
    remaining = gram[new] - earlier[:, new].T @ earlier
    factors = solve_triangular(factors[:, places].T, remaining, lower=True, check_finite=False)
    picks.candidates[made], picks.factors[made], picks.count = new, factors, made.stop
    picks.gains[made], picks.by_chance[made] = found
    residuals.cross[:] -= factors.T @ by_label
    residuals.left[:] = np.maximum(residuals.left - (factors**2).sum(axis=0), RIDGE)
    return new


def _are_copies(products: Array, own_spread: Array, spread: Array) -> Array:
    return products**2 >= _COPY * own_spread * spread


@kernel
def _pick(
    gram: Array, copies: Array, residuals: _Residuals, bar: float, most: int
) -> tuple[Array, Array, Array, Array, Array]:
    """Each pick's place, gain, gain by chance, and factors for the candidates and the labels."""
    cross, left, unexplained, prior, n_rows = residuals
    places, found, by_chance = np.empty(most, np.int64), np.empty(most), np.empty(most)
    factors, by_label = np.empty((most, len(gram))), np.empty((most, len(unexplained)))
    count = 0
    while count < most:
        # Loops, because NumPy's reductions take Numba long to compile.
        gains, best, pick = _gains(residuals), 0.0, 0
        for gain in gains:
            best = max(best, gain)
        if count and best <= bar * (1 + TIE):
            break
        while gains[pick] < best * (1 - TIE):
            pick += 1
        places[count], found[count], by_chance[count] = pick, best, 0
        pivot, factor, explained = np.sqrt(left[pick]), factors[count], by_label[count]
        for label in range(len(explained)):
            by_chance[count] += unexplained[label] / n_rows
            explained[label] = cross[pick, label] / pivot
            unexplained[label] = max(unexplained[label] - explained[label] ** 2, 0)
        for candidate in range(len(gram)):
            product = gram[pick, candidate]
            for before in range(count):
                product -= factors[before, pick] * factors[before, candidate]
            factor[candidate] = overlap = product / pivot
            left[candidate] = max(left[candidate] - overlap**2, RIDGE)
            prior[candidate] *= not copies[pick, candidate]
            for label in range(len(explained)):
                cross[candidate, label] -= overlap * explained[label]
        factor[pick], prior[pick] = pivot, 0
        count += 1
    return places[:count], found[:count], by_chance[:count], factors[:count], by_label[:count]


@unordered_kernel
def _gains(residuals: _Residuals) -> Array:
    """(C,) what each candidate explains of the labels, discounted for chance."""
    cross, left, unexplained, prior, n_rows = residuals
    gains, discount = np.empty(len(left)), CHANCE_DISCOUNT / n_rows
    for candidate in range(len(left)):
        total, precision = 0.0, 1 / left[candidate]
        for label in range(len(unexplained)):
            gain = cross[candidate, label] ** 2 * precision
            beyond = gain - discount * unexplained[label]
            total += beyond if beyond > LEAST_CREDIT * gain else LEAST_CREDIT * gain
        gains[candidate] = prior[candidate] * total
    return gains
