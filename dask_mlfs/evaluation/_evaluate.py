"""`evaluate`: the metrics of one model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from sklearn.pipeline import Pipeline

from dask_mlfs._blocks.chunks import map_chunks
from dask_mlfs._blocks.graph import share
from dask_mlfs._blocks.inputs import as_indicators, deliver, open_labels, open_rows
from dask_mlfs._blocks.steps import flatten, space_of, steps_of
from dask_mlfs._markup import first_names, html_table
from dask_mlfs.evaluation._arguments import column_names, require_labels_once
from dask_mlfs.evaluation._comparison import records
from dask_mlfs.evaluation._folds import Fold, folds_of
from dask_mlfs.evaluation._measures import Measures
from dask_mlfs.evaluation._trial import Trial, fit_and_score, require_classifier, score
from dask_mlfs.io import Dataset
from dask_mlfs.io._align import align_features, align_labels, move_columns, with_unseen_labels
from dask_mlfs.tagging import transform, vectorize
from dask_mlfs.tagging._apply import names_matched
from dask_mlfs.tagging._defaults import with_counts_weighted
from dask_mlfs.tagging._derive import vectorizer_of
from dask_mlfs.text import TextVectorizer


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """The results of `evaluate`, as pandas frames.

    Attributes
    ----------
    folds : DataFrame
        A row for each `fold`, with the metrics of `measure` and the seconds to fit and predict.
        A test set is one fold.
    labels : DataFrame
        A row for each `label`: `precision`, `recall` and `f1` as means over the folds, and
        `support`, its test rows in all of them.
    """

    folds: pd.DataFrame
    labels: pd.DataFrame

    def summary(self) -> pd.DataFrame:
        """Each metric's `mean` over the folds and, if there are several, its sample `std`."""
        statistics = ["mean", "std"] if len(self.folds) > 1 else ["mean"]
        return self.folds.drop(columns="fold").agg(statistics).T.rename_axis("metric")

    def to_dict(self) -> dict[str, list[dict[str, Any]]]:
        """The rows of `summary`, `folds` and `labels`, in types that JSON holds."""
        summary = self.summary().reset_index()
        tables = {"summary": summary, "folds": self.folds, "labels": self.labels}
        return {name: records(table) for name, table in tables.items()}

    def _repr_html_(self) -> str:
        return html_table(self.summary().reset_index().to_dict("records"))

    def __repr__(self) -> str:
        return repr(self.summary().round(4))


