"""`tag`: the names of each row's labels, as a stream of tables."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from dask_mlfs._blocks.chunks import Chunks, map_chunks
from dask_mlfs._blocks.estimator import check_count
from dask_mlfs._blocks.graph import share
from dask_mlfs._blocks.inputs import open_features, open_rows
from dask_mlfs._blocks.run import capacity, compute
from dask_mlfs._blocks.steps import steps_of
from dask_mlfs._core.arrays.csr import Array, Matrix
from dask_mlfs.classification import Classifier
from dask_mlfs.io import Dataset
from dask_mlfs.tagging._apply import as_dataset, transform


def tag(
    data: Any, model: Any, *, top: int | None = None, scores: bool = False
) -> pa.RecordBatchReader:
    """Name the labels of each row, in order. A few chunks are computed at a time, as you read.

    Parameters
    ----------
    data : str, list or series of str, frame, or Dataset
        A frame of pandas, Polars or Dask is read with ``like=model``, as a dataset best is.
        Neither needs labels.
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
    data = as_dataset(data, model)
    X = transform(data, model).X
    X = X.compute_chunk_sizes() if np.isnan(X.shape[0]) else X
    tagger = classifier._tagger(None if top is None else check_count(top, "top"))
    features = open_features(X).chunks
    columns = classifier.label_names_ if classifier.multilabel_ else classifier.classes_
    names = pa.array(map(str, columns), pa.large_string())
    fields = [
        ("row", pa.int64()) if data.ids is None else ("id", pa.large_string()),
        ("labels", pa.large_list(names.type)),
        ("scores", pa.large_list(pa.float64())),
    ]
    schema = pa.schema(fields if scores else fields[:2])
    keys = _keys(data, features)
    batches = map_chunks(_batch, features, keys, share(tagger), share(names), schema)
    return pa.RecordBatchReader.from_batches(schema, _in_waves(batches))


def _keys(data: Dataset, features: Chunks) -> Chunks:
    """Each row's id or number, in the chunks of the features."""
    bounds = features.bounds
    if data.ids is None:
        return map_chunks(np.arange, Chunks(bounds[:-1]), Chunks(bounds[1:]))
    ids = data.ids.compute_chunk_sizes() if np.isnan(data.ids.shape[0]) else data.ids
    return open_rows(ids).chunks.recut(np.diff(bounds).tolist())


def _batch(
    X: Matrix,
    keys: Array,
    tagger: Callable[[Matrix], csr_array],
    names: pa.Array,
    schema: pa.Schema,
) -> pa.RecordBatch:
    tags = tagger(X)
    offsets, lists = tags.indptr.astype(np.int64), (names.take(tags.indices), tags.data)
    columns = [keys, *(pa.LargeListArray.from_arrays(offsets, values) for values in lists)]
    return pa.record_batch(columns[: len(schema)], schema=schema)


def _in_waves(batches: Chunks) -> Iterator[pa.RecordBatch]:
    size = 4 * capacity().threads
    for start in range(0, len(batches.parts), size):
        yield from compute(batches.parts[start : start + size], "predicting")
