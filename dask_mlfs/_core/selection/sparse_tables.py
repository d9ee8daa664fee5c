"""Scoring a table of which only the pairs that occur were counted.

A pair's score depends on its own counts, on the feature's totals and on the label's number of rows.
So all the labels that have one number of rows are scored by two tables of a single row: one with a
column for each pair that occurs, and one of zeros, for the pairs that do not. That one has a column
for each *kind* of feature, which is all that have the same totals. The scorers' formulas are those
of a dense table. Binned features are few and common, and do get a dense one.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from dask_mlfs._core.arrays.csr import Array, to_csr, wrap_csr
from dask_mlfs._core.arrays.levels import Levels
from dask_mlfs._core.selection.pairs import PairSums, add_pair_sums, total_of
from dask_mlfs._core.selection.ranking import Preference, best_positive
from dask_mlfs._core.selection.scorers import Folded, LabelScorer, score_table
from dask_mlfs._core.selection.tables import Encoded, Joint, LabelTable, Margins


class Kinds(NamedTuple):
    examples: Array
    """One feature of each kind."""
    of_feature: Array
    """(M,)"""


class _Tables(NamedTuple):
    """For some labels that have the same number of rows."""

    labels: Array
    pairs: csr_array
    """(labels, M) whose entries are the columns of `together`."""
    kind_of_pair: Array
    together: LabelTable
    never_together: LabelTable
    binned: LabelTable

    @property
    def must_meet(self) -> Array:
        """Whether each kind of feature is in too many rows to avoid such a label."""
        table = self.never_together
        return table.present + table.positives[0] > table.n_rows


def add_pairs(members: Array, with_sums: bool, pieces: PairSums, chunk: Encoded) -> None:
    """Add a chunk for some rows of `Encoded.members`. Counts are real parts, and sums imaginary."""
    own = chunk.members[members]
    rows, renumbered = np.unique(own.indices, return_inverse=True)
    slots = to_csr(chunk.slots[rows])
    slots.data = 1 + 1j * slots.data.astype(float) if with_sums else np.ones(slots.nnz)
    add_pair_sums(
        pieces, wrap_csr(own.data, renumbered.astype(np.int32), own.indptr, len(rows)), slots
    )


def find_kinds(scorers: Sequence[LabelScorer], levels: Levels, margins: Margins) -> Kinds:
    """Features are of a kind if they agree in all the totals that the `scorers` read."""
    totals = [margins.present, margins.spread > 0]
    if any(scorer.sums for scorer in scorers):
        totals += [margins.total, margins.spread, levels.offsets, levels.lowest]
    order = np.lexsort(totals)
    is_first = np.r_[True, np.any([np.diff(each[order]) for each in totals], axis=0)]
    of_feature = np.empty(len(order), np.int32)
    of_feature[order] = is_first.cumsum() - 1
    return Kinds(order[is_first], of_feature)


def fold_pairs(
    scorers: Sequence[LabelScorer],
    levels: Levels,
    margins: Margins,
    kinds: Kinds,
    depth: int,
    labels: Array,
    pieces: PairSums,
) -> list[Folded]:
    """`fold_table` for each scorer."""
    folds = [_start_fold(scorer.aggregate, kinds, levels.binned, depth) for scorer in scorers]
    for tables in _tables(levels, margins, kinds, labels, total_of(pieces)):
        for scorer, fold in zip(scorers, folds, strict=True):
            [together] = score_table(scorer, tables.together)
            [apart] = score_table(scorer, tables.never_together)
            apart[tables.must_meet] = 0  # Such a score means nothing, and may be huge.
            fold.add(tables, together, apart, score_table(scorer, tables.binned))
    return [fold.result() for fold in folds]


class _Sum:
    """Every label counts as never meeting a feature, and the pairs that occur correct that."""

    def __init__(self, kinds: Kinds, binned: Array) -> None:
        self.kinds, self.binned = kinds, binned
        self.by_feature = np.zeros(len(kinds.of_feature))
        self.by_kind = np.zeros(len(kinds.examples))
        self.by_binned = np.zeros(len(binned))

    def add(self, tables: _Tables, together: Array, apart: Array, binned: Array) -> None:
        features = tables.pairs.indices
        np.add.at(self.by_feature, features, together - apart[tables.kind_of_pair])
        self.by_kind += len(tables.labels) * apart
        self.by_binned += binned.sum(axis=0)

    def result(self) -> Folded:
        scores = self.by_feature + self.by_kind[self.kinds.of_feature]
        scores[self.binned] = self.by_binned
        return Folded(scores, [], [])


class _Maximum:
    def __init__(self, kinds: Kinds, binned: Array) -> None:
        self.kinds, self.binned = kinds, binned
        self.scores = np.full(len(kinds.of_feature), -np.inf)

    def add(self, tables: _Tables, together: Array, apart: Array, binned: Array) -> None:
        features, scores = tables.pairs.indices, self.scores
        is_apart = np.bincount(features, minlength=len(scores)) < len(tables.labels)
        is_apart[self.binned] = False
        np.maximum(scores, apart[self.kinds.of_feature], out=scores, where=is_apart)
        np.maximum.at(scores, features, together)
        np.maximum.at(scores, self.binned, binned.max(axis=0))

    def result(self) -> Folded:
        return Folded(self.scores, [], [])


class _Turns:
    def __init__(self, kinds: Kinds, binned: Array, depth: int) -> None:
        self.kinds, self.binned, self.depth = kinds, binned.astype(np.int32), depth
        self.preferences: list[Preference] = []

    def add(self, tables: _Tables, together: Array, apart: Array, binned: Array) -> None:
        apart = apart[self.kinds.of_feature]
        apart[self.binned] = 0
        most_met = np.diff(tables.pairs.indptr).max() + len(self.binned)
        others = best_positive(apart, self.depth + most_met).astype(np.int32)
        other_scores, bounds = apart[others], pairwise(tables.pairs.indptr)
        for label, (start, stop), own in zip(tables.labels.tolist(), bounds, binned, strict=True):
            features = np.concatenate([tables.pairs.indices[start:stop], self.binned])
            scores = np.concatenate([together[start:stop], own])
            preference = Preference(label, features, scores, others, other_scores)
            if len(features) > self.depth:
                preference = Preference(label, *preference.best(self.depth))
            self.preferences.append(preference)

    def result(self) -> Folded:
        return Folded(None, self.preferences, [])


def _start_fold(
    aggregate: str, kinds: Kinds, binned: Array, depth: int
) -> _Sum | _Maximum | _Turns:
    if aggregate == "round_robin":
        return _Turns(kinds, binned, depth)
    return _Maximum(kinds, binned) if aggregate == "max" else _Sum(kinds, binned)


def _tables(
    levels: Levels, margins: Margins, kinds: Kinds, labels: Array, sums: csr_array
) -> Iterator[_Tables]:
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
    counts, zeros = margins.positives[labels], np.zeros((1, len(kinds.examples)), complex)
    few = _unbinned_table(levels, margins, labels[:1], kinds.examples, zeros)
    for count in np.unique(counts[margins.informative[labels]]):
        rows = np.flatnonzero(counts == count)
        own, pairs = labels[rows], sums[rows]
        kind_of_pair = kinds.of_feature.take(pairs.indices).astype(np.intp)
        yield _Tables(
            own,
            pairs,
            kind_of_pair,
            _unbinned_table(few.levels, few.margins, own[:1], kind_of_pair, pairs.data[None]),
            replace(few, labels=own[:1]),
            _binned_table(levels, margins, own, binned_sums[rows].toarray()),
        )


def _unbinned_table(
    levels: Levels, margins: Margins, labels: Array, features: Array, sums: Array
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


def _margins_of(margins: Margins, features: Array, level_counts: Array) -> Margins:
    present, total, spread = (
        each[features] for each in (margins.present, margins.total, margins.spread)
    )
    return Margins(margins.n_rows, margins.positives, present, level_counts, total, spread)


def _joint(sums: Array) -> Joint:
    return Joint(
        sums.real.astype(np.int64), sums.imag.copy() if np.iscomplexobj(sums) else np.empty(0)
    )
