"""The per-label scores: each takes a `LabelTable` and gives (labels, M)."""

import numpy as np

from dask_mlfs._core.arrays.csr import Array
from dask_mlfs._core.jit import kernel
from dask_mlfs._core.selection.information import pointwise_information
from dask_mlfs._core.selection.tables import LabelTable

_LEAST_UNEXPLAINED = 1e-10
"""The share of variance that a perfect separator is taken to leave, so that its F is finite."""
_ROUNDING = 1e-22


def mutual_information(table: LabelTable) -> Array:
    """I(feature; label) in nats."""
    return table.information


def anova_f(table: LabelTable) -> Array:
    """One-way ANOVA F of the values, between the rows with a label and those without."""
    binned, margins = table.levels.binned, (table.positives, table.n_rows)
    scores = _anova_f(table.sums, table.total, table.spread, *margins)
    moved = table.levels.by_level(table.sums).sum(axis=-1, dtype=table.sums.dtype)
    whole = np.ascontiguousarray(table.sums[:, binned] + moved)
    scores[:, binned] = _anova_f(whole, table.total[binned], table.spread[binned], *margins)
    return scores


def chi_squared(table: LabelTable) -> Array:
    """Each label's term of scikit-learn's `chi2`. A feature that goes below 0 is moved up to it."""
    share = table.positives[:, None] / table.n_rows
    total = table.total + float(table.n_rows) * (table.levels.offsets - table.levels.lowest)
    surplus = (table.joint_total - share * table.total) ** 2
    expected = share * total
    if table.margins.informative.sum() == 1:  # A lone label's negatives are the second class.
        expected *= 1 - share
    real = (expected > 0) & (surplus > _ROUNDING * table.total**2)
    return np.divide(surplus, expected, out=np.zeros_like(surplus), where=real)


def weighted_npmi(table: LabelTable) -> Array:
    """p(f, l) max(PMI, 0) / -log p(f, l)."""
    return _pointwise(table, normalised=True)


def pmi_share(table: LabelTable) -> Array:
    """Equation 5 of Taha et al.: a feature's share of the label's positive PMI."""
    pmi = _pointwise(table, normalised=False)
    totals = pmi.sum(axis=1, keepdims=True)
    return np.divide(pmi, totals, out=pmi, where=totals > 0)


def _pointwise(table: LabelTable, normalised: bool) -> Array:
    """A binned feature scores the sum over its levels, but for that of zero."""
    joint, present, positives, n_rows = table.by_level()
    scores = pointwise_information(table.counts, table.present, positives, n_rows, normalised)
    flat = joint.reshape(len(joint), -1).astype(table.counts.dtype)
    by_level = pointwise_information(
        flat, present.ravel().astype(int), positives, n_rows, normalised
    )
    scores[:, table.levels.binned] = by_level.reshape(joint.shape).sum(axis=-1)
    return scores


@kernel
def _anova_f(joint: Array, total: Array, spread: Array, positives: Array, n_rows: int) -> Array:
    scores = np.empty((len(positives), len(total)))
    freedom = max(n_rows - 2, 1)
    for label, n_positive in enumerate(positives):
        share = n_positive / n_rows
        scale = 1 / (n_positive * (1 - share))
        for feature in range(len(total)):
            between = (joint[label, feature] - share * total[feature]) ** 2 * scale
            whole = spread[feature]
            within = max(whole - between, _LEAST_UNEXPLAINED * whole)
            real = (whole > 0) & (between > _ROUNDING * whole)
            scores[label, feature] = freedom * min(between, whole) / within if real else 0.0
    return scores
