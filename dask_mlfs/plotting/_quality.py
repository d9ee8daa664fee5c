"""How well a selection tags rows that took no part in it, beside all the features."""

from typing import Any, NamedTuple

import pandas as pd
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

from dask_mlfs.classification import LinearClassifier
from dask_mlfs.evaluation import evaluate, train_test_split
from dask_mlfs.io import Dataset

FEWEST_ROWS = 50
"""Of fewer, a fifth is too few to measure anything on."""


class Metric(NamedTuple):
    title: str
    meaning: str


METRICS = {
    "micro_f1": Metric(
        "micro-F1", "F1 over all decisions, from 0 to 1. The common labels count most."
    ),
    "macro_f1": Metric("macro-F1", "The mean of each label's F1. Rare labels count as much."),
    "precision_at_1": Metric("precision at 1", "How often the likeliest label is a right one."),
}


def held_out_quality(selector: Any, data: Dataset) -> pd.DataFrame:
    """The `METRICS` on a fifth of the rows, with the `selected` features and with `all`."""
    training, test = train_test_split(data)
    # The fitted selector has seen the test rows. On other rows, "auto" could keep another number.
    unfitted = clone(selector).set_params(n_features_to_select=int(selector.n_features_))
    fronts = {"selected": [unfitted], "all": []}
    means = {}
    for name, front in fronts.items():
        model = make_pipeline(*front, LinearClassifier())
        means[name] = evaluate(model, training, test=test).summary()["mean"]
    return pd.DataFrame(means).filter(list(METRICS), axis="index")
