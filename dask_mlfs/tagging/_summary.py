"""`describe_model`: what is in a fitted model."""

from typing import Any

import numpy as np

from dask_mlfs._blocks.steps import space_of, steps_of
from dask_mlfs._core.arrays.csr import Array
from dask_mlfs._core.text.other_columns import OtherFeatures
from dask_mlfs.selection import Selector


def describe_model(model: Any) -> dict[str, Any]:
    """What a fitted model is and was trained on, in types that JSON holds.

    Returns
    -------
    dict
        `steps`; the `text_columns`, `other_columns` and `label_columns` that it reads; `n_samples`,
        `n_candidates`, `n_features` and `n_labels`; `label_counts`, commonest first; `features`,
        best first if a selector ranked them; and the `precision` that it was trained for, with its
        `expected_recall`. What the model does not know is None.

    Examples
    --------
    >>> import dask_mlfs as mlfs
    >>> model = mlfs.train(mlfs.datasets.make_text(200), mlfs.LinearClassifier())
    >>> facts = mlfs.describe_model(model)
    >>> facts["n_samples"], facts["n_labels"], next(iter(facts["label_counts"]))
    (200, 12, 'cooking')
    """
    steps, space = steps_of(model), space_of(model)
    features = [space.feature_names[at] for at in _best_first(steps, space.needed)]
    last, label_counts = steps[-1], dict.fromkeys(space.label_names)
    if hasattr(last, "label_counts_"):
        order = np.argsort(-last.label_counts_, kind="stable")
        label_counts = {space.label_names[at]: int(last.label_counts_[at]) for at in order}
    return {
        "steps": [" ".join(repr(step).split()) for step in steps],
        "text_columns": space.text_columns,
        "other_columns": list(dict.fromkeys(OtherFeatures.from_state(space.vectorizer).columns)),
        "label_columns": space.label_columns,
        "n_samples": getattr(last, "n_samples_", None),
        "n_candidates": getattr(steps[0], "n_candidates_", len(space.feature_names)),
        "n_features": len(features),
        "n_labels": len(label_counts),
        "precision": getattr(last, "precision", None),
        "expected_recall": getattr(last, "expected_recall_", None),
        "label_counts": label_counts,
        "features": features,
    }


def _best_first(steps: list[Any], needed: Array) -> Array:
    selectors = [step for step in steps if isinstance(step, Selector)]
    if not selectors:
        return needed
    ranks = selectors[-1].ranking_[selectors[-1].get_support()]
    # The counts differ if a step of another kind has dropped or made columns.
    return needed[ranks.argsort()] if len(ranks) == len(needed) else needed