def evaluate(
    model: Any,
    X: Any,
    Y: Any = None,
    *,
    cv: int | Literal["prefit"] = 5,
    test: Dataset | tuple[Any, Any] | None = None,
    label_names: Sequence[str] | None = None,
    random_state: Any = 0,
) -> Evaluation:
    """Measure a classifier, or a pipeline that ends in one, on rows that it has not seen.

    Parameters
    ----------
    model : classifier or Pipeline
        It is left as it is. Copies of it are fitted as by `train`, on training rows alone.
    X, Y : array, sparse matrix or frame, in memory or in Dask
        X may be text, if the pipeline starts with a vectorizer. Or give a `Dataset` alone: its
        columns are then matched by name, labels that the model never saw count as missed, and each
        fold of a prepared corpus gets its own idf.
    cv : int or "prefit"
        The number of stratified folds. With "prefit", the model is fitted already, and X and Y
        are the test set.
    test : Dataset or (X_test, Y_test), optional
        In place of folds, fit on all of X and Y and measure on these.
    label_names : list of str, optional
        For a 2-D Y. By default those that come with it, or y0, y1, ... Test labels are matched
        by name, unless they share none with the model's.
    random_state : int, RandomState or None
        Seeds the folds.

    Returns
    -------
    Evaluation

    Examples
    --------
    >>> import dask_mlfs as mlfs
    >>> data = mlfs.datasets.make_text(300, vectorized=True)
    >>> found = mlfs.evaluate(mlfs.ChainClassifier("nb"), data.X, data.Y, cv=3)
    >>> len(found.folds), len(found.labels), found.summary().columns.tolist()
    (3, 12, ['mean', 'std'])
    """
    require_labels_once(X, Y)
    made_by = None
    if isinstance(data := X, Dataset):
        if cv == "prefit":
            data, model = _for_fitted(data, model)
        else:
            data = with_counts_weighted(data, flatten([model]))
        X, Y, made_by = data.X, data.Y, vectorizer_of(data)
        if isinstance(test, Dataset):
            test = align_labels(_like_training(test, data), data.label_names, "the test data")
    if isinstance(test, Dataset):
        test = test.X, with_unseen_labels(test).Y
    Y, test = as_indicators(Y), test and (test[0], as_indicators(test[1]))
    require_classifier(model, X)
    names = column_names(Y, label_names, "y").tolist()
    if len(set(names)) < len(names):
        raise ValueError("Each label needs a name of its own.")
    if cv == "prefit":
        if test is not None:
            raise ValueError('With cv="prefit", X and Y are the test set. Leave out test.')
        known = list(map(str, getattr(steps_of(model)[-1], "label_names_", ())))
        Y, names, n_unseen = _match_labels(Y, names, known)
        with names_matched():
            trials = [score(model, X, Y, n_unseen)]
    elif test is not None:
        own = column_names(test[1], None, "y").tolist()
        Y_test, matched, n_unseen = _match_labels(test[1], own, names)
        names = matched if n_unseen else names
        trials = [fit_and_score(model, Fold(X, test[0], Y, Y_test, made_by, n_unseen))]
    else:
        trials = list(_cross_validate(model, X, Y, cv, random_state, made_by))

    folds = pd.DataFrame({"fold": number} | each.record() for number, each in enumerate(trials))
    is_classes = open_rows(Y).width is None
    labels = pd.concat(_by_label(each.measures, None if is_classes else names) for each in trials)
    how = {"precision": "mean", "recall": "mean", "f1": "mean", "support": "sum"}
    return Evaluation(folds, labels.groupby("label", sort=is_classes).agg(how).reset_index())


def _for_fitted(data: Dataset, model: Any) -> tuple[Dataset, Any]:
    """The features that reach the model's last step, and that step."""
    if known := space_of(model).label_names:
        data = align_labels(data, known, "the data")
    return with_unseen_labels(transform(data, model)), steps_of(model)[-1]


def _like_training(test: Dataset, training: Dataset) -> Dataset:
    if test.is_text and training.vectorizer:
        return vectorize(test, vectorizer_of(training))
    return align_features(test, training, "the test data")


def _match_labels(Y: Any, names: list[str], known: list[str]) -> tuple[Any, list[str], int]:
    """Y with the `known` labels first and the unseen ones last, its names, and how many are unseen.

    Labels that share no name with the known ones are taken in order.
    """
    if set(names).isdisjoint(known) or names == known:
        return Y, names, 0
    if hasattr(Y, "columns") and (absent := sorted(set(known) - set(names))):
        raise ValueError(f"The test labels have no column for {first_names(absent)}.")
    matched = list(dict.fromkeys([*known, *names]))
    column_of = {name: column for column, name in enumerate(matched)}
    targets = np.array([column_of[name] for name in names])
    chunks = map_chunks(move_columns, open_labels(Y).chunks, share(targets), len(matched))
    moved = deliver(chunks, open_rows(Y), csr_array((0, len(matched)), dtype=np.int8))
    return moved, matched, len(matched) - len(known)


def _cross_validate(
    model: Any, X: Any, Y: Any, cv: int, random_state: Any, vectorizer: TextVectorizer | None
) -> Iterator[Trial]:
    if isinstance(model, Pipeline) and isinstance(model[0], TextVectorizer):
        vectorizer, model = model[0], model[1:]  # The folds tokenize once for all.
    for fold in folds_of(X, Y, cv, random_state, vectorizer):
        yield fit_and_score(model, fold)


def _by_label(measures: Measures, names: Any) -> pd.DataFrame:
    columns = {name: getattr(measures, name) for name in ("precision", "recall", "f1", "support")}
    return pd.DataFrame({"label": measures.label_names if names is None else names, **columns})
