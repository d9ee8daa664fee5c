"""One function for each metric, as `sklearn.metrics.make_scorer` takes them.

Inputs and `options` are those of `measure`, which gives all the metrics for the price of one.
"""

from typing import Any, Literal, TypeAlias

from dask_mlfs._blocks.estimator import check_option
from dask_mlfs.evaluation import measure

__all__ = [
    "coverage",
    "f1",
    "hamming_loss",
    "jaccard",
    "precision",
    "precision_at",
    "ranking_loss",
    "recall",
]

Average: TypeAlias = Literal["micro", "macro"] | None


def precision(Y_true: Any, Y_pred: Any, *, average: Average = "micro", **options: Any) -> Any:
    """The share of predicted labels that are true: for each label if `average` is None.

    Examples
    --------
    >>> import dask_mlfs as mlfs
    >>> mlfs.metrics.precision([[1, 0], [1, 1]], [[1, 0], [0, 1]])
    1.0
    """
    return _averaged("precision", Y_true, Y_pred, average, options)


def recall(Y_true: Any, Y_pred: Any, *, average: Average = "micro", **options: Any) -> Any:
    """The share of true labels that are predicted: for each label if `average` is None.

    Examples
    --------
    >>> import dask_mlfs as mlfs
    >>> mlfs.metrics.recall([[1, 0], [1, 1]], [[1, 0], [0, 1]], average="macro")
    0.75
    """
    return _averaged("recall", Y_true, Y_pred, average, options)


def f1(Y_true: Any, Y_pred: Any, *, average: Average = "micro", **options: Any) -> Any:
    """The harmonic mean of precision and recall: for each label if `average` is None.

    Examples
    --------
    >>> import dask_mlfs as mlfs
    >>> mlfs.metrics.f1([[1, 0], [1, 1]], [[1, 0], [0, 1]])
    0.8
    """
    return _averaged("f1", Y_true, Y_pred, average, options)


def jaccard(Y_true: Any, Y_pred: Any, **options: Any) -> float:
    """Multi-label accuracy: the mean over rows of the two sets' intersection over their union.

    Examples
    --------
    >>> import dask_mlfs as mlfs
    >>> mlfs.metrics.jaccard([[1, 0], [1, 1]], [[1, 0], [0, 1]])
    0.75
    """
    return measure(Y_true, Y_pred, **options).summary()["jaccard"]


def hamming_loss(Y_true: Any, Y_pred: Any, **options: Any) -> float:
    """The share of decisions that are wrong. Lower is better.

    Examples
    --------
    >>> import dask_mlfs as mlfs
    >>> mlfs.metrics.hamming_loss([[1, 0], [1, 1]], [[1, 0], [0, 1]])
    0.25
    """
    return measure(Y_true, Y_pred, **options).summary()["hamming_loss"]


def ranking_loss(Y_true: Any, scores: Any, **options: Any) -> float:
    """The mean share of a row's true-false label pairs that are out of order. Lower is better.

    Examples
    --------
    >>> import dask_mlfs as mlfs
    >>> mlfs.metrics.ranking_loss([[1, 0], [0, 1]], [[0.9, 0.1], [0.7, 0.4]])
    0.5
    """
    return measure(Y_true, scores=scores, **options).summary()["ranking_loss"]


def coverage(Y_true: Any, scores: Any, **options: Any) -> float:
    """The mean rank of a row's worst-ranked true label. Lower is better.

    Examples
    --------
    >>> import dask_mlfs as mlfs
    >>> mlfs.metrics.coverage([[1, 0], [0, 1]], [[0.9, 0.1], [0.7, 0.4]])
    1.5
    """
    return measure(Y_true, scores=scores, **options).summary()["coverage"]


def precision_at(Y_true: Any, scores: Any, n: int = 1, **options: Any) -> float:
    """The mean share of a row's `n` best-scored labels that are true.

    Examples
    --------
    >>> import dask_mlfs as mlfs
    >>> mlfs.metrics.precision_at([[1, 0], [0, 1]], [[0.9, 0.1], [0.7, 0.4]], n=1)
    0.5
    """
    return measure(Y_true, scores=scores, top=[n], **options).summary()[f"precision_at_{n}"]


def _averaged(name: str, Y_true: Any, Y_pred: Any, average: Average, options: Any) -> Any:
    check_option(average, "average", ("micro", "macro", None))
    return getattr(measure(Y_true, Y_pred, **options), f"{average}_{name}" if average else name)
