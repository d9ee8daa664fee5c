"""Choosing thresholds from histograms of held-out scores, for the mean of micro- and macro-F1."""

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.sparse import csr_array
from scipy.special import expit, logit

from dask_mlfs._core.csr import Array
from dask_mlfs._core.decisions import Rule

_N_BINS = 1024
_REACH = np.arcsinh(37.0)
"""Bins are even in asinh(logit(score)): fine near a half, and reaching the last digit below 1."""
_BLUR = 0.25
"""As a share of the spread of the positives' scores."""
_TRUST = 30
"""The held-out positives at which a label's own threshold counts as much as the common one."""


def count_scores(scores: Array, Y: csr_array) -> Array:
    """(2, 2, L, bins): whether it is its row's best label, whether it is true, label, and score."""
    position = (np.arcsinh(logit(scores)) / _REACH + 1) * _N_BINS / 2
    cells = position.clip(0, _N_BINS - 1).astype(np.int64) + _N_BINS * np.arange(scores.shape[1])
    plane = _N_BINS * scores.shape[1]
    cells[Y.nonzero()] += plane
    cells[np.arange(len(scores)), scores.argmax(axis=1)] += 2 * plane
    return np.bincount(cells.ravel(), minlength=4 * plane).reshape(2, 2, -1, _N_BINS)


def choose_rule(counts: Array, every_row_tagged: bool) -> Rule:
    """A common threshold, then each label's own, drawn to the common one if it is rare."""
    positives = counts[:, 1].sum(axis=(0, 2))
    where = np.repeat(
        np.arange(_N_BINS), counts[:, 1].sum(axis=(0, 1)) * 10_000 // max(positives.sum(), 1)
    )
    spread = np.subtract(*np.percentile(where, [84, 16])) / 2 if len(where) else 0
    counts = gaussian_filter1d(counts.astype(float), max(_BLUR * spread, 0.5))
    above = counts[..., ::-1].cumsum(axis=-1)[..., ::-1]
    # A row's best label is predicted whatever its threshold, if no row is to be left bare.
    wrong, right = above[0] + (above[1, ..., :1] if every_row_tagged else above[1])

    def label_f1(right: Array, wrong: Array) -> Array:
        return 2 * right / np.maximum(right + wrong + positives[:, None], 1)

    def micro_f1(right: Array, wrong: Array) -> Array:
        return 2 * right / np.maximum(right + wrong + positives.sum(), 1)

    own_share = label_f1(right, wrong) / max(np.count_nonzero(positives), 1)
    common = _best(
        micro_f1(right.sum(axis=0), wrong.sum(axis=0)) + own_share.sum(axis=0), _N_BINS // 2
    )
    with_others = [each + (each[:, common].sum() - each[:, [common]]) for each in (right, wrong)]
    own = np.array([_best(merit, common) for merit in micro_f1(*with_others) + own_share])
    bins = common + (own - common) * positives / (positives + _TRUST)
    return Rule(expit(np.sinh((2 * bins / _N_BINS - 1) * _REACH)), every_row_tagged)


def _best(merit: Array, preferred: int) -> int:
    """Of the best bins, the nearest to `preferred`."""
    tied = np.flatnonzero(merit >= merit.max() - 1e-9)
    return int(tied[np.abs(tied - preferred).argmin()])
