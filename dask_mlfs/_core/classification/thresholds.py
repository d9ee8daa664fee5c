"""Choosing thresholds on held-out scores, for the mean of micro- and macro-F1."""

from operator import itemgetter
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from dask_mlfs._core.arrays.csr import Array
from dask_mlfs._core.classification.decisions import NO_SCORE, Ranked

_N_BINS = 1024
_REACH = np.arcsinh(37.0)
"""Bins are even in asinh(logit(score)): fine near a half, and reaching the last digit below 1."""
_SLOPES = np.linspace(-0.1, 0.5, 13)
"""Rises of the threshold with the log of a label's count, in spreads of the positives' scores."""
_TRUST = 50
"""The held-out positives at which a label's own threshold counts as much as the shared one."""


class _Cells(NamedTuple):
    """Each label and bin that some scores fall in, by label and then from the highest bin down."""

    labels: Array
    bins: Array
    right: Array
    wrong: Array
    f1_gain: Array
    """What predicting this bin too adds to its label's F1."""


def choose_thresholds(ranked: Ranked, every_row_tagged: bool) -> Array:
    """Fit one line of thresholds over all labels, then move each label as far as its rows allow."""
    position = (np.arcsinh(logit(ranked.scores)) / _REACH + 1) * _N_BINS / 2
    bins = position.clip(0, _N_BINS - 1).astype(np.int64)
    true_bins = bins[ranked.hits & (ranked.scores > NO_SCORE)]
    spread = np.ptp(np.quantile(true_bins, [0.16, 0.84])) / 2 if len(true_bins) else 0
    if every_row_tagged:  # A row's best label is then predicted whatever its threshold.
        bins[:, 0] = _N_BINS - 1
    cells = _count_cells(ranked, bins)
    shared = _best_line(cells, ranked.positives, spread)
    own = _best_for_each(cells, ranked.positives, shared)
    chosen = shared + (own - shared) * ranked.positives / (ranked.positives + _TRUST)
    return expit(np.sinh((2 * chosen / _N_BINS - 1) * _REACH))


def threshold_for_precision(ranked: Ranked, precision: float) -> tuple[float, float]:
    """The lowest threshold whose tags reach `precision`, and their recall.

    Rows often come in the order of their dates, and new ones are most like the last. So the last
    third decides if it falls short by more than chance.
    """
    scores, hits = ranked.scores, ranked.hits
    weights = np.broadcast_to(ranked.weights[:, None], scores.shape)
    threshold = _lowest_threshold(scores, hits, weights, precision)
    last = slice(2 * len(scores) // 3, None)
    given = (scores[last] > threshold) & (weights[last] > 0)
    if given.sum() >= _TRUST:
        found = np.average(hits[last][given], weights=weights[last][given])
        error = np.sqrt(precision * (1 - precision) / given.sum())
        if found < precision - 2 * error:
            stricter = _lowest_threshold(scores[last], hits[last], weights[last], precision)
            threshold = max(threshold, stricter)
    right = (weights * hits)[scores > threshold].sum()
    return threshold, float(right and right / ranked.positives.sum())


def _lowest_threshold(scores: Array, hits: Array, weights: Array, precision: float) -> float:
    """The scores are probabilities, so one threshold for all labels gives the most recall.

    They also stand in for some of the hits, which steadies the estimate where tags are few.
    """
    order = np.argsort(-scores, axis=None, kind="stable")
    scores, hits, weights = (each.ravel()[order] for each in (scores, hits, weights))
    tags, right, expected = ((weights * each).cumsum() for each in (1, hits, scores))
    n_tags = np.arange(1, len(scores) + 1)
    trust = n_tags / (n_tags + _TRUST)
    reached = (trust * right + (1 - trust) * expected) >= precision * tags
    is_cut = np.r_[scores[1:] < scores[:-1], True] & (scores > NO_SCORE) & (tags > 0)
    if not (reached & is_cut).any():
        return 1.0
    last = np.flatnonzero(reached & is_cut)[-1]
    return float(np.nextafter(scores[last], 0))


def _count_cells(ranked: Ranked, bins: Array) -> _Cells:
    scored = ranked.scores > NO_SCORE
    weights = np.broadcast_to(ranked.weights[:, None], bins.shape)[scored]
    keys = ranked.labels.astype(np.int64) * _N_BINS + (_N_BINS - 1 - bins)
    distinct, cell = np.unique(keys[scored], return_inverse=True)
    labels, from_top = np.divmod(distinct, _N_BINS)
    right = np.bincount(cell, weights * ranked.hits[scored], len(distinct))
    wrong = np.bincount(cell, weights, len(distinct)) - right

    first = labels.searchsorted(labels)
    right_above, wrong_above = (a.cumsum() - a - (a.cumsum() - a)[first] for a in (right, wrong))
    positives = ranked.positives[labels]
    before = _f1(right_above, wrong_above, positives)
    gain = _f1(right_above + right, wrong_above + wrong, positives) - before
    n_labels = max(np.count_nonzero(ranked.positives), 1)
    return _Cells(labels, _N_BINS - 1 - from_top, right, wrong, gain / n_labels)


def _best_line(cells: _Cells, positives: Array, spread: float) -> Array:
    """(L,) the lowest bin to predict, as a straight line in the log of a label's count."""
    commonness = np.log1p(positives) - np.log1p(positives) @ positives / max(positives.sum(), 1)
    lines = []
    for slope in _SLOPES * spread:
        offsets = (slope * commonness).round().astype(int)
        level = np.where(cells.bins < _N_BINS - 1, cells.bins - offsets[cells.labels], _N_BINS)
        right, wrong, macro = _from_each_bin_up(level.clip(0, _N_BINS - 1), *cells[2:])
        merit = _f1(right, wrong, positives.sum()) + macro
        lines.append((merit.max(), (_best(merit, _N_BINS // 2) + offsets).clip(0, _N_BINS - 1)))
    return max(lines, key=itemgetter(0))[1]


def _best_for_each(cells: _Cells, positives: Array, shared: Array) -> Array:
    """(L,) each label's best lowest bin, while all the others keep their `shared` one."""
    predicted = cells.bins >= shared[cells.labels]
    all_right, all_wrong = cells.right @ predicted, cells.wrong @ predicted
    bounds = cells.labels.searchsorted(np.arange(len(positives) + 1))
    best = shared.copy()
    for label in np.flatnonzero(positives):
        own = slice(bounds[label], bounds[label + 1])
        right, wrong, macro = _from_each_bin_up(*(field[own] for field in cells[1:]))
        right += all_right - right[shared[label]]
        wrong += all_wrong - wrong[shared[label]]
        best[label] = _best(_f1(right, wrong, positives.sum()) + macro, shared[label])
    return best


def _from_each_bin_up(bins: Array, *amounts: Array) -> list[Array]:
    return [np.bincount(bins, each, _N_BINS)[::-1].cumsum(dtype=float)[::-1] for each in amounts]


def _f1(right: Array, wrong: Array, positives: Array) -> Array:
    return 2 * right / np.maximum(right + wrong + positives, 1e-9)


def _best(merit: Array, preferred: int) -> int:
    """Of the best bins, the nearest to `preferred`."""
    tied = np.flatnonzero(merit >= merit.max() - 1e-9)
    return int(tied[np.abs(tied - preferred).argmin()])
