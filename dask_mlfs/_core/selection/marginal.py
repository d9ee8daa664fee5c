"""What each feature explains of the labels alone: the conditional rule's gain before any pick.

Few features ever occur with a given label. The gain of a pair that never does depends on two totals
alone, so its sum over the labels has a closed form, and only the pairs that occur are visited.
"""

from collections.abc import Sequence
from functools import reduce
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from dask_mlfs._core.arrays.csr import Array, Rows, rows_of, stack_rows
from dask_mlfs._core.jit import kernel
from dask_mlfs._core.selection.conditional import CHANCE_DISCOUNT, LEAST_CREDIT, RIDGE
from dask_mlfs._core.selection.keywords import Keywords, offer_term

BEST_TERMS = 64
_TOTAL, _PRECISION, _GAIN, _BEST_SHARE, _BEST_LABEL = range(5)
"""A feature's numbers lie side by side, because pairs visit the features in no order."""
_SAFETY = 2
"""Past the point where gains look like chance, some features are still real."""
_AMPLE = 6
"""Times over that a label's features explain it, each taken alone, when more add nothing."""


class FeatureTotals(NamedTuple):
    """A feature explains ``(joint - share * total)**2 * precision`` of a label's sum of squares."""

    n_rows: int
    present: Array
    total: Array
    precision: Array


class Gains(NamedTuple):
    """Sums over pairs of a feature and a label, each over the root of the label's spread."""

    by_feature: Array
    by_label: Array
    best_label: Array
    """(M,) of the labels that a feature speaks for, the one that it explains best, or -1."""
    best_share: Array
    """(M,) how much of that label it explains."""
    best_terms: Keywords
    """Those that speak for each label. The rows that have both are estimated from the sums."""


def feature_totals(n_rows: int, moments: Array) -> FeatureTotals:
    """From the (M, 3) count, sum and sum of squares of each feature's stored values."""
    present, total, squares = moments.T
    spread = np.maximum(squares - total**2 / n_rows, 0)
    shrunk = spread + RIDGE * squares / np.maximum(present, 1)
    precision = np.divide(1, shrunk, out=np.zeros(len(total)), where=spread > 1e-11 * squares)
    return FeatureTotals(n_rows, present.copy(), total.copy(), precision)


def score_pairs(
    features: FeatureTotals, positives: Array, labels: range, pieces: list[csr_array]
) -> Gains:
    """The `Gains` of some `labels`, from the sum of each feature over each one's rows."""
    shares = positives[labels] / features.n_rows
    spreads = positives[labels] * (1 - shares)
    weights = np.divide(1, np.sqrt(spreads), out=np.zeros(len(shares)), where=spreads > 0)
    discounts = CHANCE_DISCOUNT * spreads / features.n_rows
    table = np.zeros((len(features.total), 5))
    table[:, _TOTAL], table[:, _PRECISION] = features.total, features.precision
    table[:, _GAIN] = _never_together(features, shares, discounts, weights)
    by_label = np.zeros(len(positives))
    shape, sums = (len(labels), BEST_TERMS), rows_of(stack_rows(pieces))
    best = np.zeros(shape, np.int32), np.zeros(shape, np.float32), np.zeros(shape)
    by_label[labels] = _add_pairs(sums, features, shares, discounts, weights, table, best)
    best_share = table[:, _BEST_SHARE].astype(np.float32)
    best_label = np.where(best_share > 0, table[:, _BEST_LABEL] + labels.start, -1)
    by_feature, best_terms = table[:, _GAIN].clip(0), Keywords.of(labels, *best)
    return Gains(by_feature, by_label, best_label.astype(np.int32), best_share, best_terms)


def merge_gains(parts: Sequence[Gains]) -> Gains:
    """The `Gains` of all the parts' labels."""

    def merge(first: Gains, second: Gains) -> Gains:
        better = second.best_share > first.best_share
        return Gains(
            first.by_feature + second.by_feature,
            first.by_label + second.by_label,
            np.where(better, second.best_label, first.best_label),
            np.where(better, second.best_share, first.best_share),
            Keywords.joined([first.best_terms, second.best_terms]),
        )

    return reduce(merge, parts)


def join_gains(parts: Sequence[Gains]) -> Gains:
    """The `Gains` of neighbouring ranges of features."""
    by_feature, by_label, best_label, best_share, best_terms = zip(*parts, strict=True)
    starts = accumulate(map(len, by_feature), initial=0)
    terms = (own._replace(features=own.features + next(starts)) for own in best_terms)
    return Gains(
        np.concatenate(by_feature),
        np.sum(by_label, axis=0),
        np.concatenate(best_label),
        np.concatenate(best_share),
        Keywords.joined(terms),
    )


