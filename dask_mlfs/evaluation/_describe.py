"""The figures by which multi-label data sets are compared."""

from typing import Any, NamedTuple

from dask_mlfs._blocks.inputs import open_features, open_labels
from dask_mlfs._core.arrays.csr import Array
from dask_mlfs._passes.survey import survey


class Description(NamedTuple):
    """What `describe` found."""

    n_samples: int
    n_features: int
    n_labels: int
    cardinality: float
    """The mean number of labels in a row."""
    imbalance: float
    """The commonest label's count over each label's, averaged over the labels that occur."""
    n_unused_labels: int
    n_nonzero: int
    n_constant_features: int
    label_counts: Array


def describe(X: Any, Y: Any) -> Description:
    """Count the rows, features and labels, in one read.

    Examples
    --------
    >>> import dask_mlfs as mlfs
    >>> mlfs.describe([[2, 1], [2, 0]], [[1, 1], [0, 1]]).cardinality
    1.5
    """
    data = survey(open_features(X), open_labels(Y))
    used = data.positives[data.positives > 0]
    return Description(
        n_samples=data.n_rows,
        n_features=data.n_features,
        n_labels=len(data.positives),
        cardinality=float(used.sum() / data.n_rows),
        imbalance=float((used.max() / used).mean()) if len(used) else 1.0,
        n_unused_labels=len(data.positives) - len(used),
        n_nonzero=int(data.columns.present.sum()),
        n_constant_features=int((~data.columns.varying).sum()),
        label_counts=data.positives,
    )
