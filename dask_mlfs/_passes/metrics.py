"""One read of true labels, predictions and scores."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from dask_mlfs._blocks.chunks import Chunks, Reduction, add_fields, map_reduce, n_rows
from dask_mlfs._blocks.graph import share
from dask_mlfs._blocks.inputs import aligned
from dask_mlfs._blocks.run import compute
from dask_mlfs._core.arrays.cleaning import ChunkPosition, count_classes, indicate_classes
from dask_mlfs._core.arrays.csr import Array, Matrix, slice_rows, to_dense
from dask_mlfs._core.classification.metrics import RankTally, SetTally, tally_ranks, tally_sets

_SLAB_CELLS = 2**21


class Scoring(NamedTuple):
    """Scores that are made of some `rows` a slab at a time, since all at once may be too many."""

    rows: Chunks
    score: Callable[[Matrix], Matrix] = to_dense


class Tallies(NamedTuple):
    """What the read found. A tally is None if its input was not given."""

    sets: SetTally | None
    ranks: RankTally | None
    predicted_classes: Counter[Any]
    """How often each class was predicted, those that Y lacks too."""


def tally(
    Y: Chunks,
    predicted: Chunks | None,
    scoring: Scoring | None,
    classes: Array | None,
    top: Sequence[int],
    ties_in_order: bool,
) -> Tallies:
    """Compare with the indicators Y. If they stand for `classes`, `predicted` is 1-D."""
    # The first input keeps its chunks, and scores are the dearest to move.
    scores, score = scoring or (None, None)
    named = {"scores": scores, "Y_pred": predicted, "Y_true": Y}
    given = {name: chunks for name, chunks in named.items() if chunks is not None}

    def read(inputs: dict[str, Chunks]) -> Tallies | None:
        chunks = [inputs.get(name) for name in named]
        places = inputs["Y_true"].positions()
        rank = share(partial(_tally_ranks, score, top, ties_in_order))
        total = map_reduce(Reduction(_tally, _merge), *chunks, places, share(classes), rank)
        return compute([total], "measuring")[0]

    # Counting rows first would predict twice, and inputs from one source are cut alike anyway.
    unknown = any(chunks.lengths is None for chunks in given.values())
    if unknown and len({len(chunks.parts) for chunks in given.values()}) == 1:
        found = read(given)
        if found and any(each and each.n_rows for each in (found.sets, found.ranks)):
            return found
    found = read(dict(zip(given, aligned(*given.values(), names=list(given)), strict=True)))
    if found is None:
        raise ValueError("Some chunks do not have the rows that their Dask array declares.")
    return found


def _tally(
    scores: Matrix | None,
    predicted: Matrix | None,
    Y: csr_array,
    position: ChunkPosition,
    classes: Array | None,
    rank: Callable[[csr_array, Matrix], RankTally],
) -> Tallies | None:
    """None if the chunks differ in length."""
    if any(each is not None and n_rows(each) != n_rows(Y) for each in (scores, predicted)):
        return None
    counts: Counter[Any] = Counter()
    if predicted is not None and classes is not None:
        counts = count_classes(predicted, position)
        if any(isinstance(each, str) != isinstance(classes[0], str) for each in counts):
            raise ValueError("Y_true and Y_pred mix text and numbers as classes.")
        predicted = indicate_classes(predicted, classes)
    return Tallies(
        None if predicted is None else tally_sets(Y, predicted),
        None if scores is None else rank(Y, scores),
        counts,
    )


def _merge(parts: list[Any]) -> Tallies | None:
    if any(part is None for part in parts):
        return None
    sets, ranks, counts = zip(*parts, strict=True)
    return Tallies(
        sets[0] and add_fields(sets), ranks[0] and add_fields(ranks), sum(counts, Counter())
    )


def _tally_ranks(
    score: Any, top: Sequence[int], ties_in_order: bool, Y: csr_array, rows: Matrix
) -> RankTally:
    step, tallies = max(_SLAB_CELLS // Y.shape[1], 1), []
    for start in range(0, max(Y.shape[0], 1), step):
        scores = np.asarray(score(slice_rows(rows, start, start + step)), np.float64)
        if np.isnan(scores).any():
            raise ValueError("scores contains NaN, which has no rank.")
        tallies.append(tally_ranks(slice_rows(Y, start, start + step), scores, top, ties_in_order))
    return add_fields(tallies)
