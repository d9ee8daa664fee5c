"""What every reader and generator returns."""

from copy import copy
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import dask.array as da
import numpy as np

from dask_mlfs._blocks.inputs import open_labels
from dask_mlfs._blocks.names import Names, named
from dask_mlfs._blocks.run import compute
from dask_mlfs._core.text.other_columns import OtherFeatures
from dask_mlfs._markup import first_names, html_facts
from dask_mlfs._passes.survey import count_positives


class UnseenLabels(NamedTuple):
    """The labels of some rows that a model, or its training data, does not have."""

    names: list[str]
    Y: da.Array


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Features and labels, as Dask arrays with the same row chunks.

    Attributes
    ----------
    X : dask.array.Array of shape (n_samples, n_features)
        Chunks are `scipy.sparse.csr_array` for sparse data and NumPy arrays for dense data. Text is
        1-D. With other columns it is structured, and its first field holds the documents.
    Y : dask.array.Array of shape (n_samples, n_labels)
        Chunks are int8 `scipy.sparse.csr_array` of 0 and 1.
    feature_names, label_names : list of str
        The name of each column of `X` and of `Y`. An estimator that is fitted on them learns these.
    ids : dask.array.Array of shape (n_samples,), optional
        Each row's identifier, as str.
    vectorizer : dict, optional
        For a corpus prepared from text, the `TextVectorizer.state` that made its columns.
    text_columns : list of str, optional
        For text from a table, the columns that held it.
    label_columns : list of str, optional
        The columns of a table, or the attributes of ARFF, that held the labels.
    unseen_labels : (names, Y), optional
        For data that was read `like` something else, the labels that only this data has.
        `evaluate` counts them as missed.
    """

    X: da.Array
    Y: da.Array
    feature_names: list[str]
    label_names: list[str]
    ids: da.Array | None = field(default=None, kw_only=True)
    vectorizer: dict[str, Any] | None = field(default=None, kw_only=True)
    text_columns: list[str] | None = field(default=None, kw_only=True)
    label_columns: list[str] | None = field(default=None, kw_only=True)
    unseen_labels: UnseenLabels | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        """X and Y take their names along, to whatever is fitted on them."""
        others = OtherFeatures.from_state(self.vectorizer).columns.tolist()
        X = Names(self.feature_names or None, self.text_columns, others)
        listed = self.label_columns != self.label_names
        Y = Names(self.label_names, self.label_columns if listed else None)
        object.__setattr__(self, "X", named(copy(self.X), X))
        object.__setattr__(self, "Y", named(copy(self.Y), Y))

    @property
    def is_text(self) -> bool:
        """Whether `X` is 1-D and holds documents, which `TextVectorizer` turns into features."""
        return bool(self.X.ndim == 1)

    def count_labels(self) -> dict[str, int]:
        """The number of rows that have each label, commonest first. It reads Y, and not X."""
        names, parts = self.label_names, [self.Y]
        if self.unseen_labels:
            names, parts = names + self.unseen_labels.names, [self.Y, self.unseen_labels.Y]
        counting = [count_positives(open_labels(Y).chunks) for Y in parts]
        counts = np.concatenate(compute(counting, "counting labels"))
        return {names[at]: int(counts[at]) for at in np.argsort(-counts, kind="stable")}

    def _repr_html_(self) -> str:
        rows = f"{self.X.shape[0]:,}" if isinstance(self.X.shape[0], int) else "not counted yet"
        layout = "dense" if isinstance(self.X._meta, np.ndarray) else "sparse"
        facts = {"rows": rows, "chunks": f"{self.X.numblocks[0]:,}"}
        facts["X"] = "text" if self.is_text else f"{layout} {self.X.dtype}"
        if not self.is_text:
            facts["features"] = first_names(self.feature_names)
        return html_facts(facts | {"labels": first_names(self.label_names)})

    def __repr__(self) -> str:
        rows = self.X.shape[0] if isinstance(self.X.shape[0], int) else "?"
        features, labels = len(self.feature_names), len(self.label_names)
        return f"<Dataset: {rows} rows, {features} features, {labels} labels>"


def require_dataset(data: Any, function: str) -> None:
    if not isinstance(data, Dataset):
        raise ValueError(
            f"{function} takes a Dataset, not a {type(data).__name__}. "
            "mlfs.read makes one of a file or a frame."
        )
