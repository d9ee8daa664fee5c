"""Information between features and labels, from counts, in nats.

`joint` counts the rows that have both a label and a feature (or a level of it), `present` those
with the feature, and `positives` those with the label.
"""

from typing import Any

import numpy as np
from scipy.special import entr, xlogy

from dask_mlfs._core.arrays.csr import Array
from dask_mlfs._core.jit import kernel

_REMEMBERED_COUNTS = 4096
_ROUNDING = 1e-15


@kernel
def presence_information(joint: Array, present: Array, positives: Array, n_rows: int) -> Array:
    """(labels, M) mutual information of present-or-absent features.

    It is H(f) - H(f | label). Each term depends on one count, and most counts are small, so the
    terms are remembered and a cell costs two lookups in place of four logarithms.
    """
    alone = np.empty(len(present))
    known = np.full((3, _REMEMBERED_COUNTS), -1.0)
    for feature, count in enumerate(present):
        alone[feature] = _recall(known[0], count, n_rows, n_rows)
    scores = np.empty((len(positives), len(present)))
    with_label, without_label = known[1], known[2]
    for label, n_positive in enumerate(positives):
        known[1:] = -1.0
        for feature in range(len(present)):
            both = np.uint64(joint[label, feature])
            rest = np.uint64(present[feature]) - both
            inside = with_label[both] if both < _REMEMBERED_COUNTS else -1.0
            if inside < 0:
                inside = _recall(with_label, both, n_positive, n_rows)
            outside = without_label[rest] if rest < _REMEMBERED_COUNTS else -1.0
            if outside < 0:
                outside = _recall(without_label, rest, n_rows - n_positive, n_rows)
            information = alone[feature] - inside - outside
            scores[label, feature] = information if information > _ROUNDING else 0.0
    return scores


@kernel
def _recall(known: Array, count: Any, among: int, n_rows: int) -> float:
    """The entropy of `count` rows `among` some, weighted by their share of all rows."""
    if count < len(known) and known[count] >= 0:
        return known[count]
    entropy = 0.0
    if 0 < count < among:
        share = count / among
        entropy = -(count * np.log(share) + (among - count) * np.log1p(-share)) / n_rows
    if count < len(known):
        known[count] = entropy
    return entropy


def level_information(joint: Array, present: Array, positives: Array, n_rows: int) -> Array:
    """(labels, D) mutual information of binned features, from counts without the level of zero."""
    inside = _with_rest(joint, positives[:, None, None]) / n_rows
    overall = _with_rest(present, n_rows) / n_rows
    share = positives[:, None] / n_rows
    together = (entr(inside) + entr(np.maximum(overall - inside, 0))).sum(axis=-1)
    information = entr(overall).sum(axis=-1) + entr(share) + entr(1 - share) - together
    return np.where(information > 10 * _ROUNDING, information, 0.0)


def _with_rest(counts: Array, total: Array | int) -> Array:
    return np.concatenate([counts, total - counts.sum(axis=-1, keepdims=True)], axis=-1)


@kernel
def pointwise_information(
    joint: Array, present: Array, positives: Array, n_rows: int, normalised: bool
) -> Array:
    """(labels, M) max(PMI, 0) or, if `normalised`, that times p(f, l) / -log p(f, l).

    Most counts are small, so their logarithms are looked up.
    """
    counts = np.arange(_REMEMBERED_COUNTS)
    logs = np.log(np.maximum(counts, 1))
    weights = counts / n_rows / (np.log(n_rows) - logs)
    rarity = np.empty(len(present))
    for feature, count in enumerate(present):
        rarity[feature] = -logs[count] if count < len(logs) else -np.log(count)
    scores = np.empty((len(positives), len(present)))
    for label, n_positive in enumerate(positives):
        surprise = np.log(n_rows / n_positive)
        for feature in range(len(present)):
            both = np.uint64(joint[label, feature])
            if both < len(logs):
                log_both, weight = logs[both], weights[both]
            else:
                log_both = np.log(both)
                weight = both / n_rows / (np.log(n_rows) - log_both)
            score = max(log_both + rarity[feature] + surprise, 0.0) * (
                weight if normalised else 1.0
            )
            above_chance = np.float64(both) * n_rows > np.float64(present[feature]) * n_positive
            scores[label, feature] = score if above_chance else 0.0
    return scores


def symmetric_uncertainty(
    joint: Array, own: Array, others: Array, starts: Array, n_rows: int
) -> Array:
    """2 I(a; b) / (H(a) + H(b)) between one feature a and many features b.

    `own` counts the levels of a, `others` those of every b, each b from its place in `starts`, and
    `joint` is (own, others). Each feature's level of zero is left out, and found by subtraction.
    """

    def entropy(cells: Array, totals: Array) -> Array:
        rest = totals[:, None] - np.add.reduceat(cells, starts, axis=1)
        terms = np.add.reduceat(xlogy(cells, cells), starts, axis=1) + xlogy(rest, rest)
        return np.log(n_rows) - terms.sum(axis=0) / n_rows

    own = _with_rest(own, n_rows)
    apart = entr(own / n_rows).sum() + entropy(others[None], np.array([n_rows]))
    together = entropy(np.vstack([joint, others - joint.sum(axis=0)]), own)
    return 2 * (apart - together) / np.maximum(apart, _ROUNDING)
