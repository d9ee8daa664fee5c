"""Scoring a table of which only the pairs that occur were counted.

A pair's score depends on its own counts, on the feature's totals and on the label's number of rows.
So all the labels that have one number of rows are scored by two tables of a single row: one with a
column for each pair that occurs, and one of zeros, for the pairs that do not. The scorers' formulas
are those of a dense table. Binned features are few and common, and do get a dense one.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from dask_mlfs._core.arrays.csr import Array, slice_rows, wrap_csr
from dask_mlfs._core.arrays.levels import Levels
from dask_mlfs._core.selection.pairs import PairSums, add_pair_sums, total_of
from dask_mlfs._core.selection.ranking import Preference
from dask_mlfs._core.selection.scorers import Folded, LabelScorer, score_table
from dask_mlfs._core.selection.tables import Encoded, Joint, LabelTable, Margins


class _Tables(NamedTuple):
    """For some labels that have the same number of rows."""

    labels: Array
    pairs: csr_array
    """(labels, M) whose entries are the columns of `together`."""
    together: LabelTable
    never_together: LabelTable
    binned: LabelTable


def add_pairs(members: Array, pieces: PairSums, chunk: Encoded) -> None:
    """Add a chunk for some rows of `Encoded.members`. Sums are real parts, and counts imaginary."""
    own = chunk.members[members]
    rows, renumbered = np.unique(own.indices, return_inverse=True)
    slots = chunk.slots[rows]
    slots.data = slots.data + 1j
    add_pair_sums(
        pieces, wrap_csr(own.data, renumbered.astype(np.int32), own.indptr, len(rows)), slots
    )


def fold_pairs(
    scorers: Sequence[LabelScorer],
    levels: Levels,
    margins: Margins,
    labels: Array,
    pieces: PairSums,
) -> list[Folded]:
    """`fold_table` for each scorer."""
    n_features = len(margins.present)
    starts = [-np.inf if scorer.aggregate == "max" else 0.0 for scorer in scorers]
    folded = [Folded(np.full(n_features, start), [], []) for start in starts]
    for tables in _tables(levels, margins, labels, total_of(pieces)):
        features = tables.pairs.indices
        n_apart = len(tables.labels) - np.bincount(features, minlength=n_features)
        n_apart[levels.binned] = 0
        for scorer, (scores, preferences, _) in zip(scorers, folded, strict=True):
            assert scores is not None
            together, [apart] = (
                score_table(scorer, tables.together)[0],
                score_table(scorer, tables.never_together),
            )
            binned = score_table(scorer, tables.binned)
            if scorer.aggregate == "round_robin":
                apart[levels.binned] = 0
                preferences += _preferences(tables, together, apart, binned, levels.binned)
            elif scorer.aggregate == "max":
                np.maximum(scores, apart, out=scores, where=n_apart > 0)
                np.maximum.at(scores, features, together)
                np.maximum.at(scores, levels.binned, binned.max(axis=0))
            else:
                scores += n_apart * apart + np.bincount(features, together, n_features)
                scores[levels.binned] += binned.sum(axis=0)
    return [
        own._replace(scores=None) if scorer.aggregate == "round_robin" else own
        for scorer, own in zip(scorers, folded, strict=True)
    ]


def _tables(levels: Levels, margins: Margins, labels: Array, sums: csr_array) -> Iterator[_Tables]:
    n_features = len(margins.present)
    binned_slots = np.r_[levels.binned, n_features : levels.n_slots]
    binned_sums = sums[:, binned_slots]
    if len(levels.binned):
        sums = wrap_csr(
            sums.data * ~np.isin(np.arange(levels.n_slots), binned_slots)[sums.indices],
            sums.indices.copy(),
            sums.indptr.copy(),
            n_features,
        )
        sums.eliminate_zeros()
    counts, zeros = margins.positives[labels], np.zeros((1, n_features), complex)
    for count in np.unique(counts[margins.informative[labels]]):
        rows = np.flatnonzero(counts == count)
        own, pairs = labels[rows], sums[rows]
        yield _Tables(
            own,
            pairs,
            _unbinned_table(levels, margins, own[:1], pairs.indices, pairs.data[None]),
            _unbinned_table(levels, margins, own[:1], slice(None), zeros),
            _binned_table(levels, margins, own, binned_sums[rows].toarray()),
        )


def _unbinned_table(
    levels: Levels, margins: Margins, labels: Array, features: Array | slice, sums: Array
) -> LabelTable:
    own = Levels(
        np.empty(0, int),
        np.empty((0, 1)),
        np.empty(0, int),
        levels.offsets[features],
        levels.lowest[features],
    )
    return LabelTable(own, _margins_of(margins, features, np.empty((0, 2))), labels, _joint(sums))


def _binned_table(levels: Levels, margins: Margins, labels: Array, sums: Array) -> LabelTable:
    binned = levels.binned
    own = levels._replace(
        binned=np.arange(len(binned)), offsets=levels.offsets[binned], lowest=levels.lowest[binned]
    )
    return LabelTable(own, _margins_of(margins, binned, margins.level_counts), labels, _joint(sums))


def _margins_of(margins: Margins, features: Array | slice, level_counts: Array) -> Margins:
    present, total, spread = (
        each[features] for each in (margins.present, margins.total, margins.spread)
    )
    return Margins(margins.n_rows, margins.positives, present, level_counts, total, spread)


def _joint(sums: Array) -> Joint:
    return Joint(sums.imag.astype(np.int64), sums.real.copy())


def _preferences(
    tables: _Tables, together: Array, apart: Array, binned: Array, binned_features: Array
) -> Iterator[Preference]:
    scored = wrap_csr(together, tables.pairs.indices, tables.pairs.indptr, len(apart))
    others = np.flatnonzero(apart > 0)
    others = others[np.argsort(-apart[others], kind="stable")].astype(np.int32)
    other_scores = apart[others]
    for row, label in enumerate(tables.labels):
        own = slice_rows(scored, row, row + 1)
        features, scores = (
            np.r_[own.indices, binned_features.astype(np.int32)],
            np.r_[own.data, binned[row]],
        )
        yield Preference(int(label), features, scores, others, other_scores)
