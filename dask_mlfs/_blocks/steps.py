"""A model as a flat list of estimators, and the names of the columns that it was fitted on."""

from collections.abc import Iterable
from os import PathLike
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils.validation import check_is_fitted


class ModelSpace(NamedTuple):
    """What a model reads and answers, and the columns that it learned from, if known."""

    feature_names: list[str]
    label_names: list[str]
    text_columns: list[str]
    label_columns: list[str]
    vectorizer: dict[str, Any] | None
    """The state of its vectorizer, if it has one."""
    needed: np.ndarray
    """The features that its answers depend on."""


def flatten(steps: Iterable[Any]) -> list[Any]:
    """The estimators among `steps`, out of any pipelines."""
    flat = []
    for step in steps:
        if hasattr(step, "steps"):
            flat += flatten(inner for _, inner in step.steps)
        elif step not in (None, "passthrough"):
            flat.append(step)
    return flat


def steps_of(model: Any) -> list[Any]:
    """The estimators that do the work, in order, out of their pipelines and fitted wrappers."""
    if isinstance(model, str | PathLike):
        raise ValueError(f"{str(model)!r} is not a model. Open a saved one with mlfs.load_model.")
    steps = []
    for step in flatten([model]):
        steps += steps_of(step.estimator_) if hasattr(step, "estimator_") else [step]
    return steps


def space_of(model: Any) -> ModelSpace:
    """The columns of a fitted model. Those that it has no names for are x0, x1, ... and y0, ..."""
    steps = steps_of(model)
    first = steps[0]
    check_is_fitted(first)
    sources = ("feature_names_", "feature_names_in_")
    named = [getattr(first, source) for source in sources if hasattr(first, source)]
    if hasattr(first, "terms_"):
        named = [first.get_feature_names_out()]
    features = named[0] if named else [f"x{at}" for at in range(first.n_features_in_)]
    supervised = [step for step in steps if hasattr(step, "label_names_")]
    labels = supervised[-1].label_names_ if supervised else []
    return ModelSpace(
        list(map(str, features)),
        list(map(str, labels)),
        list(getattr(first, "text_columns_", [])),
        list(getattr(steps[-1], "label_columns_", [])),
        first.state() if hasattr(first, "state") else None,
        _needed(steps, len(features)),
    )


def _needed(steps: list[Any], n_features: int) -> np.ndarray:
    needed = np.arange(n_features)
    for step in steps:
        if hasattr(step, "get_support"):
            needed = needed[step.get_support()]
        elif hasattr(step, "kept_"):
            needed = needed[step.kept_]
        elif not hasattr(step, "terms_"):
            break
    return needed
