"""Choosing thresholds from histograms of held-out scores, for the mean of micro- and macro-F1."""

from operator import itemgetter

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit, logit

from dask_mlfs._core.csr import Array
from dask_mlfs._core.decisions import Rule

_N_BINS = 1024
_REACH = np.arcsinh(37.0)
"""Bins are even in asinh(logit(score)): fine near a half, and reaching the last digit below 1."""
_TILTS = np.linspace(-0.1, 0.5, 13)
"""Rises of the threshold with the log of a label's count, in spreads of the positives' scores."""
_TRUST = 50
"""The held-out positives at which a label's own threshold counts as much as the shared one."""


def count_scores(scores: Array, Y: csr_array) -> Array:
    """(2, 2, L, bins): whether it is its row's best label, whether it is true, label, and score."""
    position = (np.arcsinh(logit(scores)) / _REACH + 1) * _N_BINS / 2
    cells = position.clip(0, _N_BINS - 1).astype(np.int64) + _N_BINS * np.arange(scores.shape[1])
    plane = _N_BINS * scores.shape[1]
    cells[Y.nonzero()] += plane
    cells[np.arange(len(scores)), scores.argmax(axis=1)] += 2 * plane
    return np.bincount(cells.ravel(), minlength=4 * plane).reshape(2, 2, -1, _N_BINS)


def choose_rule(counts: Array, every_row_tagged: bool) -> Rule:
    """Fit one line of thresholds over all labels, then move each label as far as its rows allow."""
    positives = counts[:, 1].sum(axis=(0, 2))
    above = counts[..., ::-1].cumsum(axis=-1)[..., ::-1]
    # A row's best label is predicted whatever its threshold, if no row is to be left bare.
    wrong, right = above[0] + (above[1, ..., :1] if every_row_tagged else above[1])
    macro_share = _f1(right, wrong, positives[:, None]) / max(np.count_nonzero(positives), 1)

    low, high = (
        counts[:, 1].sum(axis=(0, 1)).cumsum().searchsorted(positives.sum() * np.r_[0.16, 0.84])
    )
    commonness = np.log1p(positives) - np.log1p(positives) @ positives / max(positives.sum(), 1)
    lines = []
    for tilt in _TILTS * (high - low) / 2:
        bins = (np.arange(_N_BINS) + (tilt * commonness).round().astype(int)[:, None]).clip(
            0, _N_BINS - 1
        )
        hits, misses, macro = (
            np.take_along_axis(a, bins, 1).sum(axis=0) for a in (right, wrong, macro_share)
        )
        merit = _f1(hits, misses, positives.sum()) + macro
        lines.append((merit.max(), bins[:, _best(merit, _N_BINS // 2)]))
    shared = max(lines, key=itemgetter(0))[1]

    def with_others(own: Array) -> Array:
        on_line = np.take_along_axis(own, shared[:, None], 1)
        return own + on_line.sum() - on_line

    merits = _f1(with_others(right), with_others(wrong), positives.sum()) + macro_share
    bins = shared + (np.array(list(map(_best, merits, shared))) - shared) * positives / (
        positives + _TRUST
    )
    return Rule(expit(np.sinh((2 * bins / _N_BINS - 1) * _REACH)), every_row_tagged)


def _f1(right: Array, wrong: Array, positives: Array) -> Array:
    return 2 * right / np.maximum(right + wrong + positives, 1)


def _best(merit: Array, preferred: int) -> int:
    """Of the best bins, the nearest to `preferred`."""
    tied = np.flatnonzero(merit >= merit.max() - 1e-9)
    return int(tied[np.abs(tied - preferred).argmin()])