def count_needed(real: Gains, chance: Gains, rare: Array, label_weights: Array, least: int) -> int:
    """How many features a classifier can use, by the evidence of the `rare` ones.

    It finds the gain above which they most outnumber the features that reach it with shuffled
    labels. It keeps fewer, even than `least`, if the harder labels are explained amply.
    """
    gains, by_chance = np.sort(real.by_feature[rare])[::-1], np.sort(chance.by_feature[rare])
    false = len(by_chance) - by_chance.searchsorted(gains * (1 - 1e-9))
    surplus = np.arange(1, len(gains) + 1) - false - 3 * np.sqrt(false)
    count = max(_SAFETY * np.r_[0, surplus].argmax(), least)

    varying = label_weights > 0
    times = (real.by_label - chance.by_label)[varying] / label_weights[varying]
    if count and varying.any():
        hard = np.quantile(times, 0.25, weights=label_weights[varying], method="inverted_cdf")
        if hard > _AMPLE:
            explained = np.sort(real.by_feature)[::-1].cumsum()
            count = min(count, explained.searchsorted(explained[-1] * _AMPLE / hard))
    return int(count)


def _never_together(
    features: FeatureTotals, shares: Array, discounts: Array, weights: Array
) -> Array:
    """(M,) the gains if no feature ever occurred with a label.

    A pair's is then piecewise linear in the feature's `size`, with one knee for each label.
    """
    size = features.total**2 * features.precision
    slopes = (1 - LEAST_CREDIT) * shares**2
    knees = np.divide(discounts, slopes, out=np.zeros(len(shares)), where=slopes > 0)
    order = knees.argsort()
    passed = knees[order].searchsorted(size)
    slope, discount = (np.r_[0, (weights * a)[order].cumsum()][passed] for a in (slopes, discounts))
    return size * (slope + LEAST_CREDIT * weights @ shares**2) - discount


@kernel
def _add_pairs(
    pieces: Rows,
    features: FeatureTotals,
    shares: Array,
    discounts: Array,
    weights: Array,
    table: Array,
    best: tuple[Array, Array, Array],
) -> Array:
    """Correct the `table` for the pairs that occur, fill `best`, and give the gains by label."""
    joint, held = np.zeros(len(table)), np.empty(len(table) + 1, np.uint32)
    holder, by_label = np.full(len(table), -1, np.int32), np.zeros(len(shares))
    for label in range(len(shares)):
        n_held, size = np.uint64(0), round(shares[label] * features.n_rows)
        own_best = best[0][label], best[1][label], best[2][label]
        for row in range(label, len(pieces.indptr) - 1, len(shares)):
            for entry in range(pieces.indptr[row], pieces.indptr[row + 1]):
                feature = held[n_held] = pieces.indices[entry]
                n_held += np.uint64(holder[feature] != label)
                holder[feature] = label
                joint[feature] += pieces.data[entry]
        for feature in held[:n_held]:
            expected, precision = shares[label] * table[feature, _TOTAL], table[feature, _PRECISION]
            gain, absent = (joint[feature] - expected) ** 2 * precision, expected**2 * precision
            explained = np.float32(gain * weights[label] ** 2)
            if explained > table[feature, _BEST_SHARE] and joint[feature] > expected:
                table[feature, _BEST_SHARE], table[feature, _BEST_LABEL] = explained, label
            if gain > discounts[label]:
                present = features.present[feature]
                both = _rows_together(joint[feature] / table[feature, _TOTAL], present, size)
                if both > max(shares[label] * present, present + size - features.n_rows):
                    offer_term(int(feature), both, present, size, features.n_rows, *own_best)
            gain = max(gain - discounts[label], LEAST_CREDIT * gain)
            absent = max(absent - discounts[label], LEAST_CREDIT * absent)
            table[feature, _GAIN] += weights[label] * (gain - absent)
            by_label[label] += weights[label] * gain
            joint[feature] = 0
    return by_label


@kernel
def _rows_together(share_of_total: float, present: float, size: int) -> float:
    """Less one, since any two may meet once. Rounding keeps the chunking out of the order."""
    return np.float64(np.float32(min(share_of_total * present, present, size))) - 1
