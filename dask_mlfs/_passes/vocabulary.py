"""One read of tokenized text: the terms that enough documents hold."""

from operator import getitem

import pyarrow as pa

from dask_mlfs._blocks.chunks import Chunks, listed, map_chunks
from dask_mlfs._blocks.graph import call, tree
from dask_mlfs._blocks.run import compute
from dask_mlfs._core.text.terms import TermCounts
from dask_mlfs._core.text.vocabulary import merge_term_tallies, prune_terms, tally_terms

_CHUNKS_PER_BUCKET = 64
_MOST_BUCKETS = 32


def find_vocabulary(
    counted: Chunks, longest_ngram: int, min_df: float, max_df: float
) -> tuple[pa.Table, list[int]]:
    """The tally of the terms within the limits, sorted, and each chunk's number of documents.

    Terms are merged in buckets and pruned there, so no task holds all the rare ones.
    """
    wanted = len(counted.parts) * longest_ngram**3 // _CHUNKS_PER_BUCKET
    n_buckets = max(min(wanted, len(counted.parts), _MOST_BUCKETS), 1)
    lengths = listed(map_chunks(_n_documents, counted))
    n_documents = call(sum, lengths)
    tallies = map_chunks(tally_terms, counted, n_buckets)
    buckets = []
    for bucket in range(n_buckets):
        merged = tree(merge_term_tallies, map_chunks(getitem, tallies, bucket).parts, fan_in=8)
        buckets.append(call(prune_terms, merged, n_documents, min_df, max_df))
    sizes, *tables = compute([lengths, *buckets], "finding the vocabulary")
    return pa.concat_tables(tables).sort_by("term"), sizes


def _n_documents(counted: TermCounts) -> int:
    return int(counted.counts.shape[0])
