"""`transform`: a `Dataset` through the fitted steps of a model."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import dask.array as da

from dask_mlfs._blocks.inputs import deliver_rows, open_documents
from dask_mlfs._blocks.steps import space_of, steps_of
from dask_mlfs.io import Dataset, read
from dask_mlfs.io._align import align_features
from dask_mlfs.io._dataset import require_dataset
from dask_mlfs.io._readers.tables.frames import is_frame
from dask_mlfs.selection import Selector
from dask_mlfs.tagging._derive import reduce
from dask_mlfs.tagging._fit import UnitRows
from dask_mlfs.text import TextVectorizer


def transform(data: Dataset, model: Any) -> Dataset:
    """The features that a fitted model makes of a data set, lazily. A classifier is left out.

    Numeric features are matched to the model's by name, and skip its vectorizer.

    Examples
    --------
    >>> import dask_mlfs as mlfs
    >>> model = mlfs.train(mlfs.datasets.make_text(200), mlfs.make_selector("chi2", 9))
    >>> mlfs.transform(mlfs.datasets.make_text(50), model)
    <Dataset: 50 rows, 9 features, 12 labels>
    """
    require_dataset(data, "transform")
    steps = steps_of(model)
    data = align_features(data, space_of(model), "the data")
    if data.is_text and not isinstance(steps[0], TextVectorizer):
        raise ValueError("The data is text, but the model was fitted on numeric features.")
    with names_matched():
        for step in steps:
            data = _through(step, data)
    return data


def as_dataset(data: Any, model: Any) -> Dataset:
    """A `Dataset` as it is, or one with no labels of a frame, a document, or many documents."""
    if isinstance(data, Dataset):
        return data
    is_series = getattr(data, "ndim", None) == 1  # Dask's has `columns` too.
    if is_frame(data) and not is_series:
        return read(data, like=model, labels=False)
    texts = open_documents([data] if isinstance(data, str) else data)
    X = deliver_rows(texts.chunks, texts, lazily=True)
    return Dataset(X, da.empty((0, 0)), [], [])


@contextmanager
def names_matched() -> Iterator[None]:
    """Keep steps that were fitted on frames from warning that arrays have no names."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "X does not have valid feature names")
        yield


def _through(step: Any, data: Dataset) -> Dataset:
    if isinstance(step, Selector):
        return reduce(data, step)
    is_vectorizer = isinstance(step, TextVectorizer)
    if is_vectorizer and not data.is_text:
        # A corpus's tf-idf rows were scaled over all the candidates, and not the selected ones.
        if not hasattr(step, "n_candidates_") or step.weighting != "tfidf":
            return data
        return replace(data, X=UnitRows(len(step.other_names_)).transform(data.X), vectorizer=None)
    if not hasattr(step, "transform"):
        return data
    return replace(
        data,
        X=step.transform(data.X),
        feature_names=step.get_feature_names_out(data.feature_names).tolist(),
        vectorizer=step.state() if is_vectorizer else None,
    )
