"""New data sets from old, with their names kept in step."""

from dataclasses import replace

from dask_mlfs._blocks.keep import keep_collection
from dask_mlfs._core.text.other_columns import OtherFeatures
from dask_mlfs.io import Dataset
from dask_mlfs.io._dataset import require_dataset
from dask_mlfs.selection import Selector
from dask_mlfs.text import TextVectorizer


def vectorize(data: Dataset, vectorizer: TextVectorizer | None = None) -> Dataset:
    """The terms of a data set of text. Other data is passed on.

    Parameters
    ----------
    data : Dataset
    vectorizer : TextVectorizer, optional
        It is fitted on `data` in place, unless it is fitted already. By default it counts words.

    Examples
    --------
    >>> import dask_mlfs as mlfs
    >>> mlfs.vectorize(mlfs.datasets.make_text(100), mlfs.TextVectorizer(max_features=50))
    <Dataset: 100 rows, 50 features, 12 labels>
    """
    require_dataset(data, "vectorize")
    if not data.is_text:
        return data
    vectorizer = TextVectorizer() if vectorizer is None else vectorizer
    if hasattr(vectorizer, "terms_"):
        X = vectorizer.transform(data.X)
    else:  # The fit has kept the counts. The terms take their place, since they are read often.
        X = keep_collection(vectorizer.fit_transform(data.X))
    names = vectorizer.get_feature_names_out().tolist()
    return replace(data, X=X, feature_names=names, vectorizer=vectorizer.state())


def reduce(data: Dataset, selector: Selector) -> Dataset:
    """The features of a data set that a fitted selector keeps, lazily.

    Examples
    --------
    >>> import dask_mlfs as mlfs
    >>> data = mlfs.datasets.make_matrix(100, 500, 3)
    >>> mlfs.reduce(data, mlfs.FilterSelector(n_features_to_select=9).fit(data.X, data.Y))
    <Dataset: 100 rows, 9 features, 3 labels>
    """
    require_dataset(data, "reduce")
    names = [data.feature_names[column] for column in selector.get_support(indices=True)]
    state = None
    # Tf-idf rows were scaled over all the terms, so the kept terms alone cannot remake them.
    if data.vectorizer and data.vectorizer["idf"] is None:
        parameters = data.vectorizer["parameters"] | {"max_features": len(names)}
        state = {"parameters": parameters, "idf": None}
        others = OtherFeatures.from_state(data.vectorizer)
        if (kept := selector.get_support()[len(data.feature_names) - len(others.names) :]).any():
            state["others"] = others.take(kept).state()
    return replace(data, X=selector.transform(data.X), feature_names=names, vectorizer=state)


def vectorizer_of(data: Dataset) -> TextVectorizer | None:
    """The one that made a prepared corpus."""
    if not data.vectorizer:
        return None
    return TextVectorizer.from_state(data.vectorizer, data.feature_names, data.text_columns)
