"""The second read: every scorer's scores in every partition."""

from collections.abc import Sequence
from functools import cache, partial
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from dask_mlfs._blocks.chunks import Chunks, listed
from dask_mlfs._blocks.graph import Lazy, call, share, tree
from dask_mlfs._blocks.run import compute, persist_groups, require_memory
from dask_mlfs._blocks.tiles import Tile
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
from dask_mlfs._core.selection.sparse_tables import find_kinds, fold_pairs
from dask_mlfs._core.selection.tables import Joint, LabelTable, Margins, find_margins
from dask_mlfs._passes.partitions import Partitioned, as_one, take_rows
from dask_mlfs._passes.selection.groups import find_groups
from dask_mlfs._passes.selection.ranks import score_ranks
from dask_mlfs._passes.selection.tables import (
    JointOf,
    PairsOf,
    TotalsOf,
    narrowest_types,
    plan_tables,
)
from dask_mlfs._passes.survey import SurveyedData

_LEAST_SAMPLE = 32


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
    [[scores]] = compute(
        score_partitions(data, [as_one(data.in_large_chunks())], request, seed), "scoring"
    )
    return scores


def score_partitions(
    data: SurveyedData, splits: Sequence[Partitioned], request: Request, seed: int
) -> list[Lazy]:
    """For each partition, a list with the `Scores` of each scorer.

    If the tables or the ranks need several sweeps, all but the last are run here.
    """
    if request.by_label:
        nbytes = 16 * data.n_features * len(data.positives)
        require_memory(nbytes, "The scores by label", "Use keywords for each label's best.", True)
    levels, varying = share(data.levels), share(data.columns.varying)
    groups = cache(partial(find_groups, data, seed))
    results = []
    for split in splits:
        samples = {
            scorer: take_rows(split, _sample_size(scorer, data), seed)
            for scorer in request.scorers
            if isinstance(scorer, RowScorer) and scorer.max_rows
        }
        partitions = _read_tables(data, split, request, levels, samples)
        by_scorer = []
        for scorer in request.scorers:
            if isinstance(scorer, LabelScorer):
                place = request.label_scorers.index(scorer)
                own = [call(_finish, request, place, *p.folded, *p.margins) for p in partitions]
            elif isinstance(scorer, RankScorer):
                own = [call(Scores, each) for each in score_ranks(data, split, groups())]
            elif scorer.max_rows:
                place = list(samples).index(scorer)
                own = [call(_score_rows, scorer, p.samples[place], varying) for p in partitions]
            else:
                every_row = map(listed, take_rows(split, None, seed))
                own = [call(_score_rows, scorer, rows, varying) for rows in every_row]
            by_scorer.append(own)
        results += [call(list, list(scores)) for scores in zip(*by_scorer, strict=True)]
    return results


class _Partition(NamedTuple):
    """What the sweeps so far have found of one partition."""

    samples: list[Lazy]
    """Its rows, for each scorer that takes a sample."""
    margins: list[Lazy]
    """Its `Margins`, once they are counted."""
    kinds: list[Lazy]
    """Its `Kinds`, if its table is sparse."""
    folded: list[Lazy]
    """The label scorers' results on runs of labels. Each sweep ends by merging them into one."""


class _SampleOf(NamedTuple):
    partition: int


def _read_tables(
    data: SurveyedData,
    split: Partitioned,
    request: Request,
    levels: Lazy,
    samples: dict[RowScorer, list[Chunks]],
) -> list[_Partition]:
    """The `samples` are gathered on the tables' first sweep, which spares them a read."""
    scorers, numbers = request.label_scorers, range(split.n_partitions)
    if not scorers:
        rows = [[listed(own[n]) for own in samples.values()] for n in numbers]
        return [_Partition(own, [], [], []) for own in rows]
    types = narrowest_types(data, any(s.counts for s in scorers), any(s.sums for s in scorers))
    listings = [Tile.listing(own[n], _SampleOf(n)) for own in samples.values() for n in numbers]
    may_be_sparse = all(scorer.pairwise for scorer in scorers) and not request.by_label
    partitions = [_Partition([], [], [], []) for _ in numbers]
    for number, sweep in enumerate(
        plan_tables(data, split, types, levels, listings, may_be_sparse)
    ):
        if number:
            partitions = _persisted(partitions)
        for tile, total in sweep().items():
            own = partitions[tile.subject.partition]
            match tile.subject:
                case _SampleOf():
                    own.samples.append(call(_in_order, total))
                case TotalsOf():
                    own.margins.append(call(find_margins, total, levels))
                case JointOf(labels=labels):
                    own.folded.append(call(_fold, request, levels, *own.margins, labels, total))
                case PairsOf(labels=labels):
                    if not own.kinds:
                        own.kinds.append(call(find_kinds, scorers, levels, *own.margins))
                    known = scorers, levels, *own.margins, *own.kinds
                    own.folded.append(call(fold_pairs, *known, request.depth, labels, total))
        for own in filter(attrgetter("folded"), partitions):
            own.folded[:] = [tree(partial(_merge, request), own.folded, fan_in=2)]
    return partitions


def _in_order(by_chunk: dict[int, Any]) -> list[Any]:
    return [by_chunk[number] for number in sorted(by_chunk)]


def _sample_size(scorer: RowScorer, data: SurveyedData) -> int:
    assert scorer.max_rows is not None
    values_in_a_row = max(data.columns.present.sum() / data.n_rows, 1)
    fitting = (scorer.max_values or np.inf) / values_in_a_row
    return int(min(scorer.max_rows, max(fitting, _LEAST_SAMPLE)))


def _persisted(partitions: list[_Partition]) -> list[_Partition]:
    fields = persist_groups([field for partition in partitions for field in partition], "scoring")
    width = len(_Partition._fields)
    return [_Partition(*fields[start : start + width]) for start in range(0, len(fields), width)]


def _score_rows(scorer: RowScorer, pieces: list[tuple[Matrix, Matrix]], varying: Array) -> Scores:
    X, Y = map(stack_rows, zip(*pieces, strict=True))
    return Scores(score_rows(scorer, X, Y, varying))


def _fold(
    request: Request, levels: Levels, margins: Margins, labels: range, joint: Joint
) -> list[Folded]:
    table = LabelTable(levels, margins, np.array(labels), joint)
    return [
        fold_table(each, table, request.depth, request.by_label) for each in request.label_scorers
    ]


def _merge(request: Request, parts: list[list[Folded]]) -> list[Folded]:
    return list(map(merge_folded, request.label_scorers, zip(*parts, strict=True)))


def _finish(request: Request, place: int, folded: list[Folded], margins: Margins) -> Scores:
    """The `Scores` of the label scorer at that `place`."""
    own = folded[place]
    by_feature = finish(request.label_scorers[place], own, margins, request.depth)
    return Scores(by_feature, np.concatenate(own.by_label).T if request.by_label else None)
