"""The second read: every scorer's scores in every partition."""

from collections.abc import Sequence
from functools import cache, partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from dask_mlfs._blocks.chunks import Chunks, listed
from dask_mlfs._blocks.graph import Lazy, call, share, tree
from dask_mlfs._blocks.run import Capacity, capacity, compute, persist
from dask_mlfs._core.arrays.csr import Array, Matrix, stack_rows
from dask_mlfs._core.arrays.levels import Levels
from dask_mlfs._core.selection.scorers import (
    Folded,
    LabelScorer,
    RankScorer,
    RowScorer,
    Scorer,
    finish,
    fold_table,
    merge_folded,
    score_rows,
)
from dask_mlfs._core.selection.tables import Joint, LabelTable, Margins, find_margins
from dask_mlfs._passes.partitions import Partitioned, as_one, take_rows
from dask_mlfs._passes.selection.groups import find_groups
from dask_mlfs._passes.selection.ranks import score_ranks
from dask_mlfs._passes.selection.tables import count_tables, narrowest_types
from dask_mlfs._passes.survey import SurveyedData


class Request(NamedTuple):
    """What to score with, and how much of the result is wanted."""

    scorers: Sequence[Scorer]
    depth: int
    """How many of the best features are wanted. Round-robin stops there."""
    by_label: bool = False

    @property
    def label_scorers(self) -> list[LabelScorer]:
        return [scorer for scorer in self.scorers if isinstance(scorer, LabelScorer)]


class Scores(NamedTuple):
    """One scorer's result in one partition."""

    by_feature: Array
    by_label: Array | None = None
    """(M, L), if asked for."""


def score_all_rows(data: SurveyedData, request: Request, seed: int) -> Scores:
    """The `Scores` of the request's one scorer, on all the rows."""
    [[scores]] = compute(score_partitions(data, [as_one(data)], request, seed), "scoring")
    return scores


def score_partitions(
    data: SurveyedData, splits: Sequence[Partitioned], request: Request, seed: int
) -> list[Lazy]:
    """For each partition, a list with the `Scores` of each scorer.

    If the tables or the ranks need several sweeps, all but the last are run here.
    """
    levels, varying, resources = share(data.levels), share(data.columns.varying), capacity()
    groups = cache(partial(find_groups, data, seed))
    results = []
    for split in splits:
        samples = [
            own
            for scorer in request.scorers
            if isinstance(scorer, RowScorer) and scorer.max_rows
            for own in take_rows(split, scorer.max_rows, seed)
        ]
        by_tables: Sequence[Lazy | tuple[()]] = [()] * split.n_partitions
        if request.label_scorers:
            by_tables, lists = _score_tables(data, split, request, levels, resources, samples)
        else:
            lists = list(map(listed, samples))
        sampled, by_rows = iter(lists), []
        for scorer in request.scorers:
            if isinstance(scorer, RankScorer):
                by_rows.append(score_ranks(data, split, groups()))
            elif isinstance(scorer, RowScorer):
                rows = sampled if scorer.max_rows else map(listed, take_rows(split, None, seed))
                own = islice(rows, split.n_partitions)
                by_rows.append([call(_score_rows, scorer, pieces, varying) for pieces in own])
        for partition, tables in enumerate(by_tables):
            results.append(call(_in_order, request, tables, [each[partition] for each in by_rows]))
    return results


def _score_rows(scorer: RowScorer, pieces: list[tuple[Matrix, Matrix]], varying: Array) -> Array:
    X, Y = map(stack_rows, zip(*pieces, strict=True))
    return score_rows(scorer, X, Y, varying)


def _score_tables(
    data: SurveyedData,
    split: Partitioned,
    request: Request,
    levels: Lazy,
    resources: Capacity,
    riders: list[Chunks],
) -> tuple[list[Lazy], list[Lazy]]:
    """Each partition's `Scores` for the label scorers, and the `riders` as lists."""
    scorers = request.label_scorers
    needs = any(each.counts for each in scorers), any(each.sums for each in scorers)
    sweeps = count_tables(data, split, narrowest_types(data, *needs), levels, resources, riders)
    margins: list[Lazy] = []
    ridden: list[Lazy] = []
    folded: list[list[Lazy]] = [[] for _ in range(split.n_partitions)]
    for number, (sweep, lists) in enumerate(sweeps):
        if number:
            groups = [margins, ridden, *folded]
            kept = iter(persist([value for group in groups for value in group], "scoring"))
            for group in groups:
                group[:] = [next(kept) for _ in group]
        ridden += lists
        for partition, labels, total in sweep:
            if labels is None:
                margins.append(call(find_margins, total, levels))
            else:
                table = (levels, margins[partition], labels, total)
                folded[partition].append(call(_fold, request, *table))
        folded = [[tree(partial(_merge, request), parts, 2)] if parts else [] for parts in folded]
    finished = zip(folded, margins, strict=True)
    return [call(_finish, request, *parts, own) for parts, own in finished], ridden


def _fold(
    request: Request, levels: Levels, margins: Margins, labels: slice, joint: Joint
) -> list[Folded]:
    table = LabelTable(levels, margins, labels, joint)
    return [
        fold_table(each, table, request.depth, request.by_label) for each in request.label_scorers
    ]


def _merge(request: Request, parts: list[list[Folded]]) -> list[Folded]:
    return list(map(merge_folded, request.label_scorers, zip(*parts, strict=True)))


def _finish(request: Request, folded: list[Folded], margins: Margins) -> list[Scores]:
    return [
        Scores(
            finish(scorer, own, margins, request.depth),
            np.concatenate(own.by_label).T if request.by_label else None,
        )
        for scorer, own in zip(request.label_scorers, folded, strict=True)
    ]


def _in_order(request: Request, by_tables: list[Scores], by_rows: list[Array]) -> list[Scores]:
    tables, rows = iter(by_tables), map(Scores, by_rows)
    return [next(tables if isinstance(each, LabelScorer) else rows) for each in request.scorers]
