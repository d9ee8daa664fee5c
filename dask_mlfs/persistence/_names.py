"""Column names on their way to a file and back."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from dask_mlfs._blocks.names import as_array
from dask_mlfs._blocks.steps import space_of, steps_of
from dask_mlfs.io._label_names import name_labels, read_label_names
from dask_mlfs.io._storage import Location, StorageOptions


def name_columns(
    model: Any, feature_names: Sequence[str] | None, label_names: Sequence[str] | None
) -> None:
    """Tell a fitted model what arrays could not. A vocabulary and classes name themselves."""
    steps, space = steps_of(model), space_of(model)
    if feature_names is not None and not hasattr(steps[0], "terms_"):
        steps[0].feature_names_ = _names(feature_names, len(space.feature_names), "feature_names")
    for step in steps if label_names is not None else ():
        if hasattr(step, "label_names_") and getattr(step, "multilabel_", True):
            step.label_names_ = _names(label_names, len(step.label_names_), "label_names")


def restore_names(model: Any) -> None:
    """A file holds the first step's feature names alone. Each later step's follow from them."""
    for before, step in pairwise(steps_of(model)):
        if not (hasattr(before, "terms_") or hasattr(before, "feature_names_")):
            return
        names = before.get_feature_names_out()
        if len(names) == getattr(step, "n_features_in_", None):
            step.feature_names_ = names


def _names(names: Any, count: int, what: str) -> np.ndarray:
    if len(names) != count:
        raise ValueError(f"{what} has {len(names)} names, but the model has {count} such columns.")
    return as_array(list(names))


def rename_labels(
    model: Any, names: Location | Mapping[str, str], *, storage_options: StorageOptions = None
) -> None:
    """Give a fitted model's labels other names, in place. Those that have none keep their own.

    Parameters
    ----------
    model : estimator or Pipeline
    names : mapping, or the path or URL of a table
        A name for each label's id, as `read` takes for `label_names`.
    storage_options : dict, optional
        For fsspec, if `names` is a URL.
    """
    labels = space_of(model).label_names
    names = read_label_names(names, labels, may_be_named=True, storage_options=storage_options)
    name_columns(model, None, name_labels(labels, names))
