"""`train`: from a `Dataset` to a fitted pipeline that knows its columns."""

from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline, make_pipeline

from dask_mlfs._blocks.steps import name_columns, steps_of
from dask_mlfs.io import Dataset
from dask_mlfs.text import TextVectorizer


def train(data: Dataset, *steps: Any) -> Pipeline:
    """Fit `steps` in turn, and give a pipeline that knows the names of its features and labels.

    Parameters
    ----------
    data : Dataset
        Text gets a plain `TextVectorizer`, unless the steps start with one. A prepared corpus
        gets the one that made it, so the pipeline takes raw text.
    *steps : estimators
        They are fitted in place. None is skipped.

    Examples
    --------
    >>> import dask_mlfs as mlfs
    >>> model = mlfs.train(mlfs.datasets.make_text(200), mlfs.FilterSelector("chi2"))
    >>> list(model.named_steps)
    ['textvectorizer', 'filterselector']
    """
    given = [step for step in steps if step is not None]
    if data.is_text and not (given and isinstance(steps_of(given[0])[0], TextVectorizer)):
        given.insert(0, TextVectorizer())
    make_pipeline(*given).fit(data.X, data.Y)
    if data.vectorizer:
        given.insert(0, TextVectorizer.from_state(data.vectorizer, data.feature_names))
    model = make_pipeline(*given)
    name_columns(model, data.feature_names, data.label_names)
    if data.text_columns and isinstance(first := steps_of(model)[0], TextVectorizer):
        first.text_columns_ = np.array(data.text_columns, object)
    return model
