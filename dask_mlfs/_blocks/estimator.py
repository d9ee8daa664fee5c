"""What every estimator does with its input, in ways that never compute a Dask collection."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import dask
import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state
from sklearn.utils.validation import validate_data

from dask_mlfs._blocks.inputs import LabelSource, Source, open_features
from dask_mlfs._blocks.names import Names, as_array
from dask_mlfs._blocks.shuffles import require_repeatable


def forget_fit(estimator: BaseEstimator) -> None:
    """Drop an earlier fit, so that none of it outlives a new one or a failed one."""
    for name in [name for name in vars(estimator) if name.endswith("_")]:
        delattr(estimator, name)


def check_features(estimator: BaseEstimator, X: Any, reset: bool) -> Source:
    """Open X, and record its width and column names (`reset`) or check them against the record."""
    if reset:
        forget_fit(estimator)
    check = partial(validate_data, estimator, reset=reset, skip_check_array=True)
    if hasattr(X, "columns"):
        check(X._meta if dask.is_dask_collection(X) else X)
    features = open_features(X)
    if not hasattr(X, "columns"):
        check(features.empty)
    if reset and features.names.columns is not None:
        # Not feature_names_in_, with which scikit-learn would warn of every plain array.
        estimator.feature_names_ = as_array(features.names.columns)
    if reset and features.lazy:
        require_repeatable(features.chunks, "X")
    return features


def keep_label_names(estimator: BaseEstimator, labels: LabelSource) -> None:
    estimator.label_names_ = labels.names
    if labels.read_from:
        estimator.label_columns_ = as_array(labels.read_from)


def input_names(estimator: BaseEstimator, given: Any) -> Any:
    """For `get_feature_names_out`: the `given` names, or else those that came with an array."""
    return getattr(estimator, "feature_names_", None) if given is None else given


def output_names(estimator: BaseEstimator, kept: np.ndarray) -> Names:
    names = getattr(estimator, "feature_names_", None)
    return Names(None if names is None else names[kept])


def check_label_names(given: Sequence[str] | None, own: np.ndarray) -> list[Any]:
    """The `given` names if there is one for each label, or by default the labels' `own`."""
    names = own.tolist() if given is None else list(given)
    if len(names) != len(own):
        raise ValueError(f"label_names must name the {len(own)} column(s) of Y.")
    return names


def require_varying_labels(positives: np.ndarray, n_rows: int) -> None:
    """Refuse labels from which nothing can be learned."""
    if not (positives % n_rows).any():
        raise ValueError(
            f"No label varies: each is on all {n_rows:,} sample(s) or on none, as if there were "
            "one "
            "class. Check that the labels come from the right column."
        )


def draw_seed(random_state: Any) -> int:
    """One number from a `random_state`, from which every task derives the same draws."""
    return int(check_random_state(random_state).randint(2**31))


def check_count(value: Any, name: str, least: int = 1) -> int:
    """`value`, if it is a whole number of at least `least`."""
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or value < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    return int(value)


def check_number(value: Any, name: str, low: float, high: float) -> float:
    """`value`, if it is a number from `low` to `high`."""
    if not isinstance(value, int | float | np.number) or not low <= value <= high:
        raise ValueError(f"{name} must be a number from {low} to {high}, not {value!r}.")
    return float(value)


def check_option(value: Any, name: str, options: tuple[Any, ...]) -> None:
    """Refuse a `value` that is not among `options`."""
    if value not in options:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, options))}, not {value!r}.")
