"""Finding the terms that enough documents hold, and giving each chunk their columns."""

import math
from operator import getitem

import pyarrow as pa

from dask_mlfs._blocks.chunks import Chunks, listed, map_chunks
from dask_mlfs._blocks.graph import Lazy, call, share, tree
from dask_mlfs._blocks.keep import keep
from dask_mlfs._blocks.run import capacity, compute
from dask_mlfs._blocks.streams import detach, stream
from dask_mlfs._blocks.tiles import pack
from dask_mlfs._core.arrays.csr import Array
from dask_mlfs._core.text.terms import TermCounts
from dask_mlfs._core.text.vocabulary import (
    VocabularySlice,
    Weighting,
    merge_term_tallies,
    prune_terms,
    split_tally,
    tally_terms,
    weigh_terms,
)

_TALLY_SHARE = 24
"""Of a task's memory. Merging tallies takes several times their size."""
_MOST_BUCKETS = 256
SLICE_TERMS = 2**19


def find_vocabulary(counted: Chunks, min_df: float, max_df: float) -> tuple[pa.Table, list[int]]:
    """The tally of the terms within the limits, sorted, and each chunk's number of documents."""
    [sizes] = compute([listed(map_chunks(_sizes, counted))], "finding the vocabulary")
    lengths, tally_bytes = map(list, zip(*sizes, strict=True))
    buckets = _in_buckets(map_chunks(tally_terms, counted), tally_bytes)
    merged = [tree(merge_term_tallies, parts, fan_in=8) for parts in buckets]
    pruned = [call(prune_terms, each, sum(lengths), min_df, max_df) for each in merged]
    return pa.concat_tables(compute(pruned, "finding the vocabulary")).sort_by("term"), lengths


def weigh_chunks(counted: Chunks, terms: pa.Array, weighting: Weighting) -> Chunks:
    """A large vocabulary is sent once, and each task takes it a slice at a time."""
    starts = range(0, len(terms), SLICE_TERMS)
    slices = [share(_slice(terms, weighting.idf, start)) for start in starts]
    inputs = detach(keep(slices, "sharing terms") if slices[1:] else slices, [0] * len(slices))
    own = weighting._replace(idf=None), len(terms)
    return counted._replace(
        parts=[stream(weigh_terms, inputs, part, *own) for part in counted.parts]
    )


def _slice(terms: pa.Array, idf: Array | None, start: int) -> VocabularySlice:
    own = (
        pa.concat_arrays([terms[start : start + SLICE_TERMS]])
        if len(terms) > SLICE_TERMS
        else terms
    )
    return VocabularySlice(start, own, None if idf is None else idf[start : start + SLICE_TERMS])


def _in_buckets(tallies: Chunks, sizes: list[int]) -> list[list[Lazy]]:
    """Tallies that are too large to merge are split by hash, so no task holds all rare terms."""
    budget = max(capacity().memory // _TALLY_SHARE, max(sizes))
    n_buckets = min(math.ceil(sum(sizes) / max(budget, 1)), _MOST_BUCKETS)
    if n_buckets <= 1:
        return [list(tallies.parts)]
    runs = pack(tallies.parts, sizes, budget)
    split = [call(split_tally, call(merge_term_tallies, run), n_buckets) for run in runs]
    pieces = [call(getitem, each, bucket) for each in split for bucket in range(n_buckets)]
    kept = keep(pieces, "finding the vocabulary")
    return [kept[bucket::n_buckets] for bucket in range(n_buckets)]


def _sizes(counted: TermCounts) -> tuple[int, int]:
    """Its documents, and the bytes of its tally."""
    return counted.counts.shape[0], counted.terms.nbytes + 16 * len(counted.terms)
