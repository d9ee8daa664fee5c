"""Every metric from one read of the predictions."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from dask_mlfs._blocks.chunks import Chunks, map_chunks
from dask_mlfs._blocks.containers import in_order
from dask_mlfs._blocks.estimator import check_count, check_option
from dask_mlfs._blocks.graph import share
from dask_mlfs._blocks.inputs import LabelSource, open_labels, open_rows
from dask_mlfs._core.arrays.cleaning import indicate_classes
from dask_mlfs._core.arrays.csr import Array
from dask_mlfs._core.classification.metrics import SetTally
from dask_mlfs._passes.metrics import Scoring, tally
from dask_mlfs.evaluation._measures import CONVENTIONS, Measures, summarize

_TOP = (1, 3, 5)


def measure(
    Y_true: Any,
    Y_pred: Any = None,
    scores: Any = None,
    *,
    top: Sequence[int] = _TOP,
    zero_division: float = 0,
    convention: str = "sklearn",
    classes: Any = None,
) -> Measures:
    """Compare predictions, scores or both with the true labels, in one read.

    The inputs may be in any container, in memory or in Dask, and be chunked differently.

    Parameters
    ----------
    Y_true, Y_pred : of shape (N, L) with 0/1 or -1/+1, or of shape (N,) with classes
    scores : of shape (N, L)
        Higher is likelier. With classes, one column for each in sorted order.
    top : list of int
        Each n for precision at n. Of equal scores, the earlier label comes first.
    zero_division : 0 or 1
        The value of a precision, recall, F1 or Jaccard index that is 0/0.
    convention : {"sklearn", "linja"}
        In scikit-learn coverage counts from 1, and a row with no label adds 0 to coverage and
        ranking loss. Linja et al. count from 0, skip such rows, and give two empty sets a Jaccard
        index of 1.
    classes : list, optional
        All the classes, for when a 1-D `Y_true` may lack some that `scores` has columns for.

    Returns
    -------
    Measures

    Examples
    --------
    >>> import dask_mlfs as mlfs
    >>> found = mlfs.measure([[1, 0], [1, 1]], [[1, 0], [0, 1]], [[0.9, 0.1], [0.4, 0.7]])
    >>> found.micro_f1, found.recall.tolist(), found.summary()["precision_at_1"]
    (0.8, [0.5, 1.0], 1.0)
    """
    top = [check_count(n, "Each n of top") for n in top]
    check_option(zero_division, "zero_division", (0, 1))
    check_option(convention, "convention", CONVENTIONS)
    if Y_true is None or (Y_pred is None and scores is None):
        raise ValueError("There is nothing to compare. Give Y_true, and Y_pred, scores or both.")
    labels = open_truth(Y_true, classes)
    scoring = None if scores is None else _open_scores(in_order(scores, labels.names), labels)
    return measure_opened(labels, Y_pred, scoring, top, zero_division, convention)


def measure_opened(
    labels: LabelSource,
    Y_pred: Any,
    scoring: Scoring | None,
    top: Sequence[int] = _TOP,
    zero_division: float = 0,
    convention: str = "sklearn",
) -> Measures:
    """`measure`, for scores that are yet to be made."""
    sets, ranks, predicted_classes = tally(
        labels.chunks,
        None if Y_pred is None else _open_predictions(in_order(Y_pred, labels.names), labels),
        scoring,
        labels.classes,
        top,
        ties_in_order=convention == "linja",
    )
    names = labels.names
    if sets and labels.classes is not None:
        names, sets = _by_class(names, sets, predicted_classes)
    return summarize(names, sets, ranks, top, zero_division, convention)


def open_truth(Y: Any, classes: Any) -> LabelSource:
    """Unlike in fitting, each of two classes is a label: macro averages need both."""
    labels = open_labels(Y)
    if labels.classes is None:
        return labels
    if not len(labels.classes):
        raise ValueError("Y_true has 0 sample(s) while a minimum of 1 is required.")
    classes = labels.classes if classes is None else np.union1d(labels.classes, classes)
    y = map_chunks(np.ravel, open_rows(Y).chunks)
    chunks = map_chunks(indicate_classes, y, share(classes))
    return labels._replace(chunks=chunks, names=classes, classes=classes)


def _open_predictions(Y: Any, truth: LabelSource) -> Chunks:
    source = open_rows(Y)
    width = len(truth.names) if truth.classes is None else None
    if source.width != width:
        raise ValueError(f"Y_true is {_shape(width)}, but Y_pred is {_shape(source.width)}.")
    return source.chunks if width is None else open_labels(Y).chunks


def _open_scores(scores: Any, truth: LabelSource) -> Scoring:
    source = open_rows(scores)
    if source.width != len(truth.names):
        hint = "" if truth.classes is None else " If Y_true lacks some classes, pass classes=."
        raise ValueError(
            f"scores must be {_shape(len(truth.names))}, but is {_shape(source.width)}.{hint}"
        )
    return Scoring(source.chunks)


def _by_class(classes: Array, sets: SetTally, predicted: Counter[Any]) -> tuple[Array, SetTally]:
    """Add the classes that were only predicted, and count each row as one decision."""
    names = np.array(sorted({*classes.tolist(), *predicted}))
    actual, hits = np.zeros((2, len(names)), np.int64)
    known = names.searchsorted(classes)
    actual[known], hits[known] = sets.actual, sets.hits
    return names, sets._replace(
        n_errors=sets.n_rows - int(hits.sum()),
        n_decisions=sets.n_rows,
        actual=actual,
        predicted=np.array([predicted[name] for name in names.tolist()]),
        hits=hits,
    )


def _shape(width: int | None) -> str:
    return "1-D" if width is None else f"of shape (N, {width})"
