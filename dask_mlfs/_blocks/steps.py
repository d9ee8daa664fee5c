"""A model as a flat list of estimators, and the names of the columns that it was fitted on."""

from collections.abc import Sequence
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


def steps_of(model: Any) -> list[Any]:
    """The estimators that do the work, in order, out of their pipelines and wrappers."""
    if hasattr(model, "steps"):
        inner = [step for _, step in model.steps if step not in (None, "passthrough")]
        return [each for step in inner for each in steps_of(step)]
    return steps_of(model.estimator_) if hasattr(model, "estimator_") else [model]


def space_of(model: Any) -> ModelSpace:
    """The columns of a fitted model. Those that it has no names for are x0, x1, ... and y0, ..."""
    steps = steps_of(model)
    first = steps[0]
    check_is_fitted(first)
    sources = ("terms_", "feature_names_", "feature_names_in_")
    named = [getattr(first, source) for source in sources if hasattr(first, source)]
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


def name_columns(
    model: Any, feature_names: Sequence[str] | None, label_names: Sequence[str] | None
) -> None:
    """Tell a fitted model what arrays could not. A vocabulary and classes name themselves."""
    steps, space = steps_of(model), space_of(model)
    if feature_names is not None and not hasattr(steps[0], "terms_"):
        # Not feature_names_in_, with which scikit-learn would warn of every array.
        steps[0].feature_names_ = _names(feature_names, len(space.feature_names), "feature_names")
    for step in steps if label_names is not None else ():
        if hasattr(step, "label_names_") and getattr(step, "multilabel_", True):
            step.label_names_ = _names(label_names, len(step.label_names_), "label_names")


def _names(names: Any, count: int, what: str) -> np.ndarray:
    if len(names) != count:
        raise ValueError(f"{what} has {len(names)} names, but the model has {count} such columns.")
    return np.array(list(map(str, names)), object)
