"""`train`: from a `Dataset` to a fitted pipeline that knows its columns."""

from copy import copy
from typing import Any

from sklearn.pipeline import Pipeline, make_pipeline

from dask_mlfs._blocks.steps import flatten
from dask_mlfs.classification import Classifier, LinearClassifier
from dask_mlfs.io import Dataset
from dask_mlfs.io._dataset import require_dataset
from dask_mlfs.selection import DMMCEFS, Selector
from dask_mlfs.tagging._defaults import make_vectorizer, with_counts_weighted
from dask_mlfs.tagging._derive import vectorizer_of
from dask_mlfs.tagging._fit import UnitRows, fit_tagger
from dask_mlfs.text import TextVectorizer


def train(data: Dataset, *steps: Any) -> Pipeline:
    """Fit a tagger, or any `steps` in turn, as a pipeline that knows its features and labels.

    A selector is fitted without the rows that calibrate a `LinearClassifier` after it. A pipeline
    of a vectorizer, a selector and a classifier holds only the selected terms, in copies of the
    first two steps.

    Parameters
    ----------
    data : Dataset
        Text gets a vectorizer, unless the steps start with one: that of `make_vectorizer` before a
        classifier, and else a plain one. A prepared corpus gets the one that made it, so the
        pipeline takes raw text. If it holds counts, a `LinearClassifier` gets them as tf-idf.
    *steps : estimators
        By default `DMMCEFS` and `LinearClassifier`, as for the `train` command. They are fitted in
        place. None is skipped.

    Examples
    --------
    >>> import dask_mlfs as mlfs
    >>> model = mlfs.train(mlfs.datasets.make_text(200))
    >>> list(model.named_steps)
    ['textvectorizer', 'dmmcefs', 'linearclassifier']
    """
    require_dataset(data, "train")
    given = flatten(steps)
    if not steps:
        given = [DMMCEFS(random_state=0), LinearClassifier(random_state=0)]
    if data.is_text and not (given and isinstance(given[0], TextVectorizer)):
        classifies = given and hasattr(given[-1], "predict")
        selector = next((step for step in given if isinstance(step, Selector)), None)
        given.insert(0, make_vectorizer(data.X, selector) if classifies else TextVectorizer())
    data = with_counts_weighted(data, given)
    made_by = vectorizer_of(data)
    fitted = [made_by, *(step for _, step in fit_tagger(given, data.X, data.Y, made_by).steps)]
    model = make_pipeline(*(step for step in fitted if not isinstance(step, UnitRows | None)))
    return _with_selected_terms_alone(model)


def _with_selected_terms_alone(model: Pipeline) -> Pipeline:
    match [step for _, step in model.steps]:
        case [TextVectorizer() as vectorizer, Selector() as selector, Classifier() as classifier]:
            kept = selector.get_support(indices=True)
            vectorizer, selector = copy(vectorizer), copy(selector)
            vectorizer._narrow(kept)
            selector._narrow(kept)
            return make_pipeline(vectorizer, selector, classifier)
    return model
