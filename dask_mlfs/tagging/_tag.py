"""`tag`: the names of each row's labels, as a stream of tables."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from dask_mlfs._blocks.chunks import Chunks, map_chunks
from dask_mlfs._blocks.estimator import check_count
from dask_mlfs._blocks.graph import share
from dask_mlfs._blocks.inputs import open_rows
from dask_mlfs._blocks.run import capacity, compute
from dask_mlfs._blocks.steps import steps_of
from dask_mlfs._core.arrays.csr import Array
from dask_mlfs._core.classification.decisions import Rule, top_labels
from dask_mlfs.classification import Classifier
from dask_mlfs.io import Dataset
from dask_mlfs.tagging._apply import names_matched, transform

Choose = Callable[[Array], Array]
"""From (rows, L) scores to (rows, L) bool."""


def tag(
    data: Dataset, model: Any, *, top: int | None = None, scores: bool = False
) -> pa.RecordBatchReader:
    """Name the labels of each row, in order. A few chunks are computed at a time, as you read.

    Parameters
    ----------
    data : Dataset
        Best read with ``like=model``. It needs no labels.
    model : a fitted classifier, or a pipeline that ends in one
    top : int, optional
        Give each row this many labels, in place of those that pass their thresholds.
    scores : bool
        Add the score of each label given.

    Returns
    -------
    pyarrow.RecordBatchReader
        With the columns `id` (or `row`, from 0, if the data has no ids), `labels` (a list, best
        first) and `scores`. Loop over it, call `read_pandas`, or pass it to `io.write_batches`.

    Examples
    --------
    >>> import dask_mlfs as mlfs
    >>> data = mlfs.datasets.make_text(200)
    >>> table = mlfs.tag(data, mlfs.train(data, mlfs.MLMLMClassifier()), top=2).read_pandas()
    >>> table.columns.tolist(), len(table), len(table["labels"][0])
    (['row', 'labels'], 200, 2)
    """
    classifier = steps_of(model)[-1]
    if not isinstance(classifier, Classifier):
        raise ValueError(
            f"The model ends in {type(classifier).__name__}, which is no dask-mlfs classifier. "
            "Make one that predicts with train, or apply this one with transform."
        )
    X = transform(data, model).X
    X = X.compute_chunk_sizes() if np.isnan(X.shape[0]) else X
    with names_matched():
        by_threshold = top is None and classifier.multilabel_
        scored = classifier._scores_to_tag(X) if by_threshold else classifier.predict_proba(X)
    scored = open_rows(scored).chunks
    columns = classifier.label_names_ if classifier.multilabel_ else classifier.classes_
    names = pa.array(map(str, columns), pa.large_string())
    fields = [
        ("row", pa.int64()) if data.ids is None else ("id", pa.large_string()),
        ("labels", pa.large_list(names.type)),
        ("scores", pa.large_list(pa.float64())),
    ]
    schema = pa.schema(fields if scores else fields[:2])
    chooser = _chooser(classifier, top)
    batches = map_chunks(_batch, scored, _keys(data, scored), share(chooser), share(names), schema)
    return pa.RecordBatchReader.from_batches(schema, _in_waves(batches, X.chunks[0]))


def _chooser(classifier: Classifier, top: int | None) -> Choose:
    if top is None and classifier.multilabel_:
        return Rule(classifier.thresholds_, classifier.at_least_one_).apply
    count = 1 if top is None else check_count(top, "top")
    seen = np.count_nonzero(classifier.label_counts_) if classifier.multilabel_ else count
    return partial(_best, min(count, int(seen)))


def _best(count: int, scores: Array) -> Array:
    chosen = np.zeros(scores.shape, bool)
    np.put_along_axis(chosen, top_labels(count, scores), True, axis=1)
    return chosen


def _keys(data: Dataset, scored: Chunks) -> Chunks:
    """Each row's id or number, in the chunks of the scores."""
    bounds = scored.bounds
    if data.ids is None:
        return map_chunks(np.arange, Chunks(bounds[:-1]), Chunks(bounds[1:]))
    ids = data.ids.compute_chunk_sizes() if np.isnan(data.ids.shape[0]) else data.ids
    return open_rows(ids).chunks.recut(np.diff(bounds).tolist())


def _batch(
    scores: Array, keys: Array, choose: Choose, names: pa.Array, schema: pa.Schema
) -> pa.RecordBatch:
    rows, labels = choose(scores).nonzero()
    labels = labels[np.lexsort((-scores[rows, labels], rows))]
    offsets = rows.searchsorted(np.arange(len(scores) + 1))
    lists = (names.take(labels), scores[rows, labels])
    columns = [keys, *(pa.LargeListArray.from_arrays(offsets, values) for values in lists)]
    return pa.record_batch(columns[: len(schema)], schema=schema)


def _in_waves(batches: Chunks, sources: tuple[int, ...]) -> Iterator[pa.RecordBatch]:
    """Batches are pieces of chunks of `sources` rows. A wave has whole ones, to read each once."""
    starts = np.cumsum([0, *sources[:-1]])[:: 4 * capacity().threads]
    firsts = np.searchsorted(batches.bounds, starts).tolist()
    for first, last in pairwise([*firsts, len(batches.parts)]):
        yield from compute(batches.parts[first:last], "predicting")
