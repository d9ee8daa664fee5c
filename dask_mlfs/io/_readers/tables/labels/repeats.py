"""Tables that have a row for each tag of a document, as a join of two tables gives them."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from dask_mlfs._blocks.arrays import to_array
from dask_mlfs._blocks.chunks import Chunks, listed, map_chunks
from dask_mlfs._blocks.graph import share
from dask_mlfs._blocks.inputs import deliver_rows, open_rows, open_texts
from dask_mlfs._blocks.run import compute
from dask_mlfs._core.arrays.csr import Array, stack_rows
from dask_mlfs._core.arrays.hashing import hash_strings
from dask_mlfs._passes.subsets import mark
from dask_mlfs.io._dataset import Dataset
from dask_mlfs.io._readers.tables.columns import Mismatch

_SAMPLE_ROWS = 100_000
_FEW_REPEATS, _FEW_REPEATS_SHARE = 3, 0.1


def gather_repeated_rows(data: Dataset, must_differ: bool) -> Dataset:
    """Rows with one id and text become one row. Without ids, texts `must_differ` for the most part.

    Each row of `data` has at most one label.
    """
    texts, Y = open_texts(data.X).chunks, open_rows(data.Y).chunks
    if data.ids is not None:
        return _gather(data, map_chunks(_hash_documents, texts, open_rows(data.ids).chunks))
    if must_differ:
        one_in = data.X.shape[0] // _SAMPLE_ROWS + 1
        [samples] = compute(
            [listed(map_chunks(_sample_pairs, texts, Y, one_in))], "Finding repeats"
        )
        pairs = np.unique(np.concatenate(samples), axis=0)
        repeats = len(pairs) - len(np.unique(pairs[:, 0]))
        if repeats > max(_FEW_REPEATS, _FEW_REPEATS_SHARE * len(pairs)):
            raise Mismatch(
                f"texts repeat with another label in {repeats / len(pairs):.0%} of the rows. If "
                "there is a row for each tag, pass id= (--id) with the column that identifies a "
                "document, or with the text's. To keep the rows apart, pass label_separator=''"
            )
    return data


def _gather(data: Dataset, keys: Chunks) -> Dataset:
    """This process holds a key and a label for each row."""
    hashes = np.concatenate(compute(keys.parts, "Finding repeats"))
    _, firsts, documents = np.unique(hashes, return_index=True, return_inverse=True)
    if len(firsts) == len(hashes):
        return data
    rows = np.arange(len(hashes))
    to_first = csr_array((np.ones(len(rows), bool), (firsts[documents], rows)), (len(rows),) * 2)
    Y = to_first @ stack_rows(compute(open_rows(data.Y).chunks.parts, "Gathering")).astype(bool)
    is_first = firsts[documents] == rows
    spans = [slice(*bounds) for bounds in pairwise(keys.bounds)]
    kept = mark(Chunks([share(is_first[span]) for span in spans], keys.lengths))
    labels = [share(Y[span][is_first[span]].astype(np.int8)) for span in spans]
    X, ids = (
        deliver_rows(kept.of(source.chunks), source, lazily=True)
        for source in map(open_rows, (data.X, data.ids))
    )
    return replace(data, X=X, ids=ids, Y=to_array(labels, kept.sizes, data.Y._meta, Y.shape[1]))


def _hash(strings: Array) -> Array:
    return hash_strings(pa.array(strings, pa.large_string()))


def _hash_documents(texts: Array, ids: Array) -> Array:
    return 3 * _hash(texts) + _hash(ids)


def _sample_pairs(texts: Array, Y: csr_array, one_in: int) -> Array:
    """A hash of the text, and the label. The text decides, so its rows are all in or all out."""
    labelled = np.diff(Y.indptr) > 0
    pairs = np.c_[_hash(texts[labelled]), Y.indices.astype(np.uint64)]
    return pairs[(pairs[:, 0] % one_in == 0) & (texts[labelled] != "")]
