"""`tag`: the names of each row's labels, as a stream of tables."""

from collections.abc import Callable, Iterator
from functools import cache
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
from dask_mlfs.selection import Selector
from dask_mlfs.tagging._apply import as_dataset, transform
from dask_mlfs.text import TextVectorizer

_FEW = 256
"""So many documents are tagged at once, in the calling thread."""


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
    *front, classifier = steps_of(model)
    if not isinstance(classifier, Classifier):
        raise ValueError(
            f"The model ends in {type(classifier).__name__}, which is no dask-mlfs classifier. "
            "Make one that predicts with train, or apply this one with transform."
        )
    tagger = classifier._tagger(None if top is None else check_count(top, "top"))
    names = classifier.label_names_ if classifier.multilabel_ else classifier.classes_
    documents = [data] if isinstance(data, str) else data
    if isinstance(documents, list) and len(documents) <= _FEW and _takes_terms_as_made(front):
        X, schema = front[0]._vectorize(np.fromiter(documents, object)), _schema(False, scores)
        batch = _batch(X, np.arange(len(documents)), tagger, names, schema)
        return pa.RecordBatchReader.from_batches(schema, [batch])
    data = as_dataset(data, model)
    X = transform(data, model).X
    X = X.compute_chunk_sizes() if np.isnan(X.shape[0]) else X
    features, schema = open_features(X).chunks, _schema(data.ids is not None, scores)
    keys = _keys(data, features)
    batches = map_chunks(_batch, features, keys, share(tagger), share(names), schema)
    return pa.RecordBatchReader.from_batches(schema, _in_waves(batches))


def _takes_terms_as_made(front: list[Any]) -> bool:
    """Whether these steps are a vectorizer and then change nothing, as those of `train` do."""
    match front:
        case [TextVectorizer() as vectorizer]:
            return vectorizer._takes_text_alone
        case [TextVectorizer() as vectorizer, Selector() as selector]:
            return vectorizer._takes_text_alone and selector.n_features_ == len(vectorizer.terms_)
    return False


@cache
def _schema(has_ids: bool, has_scores: bool) -> pa.Schema:
    fields = [
        ("id", pa.large_string()) if has_ids else ("row", pa.int64()),
        ("labels", pa.large_list(pa.large_string())),
        ("scores", pa.large_list(pa.float64())),
    ]
    return pa.schema(fields if has_scores else fields[:2])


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
    names: Array,
    schema: pa.Schema,
) -> pa.RecordBatch:
    tags = tagger(X)
    offsets = pa.array(tags.indptr.astype(np.int64))
    labels = pa.array(list(map(str, names[tags.indices])), pa.large_string())
    listed = (labels, tags.data)[: len(schema) - 1]
    columns = [keys, *(pa.LargeListArray.from_arrays(offsets, values) for values in listed)]
    return pa.RecordBatch.from_arrays(columns, schema=schema)


def _in_waves(batches: Chunks) -> Iterator[pa.RecordBatch]:
    size = 4 * capacity().threads
    for start in range(0, len(batches.parts), size):
        yield from compute(batches.parts[start : start + size], "predicting")
